import type { Client } from '@modelcontextprotocol/client';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { bearer, challengeOf } from '../support/auth/guard.js';
import { AUDIENCE, Issuer } from '../support/auth/issuer.js';
import { runs } from '../support/auth/vault.js';
import {
  callText,
  connect,
  ERAS,
  type Era,
  message,
  openLine,
  post,
  serveVault,
  sharedVault,
} from '../support/auth/wire.js';

let issuer: Issuer;
beforeAll(async () => {
  issuer = await Issuer.start();
});
afterAll(() => issuer.close());

const impliedScopes = { 'vault:admin': ['vault:write'], 'vault:write': ['vault:read'] };
const oauth = () => ({ type: 'oauth', issuer: issuer.url, audience: AUDIENCE, impliedScopes }) as const;
const vault = sharedVault(() => ({ auth: oauth() }));
const holding = async (scope: string) => bearer(await issuer.token({ scope }));

const argument = { name: 'box', value: '' };
const PROMPT_COMPLETION = { ref: { type: 'ref/prompt', name: 'vault_audit' }, argument } as const;
const TEMPLATE_COMPLETION = { ref: { type: 'ref/resource', uri: 'vault://boxes/{box}' }, argument } as const;

function subscription(era: Era, uri: string): [string, Record<string, unknown>] {
  return era === '2026'
    ? ['subscriptions/listen', { notifications: { resourceSubscriptions: ['vault://hours', uri] } }]
    : ['resources/subscribe', { uri }];
}

async function listed(client: Client): Promise<string[]> {
  const items = [
    ...(await client.listTools()).tools,
    ...(await client.listPrompts()).prompts,
    ...(await client.listResources()).resources,
    ...(await client.listResourceTemplates()).resourceTemplates,
  ];
  return items.map((item) => item.name).sort();
}

describe.each(ERAS)('scopes (%s)', (era) => {
  it('list for each caller only what it may use', async () => {
    const { url } = vault;
    const open = ['hours', 'vault_whoami'];
    const readable = [...open, 'box', 'ledger', 'vault_audit', 'vault_peek'].sort();
    const listFor = async (scope: string) => listed(await connect(era, url, await holding(scope)));
    expect(await listFor('vault:admin')).toEqual([...readable, 'vault_seal'].sort());
    expect(await listFor('vault:read')).toEqual(readable);
    expect(await listFor('* VAULT:READ vault')).toEqual(open);
  });

  it('let a holder call, get, read and complete', async () => {
    const client = await connect(era, vault.url, await holding('vault:read'));
    await callText(client, 'vault_peek');
    await client.getPrompt({ name: 'vault_audit', arguments: { box: '1' } });
    await client.readResource({ uri: 'vault://ledger' });
    await client.readResource({ uri: 'vault://boxes/1' });
    await client.complete(PROMPT_COMPLETION);
    await client.complete(TEMPLATE_COMPLETION);
    expect(runs).toEqual(['peek', 'audit', 'ledger', 'box', 'complete', 'complete']);
  });

  it.each<[string, Record<string, unknown>]>([
    ['tools/call', { name: 'vault_peek' }],
    ['tools/call', { name: 'vault_peek', arguments: { unknown: 1 } }],
    ['prompts/get', { name: 'vault_audit', arguments: { box: '1' } }],
    ['resources/read', { uri: 'vault://ledger' }],
    ['resources/read', { uri: 'vault://boxes/1' }],
    ['completion/complete', PROMPT_COMPLETION],
    ['completion/complete', TEMPLATE_COMPLETION],
    subscription(era, 'vault://ledger'),
    subscription(era, 'vault://boxes/1'),
  ])('refuse %s %j before any stream opens', async (method, params) => {
    const { url } = vault;
    const response = await (await openLine(era, url, await holding('calendar'))).ask(method, params);
    expect(response.status).toBe(403);
    expect(challengeOf(response)).toMatchObject({
      error: 'insufficient_scope',
      scope: 'vault:read',
      resource_metadata: new URL(
        `/.well-known/oauth-protected-resource/${era === 'sse' ? 'sse' : 'mcp'}`,
        url,
      ).href,
    });
    expect(await response.json()).toMatchObject({ error: 'insufficient_scope' });
    expect(runs).toEqual([]);
  });

  it('must all be held', async () => {
    const line = await openLine(era, vault.url, await holding('vault:read'));
    const response = await line.ask('tools/call', { name: 'vault_seal' });
    expect([response.status, challengeOf(response).scope]).toEqual([403, 'vault:read vault:write']);
  });

  it('let a holder hear of changes, and nobody else', async () => {
    const { url } = vault;
    const hear = async (scope: string, uris: string[]) => {
      const client = await connect(era, url, await holding(scope));
      const heard: string[] = [];
      client.setNotificationHandler(
        'notifications/resources/updated',
        ({ params }) => void heard.push(params.uri),
      );
      if (era === '2026') await client.listen({ resourceSubscriptions: uris });
      else for (const uri of uris) await client.subscribeResource({ uri });
      return heard;
    };
    const reader = await hear('vault:read', ['vault://ledger', 'vault://boxes/1']);
    const visitor = await hear('', ['vault://hours']);
    await callText(await connect(era, url, await holding('vault:write')), 'vault_seal');
    await expect
      .poll(() => [reader, visitor])
      .toEqual([['vault://ledger', 'vault://boxes/1'], ['vault://hours']]);
  });
});

describe('2026 subscriptions', () => {
  it('are capped by limits.sessions', async () => {
    const client = await connect('2026', await serveVault({ limits: { sessions: 1 } }), {});
    await client.listen({ toolsListChanged: true });
    await expect(client.listen({ toolsListChanged: true })).rejects.toThrow(/limit/i);
  });
});

describe('a 2025 batch', () => {
  const call = (name: string) => message('tools/call', { name });

  it.each([false, true])('is refused whole for one missing scope (stateless: %s)', async (stateless) => {
    const url = await serveVault({ auth: oauth(), http: { stateless, sse: false } });
    const credentials = await holding('');
    const { session } = await openLine('2025', url, credentials);
    const batch = [call('vault_whoami'), call('vault_peek'), call('vault_seal')];
    const refused = await post(url, batch, { ...session, ...credentials });
    expect([refused.status, challengeOf(refused).scope]).toEqual([403, 'vault:read vault:write']);
    expect(runs).toEqual([]);

    await (await post(url, batch, { ...session, ...(await holding('vault:write')) })).text();
    expect(runs.sort()).toEqual(['peek', 'seal', 'whoami']);
  });
});
