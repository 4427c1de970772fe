import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ConfigInput, definePlugin } from 'flowforge-mcp';
import type { TestClient, TestHostOptions } from 'flowforge-mcp/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connectSecond, startHttp, startReloadable } from '../../support/clients.js';
import { composite } from '../../support/hooks.js';
import { project } from '../../support/process.js';
import { testHost, tool } from '../../support/test-host.js';
import { TaskClient } from '../../tasks/client.js';
import { keptOf, keyOf, keys, LOG, pagesOf, textsOf } from './support.js';

const getLog = tool('get_log', { run: () => LOG });
const serve = (options: TestHostOptions = {}) => testHost({ results: true, plugins: [getLog], ...options });
const keep = async ({ call }: TestClient) => keptOf(await call('get_log')).id;
const canRead = async ({ call }: TestClient, id: string) => !(await call('read_result', { id })).isError;

test("another caller's result is as unknown as a wrong id", async () => {
  const host = await serve({ caller: { sub: 'one', scopes: [] } });
  const other = await host.as({ sub: 'two', scopes: [] });
  const id = await keep(host);
  expect(await other.call('read_result', { id })).toEqual(await other.call('read_result', { id: 'r1' }));
  expect([await canRead(other, id), await canRead(await host.as({ sub: 'one', scopes: [] }), id)]).toEqual([
    false,
    true,
  ]);
});

test("reading needs the tool's scopes as they are now, and those of the tools that it called", async () => {
  const relay = composite(
    'relay_log',
    async (ctx, catalog) => textsOf(await catalog.call('get_log', {}, ctx))[0],
  );
  const logs = definePlugin({ name: 'logs', tools: [getLog] });
  const config = (entry: object): Required<Pick<ConfigInput, 'plugins'>> => ({
    plugins: [{ use: logs, ...entry }, definePlugin({ name: 'relay', tools: [relay] })],
  });
  const rules = { 'similar-tools': 'off' } as const;
  const { url, reload } = await startReloadable({
    ...config({}),
    rules,
    results: true,
    store: ':memory:',
    auth: keys({ one: ['logs'] }),
  });
  const client = await connectSecond(url, {}, keyOf('one'));
  const ids = await Promise.all(
    ['get_log', 'relay_log'].map(async (name) => keptOf(await client.callTool({ name })).id),
  );
  const readAll = () =>
    Promise.all(
      ids.map(
        async (id) =>
          textsOf(await client.callTool({ name: 'read_result', arguments: { id, grep: 'line 77 ' } }))[0],
      ),
    );

  await reload(config({ scopes: ['admin'], prefix: 'renamed' }));
  expect(await readAll()).toEqual(ids.map(() => expect.stringContaining('no longer has the scopes')));
  await reload(config({ scopes: ['logs'], prefix: 'renamed' }));
  expect(await readAll()).toEqual(ids.map(() => '77: line 77 of the log, all quiet'));
});

test('a result expires after an hour, and gives its room back', async () => {
  const host = await serve({ caller: { sub: 'one', scopes: [] }, results: { totalBytes: 400_000 } });
  const id = await keep(host);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_590_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect(await canRead(host, id)).toBe(true);
  vi.setSystemTime(Date.now() + 11_000);
  expect(await canRead(host, id)).toBe(false);
  expect(await keep(await host.as({ sub: 'two', scopes: [] }))).toBeDefined();
});

test("a task's result is kept for as long as the task", async () => {
  const plugins = [[tool('get_log', { run: () => LOG, task: 'optional' })]];
  const client = new TaskClient((await startHttp({ results: { ttlMs: 1 }, store: ':memory:', plugins })).url);
  const { result } = await client.until(await client.start('get_log'), { status: 'completed' });
  expect(textsOf(result)[0]).toBe(LOG.slice(0, 4000));
  const read = await client.call('read_result', { id: keptOf(result).id, grep: 'line 77 ' });
  expect(textsOf(read.result)).toEqual(['77: line 77 of the log, all quiet']);
});

test("a caller at its limit loses its own oldest result, and never another's", async () => {
  const one = await serve({
    caller: { sub: 'one', scopes: [] },
    results: { callerBytes: 700_000, totalBytes: 1_000_000 },
  });
  const [two, three] = [await one.as({ sub: 'two', scopes: [] }), await one.as({ sub: 'three', scopes: [] })];
  const theirs = await keep(two);
  const own = [await keep(one), await keep(one), await keep(one)];
  expect(await Promise.all(own.map((id) => canRead(one, id)))).toEqual([false, true, true]);

  const refused = await three.call('get_log');
  expect([refused.isError, refused.text.length, keptOf(refused)]).toEqual([
    undefined,
    4000,
    { chars: LOG.length },
  ]);
  expect(textsOf(refused)[1]).toContain('could not be kept: results.totalBytes is used up. The call did run');
  expect(await canRead(two, theirs)).toBe(true);
});

test('results that come at once stay within the limit', async () => {
  const host = await serve({ results: { callerBytes: 1_000_000 } });
  const ids = await Promise.all(Array.from({ length: 10 }, () => keep(host)));
  const readable = await Promise.all(ids.map((id) => id && canRead(host, id)));
  expect(readable.filter(Boolean)).toHaveLength(3);
});

test('a result that can never fit pushes out nothing', async () => {
  const huge = tool('get_more', { run: () => LOG.repeat(3) });
  const host = await serve({ plugins: [getLog, huge], results: { callerBytes: 700_000 } });
  const id = await keep(host);
  expect(textsOf(await host.call('get_more'))[1]).toContain('it is over results.callerBytes');
  expect(await canRead(host, id)).toBe(true);
});

test('a store that fails costs the rest, and not the call', async () => {
  const store = join(
    project({ 'store.db': 'This is no database, but it is long enough to look like one.'.repeat(9) }),
    'store.db',
  );
  const result = await (await serve({ store })).call('get_log');
  expect([result.isError, result.text]).toEqual([undefined, LOG.slice(0, 4000)]);
  expect(textsOf(result)[1]).toContain("could not be kept: the server's store failed. The call did run");
});

test('another host on the store reads it, and the file has it only encrypted', async () => {
  const store = join(project(), 'store.db');
  const first = await serve({ store });
  const id = await keep(first);
  await first.close();
  expect(readFileSync(store, 'latin1')).not.toContain('all quiet');
  expect((await pagesOf(await serve({ store }), { id })).join('')).toBe(LOG);
});
