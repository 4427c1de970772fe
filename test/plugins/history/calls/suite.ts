// What the history does alike on SQLite and PostgreSQL. Its answers are compared with plain loops over the lines.
import { type AuditLine, ExactNumber, nameMatcher, type Store, StoreError } from 'flowforge-mcp';
import { expect, test, vi } from 'vitest';
import type { CallHistory } from '../../../../plugins/history/calls/history.js';
import { BLOCK_LINES, callTables } from '../../../../plugins/history/calls/schema.js';
import type { CallFilter } from '../../../../plugins/history/calls/types.js';
import { all, DAY, HOUR, historyOn, line, person, refusal } from './support.js';

const OUTCOMES = ['ok', 'ok', 'ok', 'error', 'denied', 'input_required', 'task_started'] as const;

/** Every kind of line, over twenty days and out of order, some with the same time. */
function mixedLines(count: number, now: number): AuditLine[] {
  let seed = 7;
  const below = (most: number) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % most;
  };
  return Array.from({ length: count }, (_, at) => {
    const plugin = ['shop', 'git', 'wiki'][below(3)];
    const common = {
      time: now - (1 + below(480)) * HOUR,
      caller: `user${below(4)}`,
      durationMs: below(900) / 4,
    };
    const kind = below(12);
    if (kind === 0) return refusal({ time: common.time });
    if (kind === 1) return refusal({ ...common, asked: `shop_typo${below(3)}`, outcome: 'not_found' });
    if (kind === 2) return line({ ...common, tool: undefined, route: 'POST /freeze' });
    const more = { profile: below(2) ? 'ci' : undefined, parent: at % 50 ? undefined : 'outer' };
    return line({ ...common, ...more, plugin, tool: `${plugin}_${below(5)}`, outcome: OUTCOMES[below(7)] });
  });
}

const hasFailed = ({ outcome }: AuditLine) => !['ok', 'input_required', 'task_started'].includes(outcome);
const counts = (one: AuditLine) => (one.tool ?? one.asked) && (one.outcome === 'ok' || hasFailed(one));

function matches(filter: CallFilter): (one: AuditLine) => boolean {
  const { since = 0, until = Number.POSITIVE_INFINITY, tool, failed, kind, ...equal } = filter;
  const fits = nameMatcher([tool ?? '*']);
  return (one) =>
    one.time >= since &&
    one.time <= until &&
    (!tool || fits(one.tool ?? one.asked ?? '')) &&
    (!failed || hasFailed(one)) &&
    (!kind || kind === (one.route ? 'change' : 'call')) &&
    Object.entries(equal).every(([key, value]) => one[key] === value);
}

async function everyPage(history: CallHistory, filter: CallFilter, limit: number): Promise<string[]> {
  const ids: string[] = [];
  let cursor: string | undefined;
  do {
    const page = await history.page(filter, { limit, cursor });
    ids.push(...page.rows.map(({ requestId }) => requestId));
    cursor = page.next;
  } while (cursor);
  return ids;
}

async function expectSums(history: CallHistory, lines: AuditLine[], since: number): Promise<void> {
  const counted = lines.filter((one) => counts(one) && one.time >= since);
  const sums = (key: 'tool' | 'caller') =>
    [...new Set(counted.flatMap((one) => one[key] ?? []))].sort().map((name) => {
      const own = counted.filter((one) => one[key] === name);
      const durationMs = own.reduce((sum, one) => sum + one.durationMs, 0);
      const lastUsed = Math.max(...own.map(({ time }) => time));
      return { [key]: name, calls: own.length, failures: own.filter(hasFailed).length, durationMs, lastUsed };
    });
  const { tools, callers } = await history.usage({ since });
  expect([...tools].sort((a, b) => (a.tool < b.tool ? -1 : 1))).toMatchObject(sums('tool'));
  expect([...callers].sort((a, b) => (a.caller < b.caller ? -1 : 1))).toMatchObject(sums('caller'));
  const { total, points, stepMs } = await history.timeline({ since });
  expect(total).toMatchObject({ calls: counted.length, failures: counted.filter(hasFailed).length });
  expect(points.map(({ calls }) => calls)).toEqual(
    points.map(({ time }) => counted.filter((one) => one.time >= time && one.time < time + stepMs).length),
  );
}

/** `open` gives two processes' views of one empty database. `size` is the number of lines in the large tests. */
export function historySuite(open: () => Promise<[Store, Store]>, size: number): void {
  test('every filter gives its lines newest first, each once', async () => {
    const { add, history } = historyOn((await open())[0]);
    const now = Date.now();
    const lines = mixedLines(size, now);
    await add(...lines);
    const newestFirst = [...lines].reverse().sort((a, b) => b.time - a.time);
    const filters: CallFilter[] = [
      ...[{}, { caller: 'user1' }, { caller: 'nobody' }, { tool: 'shop_*' }, { tool: '{git,wiki}_1' }],
      ...[{ tool: 'shop%' }, { plugin: 'git', failed: true }, { profile: 'ci', outcome: 'denied' }],
      { kind: 'change' },
      { kind: 'call', caller: 'user2', tool: '*_[12]', since: now - 9 * DAY, until: now - 2 * DAY },
      ...[{ requestId: lines[77]?.requestId }, { parent: 'outer' }, { parent: 'outer', failed: true }],
    ];
    for (const filter of filters) {
      const expected = newestFirst.filter(matches(filter)).map(({ requestId }) => requestId);
      expect(await everyPage(history, filter, size / 4), JSON.stringify(filter)).toEqual(expected);
    }
    const scanned = await all(history.scan({}));
    expect(scanned.map(({ row }) => row.requestId)).toEqual(newestFirst.map(({ requestId }) => requestId));
  });

  test('usage and the timeline stay right under two writers and pruning, which leaves nothing behind', async () => {
    const [store, other] = await open();
    const [one, two] = [historyOn(store), historyOn(other)];
    const now = Date.now();
    const lines = mixedLines(size, now);
    await callTables(store).write((db) =>
      db
        .updateTable('state')
        .set({ seq: BLOCK_LINES - size / 4 })
        .execute(),
    );
    const [early, late] = [
      lines.filter(({ time }) => time < now - 15 * DAY),
      lines.filter(({ time }) => time >= now - 15 * DAY),
    ];
    await one.add(...early);
    await Promise.all([one.add(...late.slice(0, 80)), two.add(...late.slice(80))]);
    for (const since of [30 * DAY, 19 * DAY, 16 * DAY, 12 * DAY, 5 * HOUR].map((ago) => now - ago))
      await expectSums(one.history, lines, since);

    await Promise.all([one.prune({ days: 10.01 }), two.prune({ days: 10.01 })]);
    await expectSums(
      two.history,
      lines.filter(({ time }) => time >= now - 10.01 * DAY),
      now - 30 * DAY,
    );

    await one.prune({ maxBytes: 1 });
    await callTables(store).read(async (db) => {
      for (const table of ['lines', 'labels', 'totals', 'traffic', 'blocks'] as const)
        expect(await db.selectFrom(table).selectAll().execute(), table).toEqual([]);
      expect(await db.selectFrom('state').selectAll().execute()).toMatchObject([{ calls: 0, refusals: 0 }]);
    });
  });

  test('a line that another process commits late shifts no page, and is among the newer ones once', async () => {
    const [store, other] = await open();
    const [{ add, history }, late] = [historyOn(store), historyOn(other)];
    const at = (age: number) => line({ time: Date.now() - age * HOUR, requestId: `age ${age}` });
    await add(at(5), at(3), at(1));
    const first = await history.page({ tool: 'shop_*' }, { limit: 2 });
    await late.add(at(4), at(2), line({ tool: 'other' }));

    const second = await history.page({ tool: 'shop_*' }, { limit: 2, cursor: first.next });
    const some = await history.newer({ tool: 'shop_*' }, first.head, { limit: 1 });
    const rest = await history.newer({ tool: 'shop_*' }, some.head);
    expect([first, second, some, rest].map(({ rows }) => rows.map(({ requestId }) => requestId))).toEqual([
      ['age 1', 'age 3'],
      ['age 5'],
      ['age 4'],
      ['age 2'],
    ]);
    expect([some.hasMore, rest.hasMore]).toEqual([true, false]);
    expect((await history.newer({}, rest.head)).rows).toEqual([]);
  });

  test('hostile text and long numbers come back as they went in, and payloads only with the details', async () => {
    const [store] = await open();
    const { add, history } = historyOn(store);
    const text = `\0 \ud800 '"%_\\ ${'é'.repeat(4000)}`;
    const kept = { value: { id: new ExactNumber('9007199254740993'), note: 'in private' }, altered: [] };
    const details = { ...person('Lead@Example.com'), error: text, arguments: kept, result: kept };
    await add([line({ caller: text, client: text, arguments: { audited: 1 } }), details]);

    for (const caller of [text, 'lead@example.com'])
      expect((await history.page({ caller })).rows).toMatchObject([{ caller: text, error: text }]);
    expect((await history.page({})).rows[0]).not.toHaveProperty('arguments');
    const record = await history.get('1');
    expect(record).toEqual({ details, row: expect.objectContaining({ arguments: { audited: 1 } }) });
    expect(String(Object(record?.details.result?.value).id)).toBe('9007199254740993');
    const [payload] = await callTables(store).read((db) =>
      db.selectFrom('payloads').select('value').execute(),
    );
    expect(payload?.value.includes('in private')).toBe(false);
  });

  test('neither refusals nor payloads push calls out, and the oldest of each go first', async () => {
    const { add, prune, history } = historyOn((await open())[0]);
    const result = { value: 'x'.repeat(10_000), altered: [] };
    await add(...Array.from({ length: 20 }, (): [AuditLine, object] => [line(), { result }]));
    await add(...Array.from({ length: 200 }, (_, at) => refusal({ requestId: `refusal ${at}` })));
    await prune({ maxBytes: 100_000 });

    const calls = await all(history.scan({ outcome: 'ok' }));
    expect(calls.map(({ details }) => details.result !== undefined)).toEqual([
      true,
      true,
      ...Array(18).fill(false),
    ]);
    const { rows } = await history.page({ failed: true });
    expect(rows.length).toBeGreaterThan(15);
    expect(rows.at(-1)?.requestId).toBe(`refusal ${200 - rows.length}`);
    expect(rows.length).toBeLessThan(25);
  });

  test('a batch whose commit went unanswered is not written twice', async () => {
    const [store] = await open();
    const tables = callTables(store);
    const write = vi.fn(tables.write).mockImplementationOnce(async (queries) => {
      await tables.write(queries);
      throw new StoreError('unavailable', 'The connection was lost.');
    });
    vi.spyOn(store, 'tables').mockReturnValueOnce({ ...tables, write } as never);
    const { add, history } = historyOn(store);
    await expect(add(line(), line())).rejects.toThrow('lost');
    await add(line());
    expect((await history.page({})).rows).toHaveLength(3);
    expect((await history.usage()).tools).toMatchObject([{ calls: 3 }]);
  });
}
