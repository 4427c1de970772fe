// The people of examples/company: they sign in at their team's URL, and meet its policies.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import type { Server } from '../cluster/servers.js';
import { linkIn } from '../plugins/credentials/support.js';
import { appMemory } from '../support/auth/app-memory.js';
import { freePort } from '../support/auth/sockets.js';
import { callText, connect, post, statusOf } from '../support/auth/wire.js';
import { type Message, textOf } from '../support/clients.js';
import { Browser } from '../support/sign-in/browser.js';
import { approvalIn, Company } from './company.js';

// Nothing listens here: the browser stops before it.
const REDIRECT = 'http://127.0.0.1/callback';

let company: Company;
let host: Server;
let port: number;
const at = (path: string) => `http://127.0.0.1:${port}${path}`;
beforeAll(async () => {
  company = await Company.create();
  await company.database.start();
  port = await freePort();
  host = await company.host('flowforge.config.yaml', port).start();
});
afterAll(async () => {
  await host?.stop();
  await company?.remove();
});

/** A person whose client knows only the URL, and who agrees to whatever it asks. */
async function signIn(user: string, path: string) {
  const browser = new Browser({ stopAt: REDIRECT });
  const saved: Message = {};
  const authProvider = {
    redirectUrl: REDIRECT,
    clientMetadata: { client_name: 'Chat', redirect_uris: [REDIRECT] },
    ...appMemory(saved),
    async redirectToAuthorization(url: URL) {
      saved.callback = (await browser.signIn(url, user)).url.searchParams;
    },
  };
  const transport = new StreamableHTTPClientTransport(new URL(at(path)), { authProvider });
  const refused = new Client({ name: 'chat', version: '1.0.0' });
  onTestFinished(() => refused.close());
  await expect(refused.connect(transport)).rejects.toThrow(/Unauthorized/);
  await transport.finishAuth(saved.callback);

  const headers = { authorization: `Bearer ${saved.tokens.access_token}` };
  const client = await connect('2026', at(path), headers);
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { confirm: true } }));
  const call = (name: string, args: Message) => client.callTool({ name, arguments: args });
  return {
    client,
    headers,
    call,
    /** Follows the link that the first call gives. */
    async enterToken(team: string) {
      const link = linkIn(textOf(await call('helpdesk_list_tickets', { team })));
      await browser.submit(await browser.signIn(link, user), { value: `token-of-${user}` });
    },
    decide: (id: string, action: string, body = {}) =>
      statusOf(post(at(`/approvals/${id}/${action}`), body, headers)),
  };
}

const toolsOf = async (client: Client) => (await client.listTools()).tools.map(({ name }) => name);

it("gives a team's URL its own tools and instructions, and a token that works only there", async () => {
  const agent = await signIn('agent', '/mcp/support');
  expect(await toolsOf(agent.client)).toEqual([
    'shop_list_customers',
    'shop_delete_customer',
    'handbook_read_policy',
    'shipping_get_parcel',
    'helpdesk_list_tickets',
  ]);
  expect(agent.client.getInstructions()).toContain('You help customers.');
  expect(await statusOf(post(at('/mcp'), {}, agent.headers))).toBe(401);

  const accountant = await signIn('accountant', '/mcp');
  expect(await statusOf(post(at('/mcp/support'), {}, accountant.headers))).toBe(403);
  expect(await toolsOf(await connect('2026', at('/mcp/finance'), accountant.headers))).toContain('run_code');
  expect(await toolsOf(accountant.client)).not.toContain('run_code');
});

it("reads a team's own tickets with each person's token, without cards or addresses", async () => {
  const agent = await signIn('agent', '/mcp/support');
  await agent.enterToken('support-team');
  expect(JSON.parse(await callText(agent.client, 'helpdesk_list_tickets', { team: 'support-team' }))).toEqual(
    {
      agent: 'agent',
      tickets: [{ from: '[redacted]', text: 'My card [redacted] was charged twice.' }],
    },
  );
  const refusal = await agent.call('helpdesk_list_tickets', { team: 'finance-team' });
  expect(textOf(refusal)).toContain('Read the tickets of your own team.');
  expect(company.trail(port).at(-1)).toMatchObject({
    caller: 'agent',
    profile: 'support',
    policy: 'own-team',
    outcome: 'denied',
  });
});

it('holds a script to the same policy and redaction', async () => {
  const accountant = await signIn('accountant', '/mcp/finance');
  await accountant.enterToken('finance-team');
  const script = (team: string) =>
    accountant.call('run_code', {
      code: `const { agent, tickets } = await tools.helpdesk_list_tickets({ team: '${team}' });
             return [agent, ...tickets[0].text.split(' ')].join('|')`,
    });
  expect(textOf(await script('finance-team'))).toContain('accountant|Please|pay|invoice|12|to|[redacted].');
  expect(textOf(await script('support-team'))).toContain('Read the tickets of your own team.');
});

it('deletes a customer once another person, a lead, has approved', async () => {
  const [agent, lead] = [await signIn('agent', '/mcp'), await signIn('lead', '/mcp')];
  const own = approvalIn(await lead.call('shop_delete_customer', { id: 4 }));
  expect(await lead.decide(own, 'approve')).toBe(403);

  const id = approvalIn(await agent.call('shop_delete_customer', { id: 5 }));
  expect(await lead.decide(id, 'approve')).toBe(200);
  expect(await callText(agent.client, 'shop_delete_customer', { id: 5 })).toBe('Deleted Customer 5.');
  expect(company.trail(port).at(-1)).toMatchObject({ caller: 'agent', approver: 'lead', outcome: 'ok' });
  expect(await company.database.query('select id from customers where id in (4, 5)')).toEqual([{ id: 4 }]);
});
