import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Store, StoreError } from 'flowforge-mcp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MAX_ASKED_NAMES } from '../../../../plugins/history/calls/prune.js';
import { callTables } from '../../../../plugins/history/calls/schema.js';
import { open } from '../../../store/open.js';
import { project } from '../../../support/process.js';
import { all, DAY, HOUR, historyOn, line, person, refusal, SHUTDOWN_MS } from './support.js';

const PATIENT = { interval: 2, timeout: 20_000 };

const memory = () => open({ store: ':memory:' });

/** A history whose recorder cannot write while `outage.error` is set. */
function withOutage(store: Store) {
  const tables = callTables(store);
  const outage = {
    error: new StoreError('unavailable', 'The store is away.') as Error | undefined,
    writes: 0,
  };
  const write: typeof tables.write = (queries) => {
    outage.writes++;
    return outage.error ? Promise.reject(outage.error) : tables.write(queries);
  };
  vi.spyOn(store, 'tables').mockReturnValueOnce({ ...tables, write } as never);
  return { ...historyOn(store), outage };
}

function fakeTimeouts(): void {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
}

const messages = (log: { error: { mock: { calls: unknown[][] } } }) =>
  log.error.mock.calls.map(([, text]) => text);

test('lines wait for a store that is away, which is logged once, and are written when it is back', async () => {
  const { recorder, history, outage, log, start } = withOutage(await memory());
  fakeTimeouts();
  start();
  recorder.add(line());
  await vi.waitFor(() => expect(outage.writes).toBe(1), PATIENT);
  vi.advanceTimersByTime(1000);
  await vi.waitFor(() => expect(outage.writes).toBe(2), PATIENT);
  outage.error = undefined;
  vi.advanceTimersByTime(1000);

  await vi.waitFor(() => expect(log.info).toHaveBeenCalledWith('the history can be written again'), PATIENT);
  expect((await history.page({})).rows).toHaveLength(1);
  expect(messages(log)).toEqual(['the history cannot be written, so its lines wait']);
  expect(await history.gaps()).toEqual([]);
});

test('what does not fit the queue is a gap, and a flood of refusals takes no room from calls', async () => {
  const { recorder, history, outage, log } = withOutage(await memory());
  const time = Date.now() - HOUR;
  for (let at = 0; at < 25; at++) recorder.add(refusal({ time: time + at, reason: 'x'.repeat(100_000) }));
  recorder.add(line());
  await expect(recorder.flush()).rejects.toThrow('away');
  const gaps = [{ from: time + 20, to: time + 24, lines: 5 }];
  expect((await history.timeline({ since: time })).gaps).toEqual(gaps);

  outage.error = undefined;
  await recorder.flush();
  expect((await history.timeline({ since: time })).gaps).toEqual(gaps);
  expect(await history.gaps({ since: time + 25 })).toEqual([]);
  expect((await history.page({ outcome: 'ok' })).rows).toHaveLength(1);
  expect(messages(log)).toEqual(['the history has a gap: its queue is full, so it drops lines']);
});

test('what a shutdown cannot write is a gap in the log, and for whoever reads the history later', async () => {
  const store = await open({ store: join(project(), 'state.db') });
  const { recorder, log, outage, start } = withOutage(store);
  const [config, lost] = [start(), line()];
  recorder.add(lost);
  await recorder.close(config, SHUTDOWN_MS);
  const gap = { from: lost.time, to: lost.time, lines: 1 };
  expect(log.error).toHaveBeenCalledWith(
    { ...gap, reason: 'The store is away.' },
    expect.stringContaining('gap'),
  );
  const { history } = historyOn(store);
  expect([await history.gaps(), await history.gaps({ since: lost.time + 1 })]).toEqual([[gap], []]);

  // As when the last batch gets its lock after all.
  outage.error = undefined;
  await recorder.flush();
  await expect.poll(() => history.gaps(), PATIENT).toEqual([]);
});

test('lines that wait are noted in case the host is killed, until they are written', async () => {
  const store = await open({ store: join(project(), 'state.db') });
  const { recorder, history, outage, start } = withOutage(store);
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  start();
  recorder.add(line({ time: Date.now() - HOUR }));
  vi.advanceTimersByTime(2000);
  // To another host in this process, the first one may have ended.
  const seen = () => expect.poll(() => historyOn(store).history.gaps(), PATIENT);
  await seen().toMatchObject([{ lines: 1 }]);
  expect(await history.gaps()).toEqual([]);

  outage.error = undefined;
  await recorder.flush();
  await seen().toEqual([]);
});

test('a store that is deleted starts anew, which is logged', async () => {
  const store = join(project(), 'state.db');
  const { add, history, log } = historyOn(await open({ store }));
  await add(line(), line());
  rmSync(store);
  await add(line(), line());
  expect((await history.page({})).rows).toHaveLength(2);
  expect(messages(log)).toEqual([expect.stringContaining('deleted or replaced')]);
});

test('a batch that the database refuses is a gap, and holds up no later line', async () => {
  const { add, history, outage } = withOutage(await memory());
  outage.error = Object.assign(new Error('bigint out of range'), { code: '22003' });
  await expect(add(line())).rejects.toThrow('out of range');
  outage.error = undefined;
  await add(line({ requestId: 'later' }));
  expect((await history.page({})).rows).toMatchObject([{ requestId: 'later' }]);
  expect(await history.gaps()).toMatchObject([{ lines: 1 }]);
});

test("without the store's key, a line is recorded without its payload", async () => {
  const store = await memory();
  vi.spyOn(store.encrypted, 'get').mockRejectedValue(new StoreError('key', 'The key is wrong.'));
  const { add, history, log } = historyOn(store);
  await add([line(), { result: { value: 'private', altered: [] } }]);
  expect((await history.get('1'))?.details).toEqual({});
  expect(messages(log)).toEqual([expect.stringContaining('cannot encrypt')]);
});

test('old lines are left out at once and deleted later, but not by the config of a reload that fails', async () => {
  const store = await memory();
  const { add, recorder, history, start } = historyOn(store, { days: 10 });
  await add(...[12, 5, 0].map((days) => line({ time: Date.now() - days * DAY })));
  expect([await history.get('1'), (await history.usage()).tools[0]?.calls]).toEqual([undefined, 2]);

  const everything = historyOn(store, { isOn: false }).history;
  const stored = () => expect.poll(async () => (await everything.page({})).rows.length, PATIENT);
  const [old, next] = [start(), { days: 1, maxBytes: 1e9 }];
  recorder.open(next, true);
  await stored().toBe(2);
  await recorder.close(old, SHUTDOWN_MS);
  await stored().toBe(1);
  await recorder.close(next, SHUTDOWN_MS);
});

test('of the names that clients make up, only the latest are kept', async () => {
  const store = await memory();
  const { add, prune, history } = historyOn(store);
  const asked = (name: string, age: number) =>
    refusal({ asked: name, outcome: 'not_found', time: Date.now() - age });
  await add(line({ time: Date.now() - DAY }), asked('older', 2 * HOUR), asked('newer', HOUR));
  await callTables(store).write((db, sql) =>
    db
      .withRecursive('numbers(n)', (it) =>
        it
          .selectNoFrom(sql<number>`100`.as('n'))
          .unionAll(sql`select n + 1 from numbers limit ${MAX_ASKED_NAMES - 1}`),
      )
      .insertInto('labels')
      .columns(['id', 'kind', 'json', 'lines', 'last'])
      .expression(sql`select n, 'asked', '["asked","other",null]', 1, ${Date.now()} from numbers`)
      .execute(),
  );
  await prune();
  expect((await all(history.scan({}))).map(({ row }) => row.asked ?? row.tool)).toEqual([
    'newer',
    'shop_list',
  ]);
});

test('usage has one row for a person whose name has changed, and one for each issuer of a name', async () => {
  const { add, history } = historyOn(await memory());
  const at = (age: number, issuer = 'https://a.example.com') =>
    line({ caller: 'u1', issuer, time: Date.now() - age });
  await add(
    [at(3), person('old@example.com')],
    [at(2), person('new@example.com')],
    at(1),
    at(0, 'https://b.example.com'),
  );
  expect((await history.usage()).callers.map(({ callerName, calls }) => [callerName, calls])).toEqual([
    ['new@example.com', 3],
    [undefined, 1],
  ]);
  expect((await history.page({ caller: 'https://b.example.com#u1' })).rows).toHaveLength(1);
});

test('the timeline estimates latency within 5%, in at most about 100 steps', async () => {
  const { add, history } = historyOn(await memory());
  await add(...Array.from({ length: 100 }, (_, at) => line({ durationMs: 10 * (at + 1) })));
  for (const range of [HOUR, DAY, 7 * DAY, 30 * DAY, Date.now()]) {
    const { total, points } = await history.timeline({ since: Date.now() - range });
    expect(Math.abs(Number(total.p50Ms) - 500)).toBeLessThan(25);
    expect(Math.abs(Number(total.p95Ms) - 950)).toBeLessThan(48);
    expect(points.length).toBeGreaterThan(50);
    expect(points.length).toBeLessThan(103);
    expect(points[0]).toMatchObject({ calls: 0, p50Ms: null });
  }
});

test('a line that is no longer JSON is reported as damage', async () => {
  const store = await memory();
  const { add, history } = historyOn(store);
  await add(line());
  await callTables(store).write((db) => db.updateTable('lines').set({ json: '[{"time' }).execute());
  await expect(history.page({})).rejects.toMatchObject({ code: 'damaged' });
});

test('a bad cursor, id or glob gets an answer that says so', async () => {
  const { add, history } = historyOn(await memory());
  await add(refusal({ asked: 'a'.repeat(200), outcome: 'not_found' }));
  await expect(history.page({}, { cursor: '1; drop' })).rejects.toThrow('not a cursor');
  await expect(history.newer({}, '')).rejects.toThrow('not a cursor');
  await expect(history.page({ tool: `${'*a'.repeat(12)}b` })).rejects.toThrow('too long');
  expect(await history.get('1e0')).toBeUndefined();
  expect((await history.page({ tool: '', since: Number.NaN, until: 1e99 }, { limit: -1 })).rows).toEqual([]);
});
