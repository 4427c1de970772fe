import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { WORK } from '../client/work.js';
import { interleave } from '../contest.js';
import { Entrant } from '../entrant.js';
import { PEERS } from '../launch.js';
import { count, figure, megabytes, table, times } from '../report/markdown.js';
import { pluginInALoop, pluginWrittenOut, sdkWrittenOut } from '../sources.js';
import { median } from '../statistics.js';
import { atMost } from './target.js';

const MOST_MEMORY = 1.25;

/** Starts each server on stdio again and again, and times it to its first whole list of tools. */
async function timeStarts(setups, rounds) {
  const lanes = setups.map((setup) => ({
    entrant: new Entrant({ ...setup, transport: 'stdio' }),
    list: WORK['tools/list'](setup.tools),
    starts: [],
  }));
  // The first start only fills the caches.
  await interleave(lanes, 1 + rounds, async ({ entrant, list, starts }) => {
    await entrant.start('2025');
    const { client, server } = entrant;
    await server.watch(60_000, list(client));
    const ms = performance.now() - server.started;
    const { cpu, rss } = await server.ask('usage');
    starts.push({ ms, cpuMs: cpu / 1000, rss });
    await entrant.stop();
  });
  return lanes.map(({ entrant: { label, setup, failure }, starts }) => {
    const medians = Object.keys(starts[0] ?? {}).map((key) => [
      key,
      median(starts.slice(1).map((one) => one[key])),
    ]);
    return { label, server: setup.server, ...(failure ? { failure } : Object.fromEntries(medians)) };
  });
}

function startsTable(title, rows) {
  return table(
    title,
    ['Server', 'First list ms', 'Ratio', 'CPU ms', 'RSS MB'],
    rows.map(({ label, failure, ms, cpuMs, rss }) =>
      failure ? [label, failure] : [label, figure(ms), times(ms / rows[0].ms), figure(cpuMs), megabytes(rss)],
    ),
  );
}

/** A plugin of decorated classes in TypeScript, against the peers. `mostTime` is the target, over the SDK's time. */
function start(tools, mostTime, isWrittenOut) {
  const title = `Start to first list, ${count(tools)} tools ${isWrittenOut ? 'written out' : 'made in a loop'}, stdio`;
  return {
    id: `startup-${tools}-${isWrittenOut ? 'written' : 'loop'}`,
    async run({ servers, rounds }) {
      const folder = mkdtempSync(join(tmpdir(), 'flowforge-bench-'));
      const save = (name, text) => {
        writeFileSync(join(folder, name), text);
        return join(folder, name);
      };
      const plugin = save('records.ts', (isWrittenOut ? pluginWrittenOut : pluginInALoop)(tools));
      const host = { server: 'host', config: { plugins: [plugin] } };
      const peers = isWrittenOut
        ? [{ server: 'sdk', script: save('sdk.mjs', sdkWrittenOut(tools)) }]
        : PEERS.map((server) => ({ server }));
      const setups = [
        { ...host, cache: join(folder, 'cache') },
        { ...host, label: 'host, empty cache' },
        ...peers,
      ]
        .filter(({ server }) => servers.includes(server))
        .map((setup) => ({ ...setup, tools }));
      const rows = await timeStarts(setups, rounds).finally(() => rmSync(folder, { recursive: true }));
      const ratio = (key) => rows[0][key] / rows.find(({ server }) => server === 'sdk')?.[key];
      return {
        rows,
        tables: [startsTable(title, rows)],
        targets: [
          atMost(title, ratio('ms'), mostTime, "the SDK's time"),
          atMost(title, ratio('rss'), MOST_MEMORY, "the SDK's memory"),
        ],
      };
    },
  };
}

export const startup = [false, true].flatMap((isWrittenOut) => [
  start(60, 1.3, isWrittenOut),
  start(6000, 1, isWrittenOut),
]);
