// Search, `call_tool` and scripts while a server is still starting.
import { definePlugin, inject, Publisher, Reporter, Service } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { connectSecond, startHttp, textOf } from '../../support/clients.js';
import { gate, tool } from '../../support/test-host.js';

const secretOf = (name: string) => `the-key-of-a-caller-that-may-${name}`;
const keys = ['time', 'shop'].map((name) => ({ name, secret: secretOf(name), scopes: [name] }));
const FIND = { name: 'find_tools', arguments: { query: 'current time' } };

/** `callMs` bounds the wait of a search. */
async function serve(callMs: number, entry: object = {}) {
  const start = gate();
  @Service()
  class Source {
    constructor(
      @inject(Publisher) private readonly publisher: Publisher,
      @inject(Reporter) private readonly reporter: Reporter,
    ) {}

    init() {
      const tools = [tool('get_current_time')];
      this.reporter.starting(start.opened.then(() => this.publisher.publish({ tools })));
    }
  }
  const time = definePlugin({ name: 'time', sources: [Source] });
  const shop = definePlugin({ name: 'shop', tools: [tool('shop_get_opening_time')] });
  const { url } = await startHttp({
    plugins: [{ use: time, scopes: ['time'], required: false, ...entry }, shop],
    auth: { type: 'api-key', keys },
    profiles: { shop: { tools: { include: ['shop_*'] } }, get: { tools: { include: ['time_get_*'] } } },
    search: true,
    code: true,
    limits: { callMs },
  });
  const as = (name: string, path = '') => connectSecond(url + path, {}, { 'X-API-Key': secretOf(name) });
  return { start, as };
}

test('a search and a call wait for a server that is about to start', async () => {
  const { start, as } = await serve(60_000, { prefix: 'time' });
  const client = await as('time');
  const answers = [FIND, { name: 'call_tool', arguments: { name: 'time_get_current_time' } }].map((call) =>
    client.callTool(call),
  );
  await client.listTools();
  start.open();
  const [found = '', called] = (await Promise.all(answers)).map(textOf);
  expect(found).toContain('time_get_current_time');
  expect(found).not.toContain('starting');
  expect(called).toBe('get_current_time');
});

test('a slow one is named, but only to a caller who may use it there', async () => {
  const { as } = await serve(3000, { prefix: 'time' });
  const code = { name: 'run_code', arguments: { code: "return (await findTools('time')).length" } };
  const [client, other, narrow] = await Promise.all([as('time'), as('shop'), as('time', '/shop')]);
  const answers = [
    client.callTool(FIND),
    (await as('time', '/get')).callTool(FIND),
    client.callTool(code),
    other.callTool(FIND),
    narrow.callTool(FIND),
  ];
  const named = (await Promise.all(answers)).map((one) =>
    /Still starting[^:]*: time\./.test(JSON.stringify(one)),
  );
  expect(named).toEqual([true, true, true, false, false]);
});

test('an unknown name may be that of a starting server without a prefix', async () => {
  const { as } = await serve(60_000);
  const call = { name: 'call_tool', arguments: { name: 'get_current_time' } };
  expect(textOf(await (await as('time')).callTool(call))).toContain('"time" is still starting');
  expect(textOf(await (await as('shop')).callTool(call))).not.toContain('starting');
});
