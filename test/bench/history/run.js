// Fills a history through its recorder, and times its queries. docs/history.md has the method and the figures.
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { definePlugin } from 'flowforge-mcp';
import { createTestHost } from 'flowforge-mcp/testing';
import { createPostgres } from '../../examples/postgres.ts';
import { table } from '../report/markdown.js';
import { median } from '../statistics.js';
import { CALLERS, lineAt, requestId, TOOLS, toolName } from './lines.js';

const TARGET_MS = 200;
const RUNS = 5;
const [HOUR, DAY] = [3_600_000, 86_400_000];

const { values: flags } = parseArgs({
  options: {
    calls: { type: 'string', default: '1000000' },
    days: { type: 'string', default: '29' },
    // `sqlite` or `postgres`.
    only: { type: 'string' },
    // A SQLite file to keep. It is filled only if it is empty.
    file: { type: 'string' },
  },
});
const calls = Number(flags.calls);
const person = (rank) => `person${rank}@example.com`;
const ago = (ms) => ({ since: Date.now() - ms });

const PAGES = {
  'no filter': {},
  'the busiest caller': { caller: person(0) },
  'a rare caller': { caller: person(CALLERS - 1) },
  'an absent caller': { caller: 'nobody' },
  'a rare tool': { tool: toolName(TOOLS - 1) },
  'a glob for most tools': { tool: '*_get_*' },
  'a glob for rare tools': { tool: '*_thing_3???' },
  'an absent glob': { tool: '*nothing*' },
  'a plugin': { plugin: 'api3' },
  failed: { failed: true },
  'a profile and an outcome': { profile: 'support', outcome: 'timeout' },
  'an absent kind': { kind: 'change' },
  'caller, glob and failed': { caller: person(3), tool: 'api7_*', failed: true },
  'common caller and glob, no match': { caller: person(0), tool: 'api[0-9]_*' },
  'common caller and profile, no match': { caller: person(0), profile: 'support' },
  'failed, three weeks ago': { failed: true, until: Date.now() - 21 * DAY },
  'a request': { requestId: requestId(calls >> 1) },
  'a parent': { parent: requestId(98) },
};
const RANGES = {
  '1 hour': HOUR,
  '1 day': DAY,
  '2 days': 2 * DAY,
  '7 days': 7 * DAY,
  '20 days': 20 * DAY,
  '30 days': 30 * DAY,
};

function queriesOf(history) {
  const each = (name, cases, run) =>
    Object.entries(cases).map(([what, it]) => [`${name}: ${what}`, () => run(it)]);
  return [
    ...each('page', PAGES, (filter) => history.page(filter)),
    ...each('usage', RANGES, (ms) => history.usage(ago(ms))),
    ...each('timeline', RANGES, (ms) => history.timeline(ago(ms))),
  ];
}

async function fill(recorder) {
  const [span, started, cpu] = [Number(flags.days) * DAY, performance.now(), process.cpuUsage()];
  const first = Date.now() - span;
  for (let at = 0; at < calls; at++) {
    recorder.add(...lineAt(at, first + Math.floor((span * at) / calls)));
    if (at % 1000 === 999) await recorder.flush();
  }
  await recorder.flush();
  const { user, system } = process.cpuUsage(cpu);
  const seconds = (performance.now() - started) / 1000;
  console.log(
    `Wrote ${Math.round(calls / seconds)} lines a second, at ${Math.round((user + system) / calls)} µs of CPU each.`,
  );
}

/** Medians: the time to the answer, and the longest that the event loop waited meanwhile. */
async function time(query) {
  const [times, stalls] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    await sleep(5);
    const started = performance.now();
    await query();
    times.push(performance.now() - started);
    await sleep(5);
    delay.disable();
    stalls.push(delay.max / 1e6);
  }
  return [median(times), median(stalls)].map(Math.round);
}

async function measure(settings, afterFilling) {
  class Bench {}
  let services;
  const useFactory = (resolve) => {
    services = [resolve('history:recorder'), resolve('history:calls')];
    return {};
  };
  const plugin = definePlugin({
    name: 'bench',
    dependsOn: ['flowforge-mcp/history'],
    providers: [{ token: Bench, useFactory }],
    sources: [Bench],
  });
  const host = await createTestHost({
    ...settings,
    history: true,
    log: { level: 'warn' },
    plugins: [plugin],
  });
  try {
    const [recorder, history] = services;
    if (await history.isEmpty()) await fill(recorder);
    await afterFilling();
    const results = new Map();
    for (const [name, query] of queriesOf(history)) results.set(name, await time(query));
    return results;
  } finally {
    await host.close();
  }
}

const sized = (bytes) => console.log(`It takes ${Math.round(bytes / 1e6)} MB.`);
const STORES = {
  async sqlite() {
    const folder = mkdtempSync(join(tmpdir(), 'flowforge-history-'));
    const store = flags.file ?? join(folder, 'store.db');
    return measure({ store }, () => sized(statSync(store).size)).finally(() =>
      rmSync(folder, { recursive: true }),
    );
  },
  async postgres() {
    const server = await createPostgres('');
    await server.start();
    return measure({ store: server.url, storeKey: 'k'.repeat(32) }, async () => {
      // As autovacuum would have, long before a real host has this many.
      await server.query('vacuum analyze');
      sized((await server.query('select pg_database_size(current_database()) as size'))[0].size);
    }).finally(() => server.remove());
  },
};

const columns = new Map();
for (const name of flags.only ? [flags.only] : Object.keys(STORES)) {
  console.log(`${name}: ${calls} lines over ${flags.days} days, of ${TOOLS} tools and ${CALLERS} callers`);
  columns.set(name, await STORES[name]());
}
const results = [...columns.values()];
const heads = ['Query', ...[...columns.keys()].flatMap((name) => [`${name}, ms`, 'longest stall, ms'])];
console.log(
  table(
    'History',
    heads,
    [...results[0].keys()].map((name) => [name, ...results.flatMap((one) => one.get(name))]),
  ),
);
const slowest = Math.max(...results.flatMap((one) => [...one.values()].map(([ms]) => ms)));
console.log(`The slowest took ${slowest} ms. The target is under ${TARGET_MS} ms.`);
process.exitCode = slowest < TARGET_MS ? 0 : 1;
