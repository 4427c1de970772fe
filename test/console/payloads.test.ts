// The side ways by which arguments, results or another caller's listing could reach a user of the console.
import { type ConfigInput, definePlugin, inject, Publisher, Service, ToolError, z } from 'flowforge-mcp';
import { expect, it } from 'vitest';
import { withoutPayloads } from '../../core/audit/without-payloads.js';
import type { HostList } from '../../plugins/console/api/overview-types.js';
import { tool } from '../support/test-host.js';
import { startShop } from './traffic.js';
import { ADMIN_KEY, tokenFor } from './users.js';

const ADMIN = ['console:read', 'console:admin'];
/** A server that logs each call. */
const SERVER = `
console.error('started');
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } },
    'tools/list': { tools: [{ name: 'find', description: 'Finds a customer.', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [] },
  }[method];
  if (method === 'tools/call') console.error(JSON.stringify(params.arguments));
  const answer = result ? { result } : { error: { code: -32601, message: 'No.' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});`;

async function sourceFor(host: Awaited<ReturnType<typeof startShop>>, key: string) {
  const { hosts }: HostList = await (await host.api('hosts', key)).json();
  return hosts[0]?.sources.find(({ name }) => name === 'crm');
}

it.each<[string, object, string | undefined]>([
  ['404 Not Found', { owner: 'acme' }, undefined],
  ['404: GET /repos/acme/web-app', { path: { owner: 'acme', repo: 'web-app' } }, '404: GET /repos/(hidden)'],
  ['No card 4111 or 12', { cards: [4111], all: true }, 'No card (hidden) or 12'],
  ['got "one\\ntwo"', { text: 'one\ntwo' }, 'got "(hidden)"'],
  ['GET /?q=Zo%C3%AB%20Day&r=Zo%C3%AB+Day', { q: 'Zoë Day' }, 'GET /?q=(hidden)&r=(hidden)'],
  ['got "秘密の…"', { first: 'a', text: '秘密の文章' }, 'got "(hidden)…"'],
  ['Too long', { text: 'x'.repeat(70_000) }, '(hidden)'],
])('hides the values that %j repeats', (error, sent, expected) => {
  expect(withoutPayloads(error, { sent: { ...sent } })).toBe(expected);
});

it("hides the arguments in a failure's message, and what a script threw, without console:payloads", async () => {
  const find = tool('crm_find', {
    input: z.object({ email: z.string().describe('Whose record to find.') }),
    run: ({ email }) => Promise.reject(new ToolError(`No customer has ${email}`)),
  });
  const host = await startShop({ code: true, plugins: [definePlugin({ name: 'crm', tools: [find] })] });
  await host.call('crm_find', { email: 'private@example.com' });
  await host.call('run_code', {
    code: 'await tools.crm_find({ email: "private" }).catch(() => {}); throw await tools.shop_find({})',
  });
  await host.recorded(4);
  const paths = ['calls', 'calls/export', ...(await host.rows()).map(({ id }) => `calls/one?id=${id}`)];
  const seenBy = async (key: string) =>
    (await Promise.all(paths.map(async (path) => (await host.api(path, key)).text()))).join();

  const seen = await seenBy(await tokenFor(ADMIN));
  expect(seen).toContain('No customer has (hidden)');
  expect(seen).not.toContain('private');
  expect(await seenBy(ADMIN_KEY)).toMatch(/the-private-result.*No customer has private@example.com/s);
});

it("shows a server's stderr to a reader only until it may repeat a call", async () => {
  const host = await startShop({ mcpServers: { crm: { command: process.execPath, args: ['-e', SERVER] } } });
  const reader = await tokenFor(ADMIN);
  const stderrFor = async (key: string) => (await sourceFor(host, key))?.stderr;
  await expect.poll(() => stderrFor(reader), { timeout: 20_000 }).toContain('started');
  await host.call('crm_find', { name: 'private' });
  await expect.poll(() => stderrFor(ADMIN_KEY), { timeout: 20_000 }).toContain('{"name":"private"}');
  expect(await stderrFor(reader)).toEqual([]);
});

it("names a withheld tool of one caller's own listing only to that caller", async () => {
  const own = tool('crm_private', { description: 'Finds a record.\u202e' });
  @Service()
  class Source {
    constructor(@inject(Publisher) private readonly publisher: Publisher) {}

    init() {
      this.publisher.publish({
        tools: [own],
        audience: {
          select: ({ tokenInfo }) => ({ entries: new Set(tokenInfo?.sub === 'owner' ? [own] : []) }),
        },
      });
    }
  }
  const host = await startShop({ plugins: [definePlugin({ name: 'crm', sources: [Source] })] });
  const withheldFor = async (sub: string) =>
    (await sourceFor(host, await tokenFor(ADMIN, { sub })))?.withheld;
  expect(await withheldFor('owner')).toMatchObject([{ name: 'crm_private' }]);
  expect(await withheldFor('other')).toEqual([]);
});

it("makes an approver's key only for someone who may see arguments, and works on a store in memory", async () => {
  const policies: ConfigInput['policies'] = [
    { tools: ['shop_wipe'], action: 'approve', by: { anyOf: ['lead', 'owner'] } },
  ];
  const host = await startShop({ policies, store: ':memory:' });
  const make = async (name: string, scope: string, ...held: string[]) =>
    (await host.post('keys', { name, scopes: [scope] }, await tokenFor([...ADMIN, ...held]))).status;
  expect([
    await make('a', 'lead'),
    await make('b', 'shop'),
    await make('c', 'lead', 'lead'),
    await make('d', 'lead', 'console:payloads'),
  ]).toEqual([403, 200, 200, 200]);
  expect((await host.post('block', { caller: 'b' })).status).toBe(200);
  expect(await (await host.api('access')).json()).toMatchObject({ blocks: [{ caller: 'b' }] });
});
