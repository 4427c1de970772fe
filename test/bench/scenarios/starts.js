import { once } from 'node:events';
import { createServer } from 'node:http';
import { wrongAnswer } from '../client/client.js';
import { interleave } from '../contest.js';
import { Entrant } from '../entrant.js';
import { SERVERS } from '../launch.js';
import { count, figure, megabytes, table, times } from '../report/markdown.js';
import { median } from '../statistics.js';
import { atMost } from './target.js';

const FLOWFORGE_TOOLS = 52;

/** Starts each server on stdio again and again, and times it to its answer to `initialize`. */
async function timeStarts(setups, rounds) {
  const lanes = setups.map((setup) => ({
    entrant: new Entrant({ ...setup, transport: 'stdio' }),
    starts: [],
  }));
  // The first start only fills the file cache.
  await interleave(lanes, 1 + rounds, async ({ entrant, starts }) => {
    await entrant.start('2025');
    const { client, server, setup, startMs } = entrant;
    const { cpu, rss } = await server.ask('usage');
    const { tools } = await server.watch(60_000, client.request('tools/list'));
    starts.push({ ms: startMs, listMs: performance.now() - server.started, cpuMs: cpu / 1000, rss });
    if (tools.length !== setup.tools) throw wrongAnswer({ tools: tools.length, expected: setup.tools });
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
    ['Server', 'First answer ms', 'Ratio', 'CPU ms', 'First list ms', 'RSS MB'],
    rows.map(({ label, failure, ms, cpuMs, listMs, rss }) =>
      failure
        ? [label, failure]
        : [label, figure(ms), times(ms / rows[0].ms), figure(cpuMs), figure(listMs), megabytes(rss)],
    ),
  );
}

export const startup = {
  id: 'startup',
  async run({ servers, rounds }) {
    // No tool is called. This only gives the plugin an address that is the benchmark's own.
    const api = createServer((_, response) => response.writeHead(404).end());
    await once(api.listen(0, '127.0.0.1'), 'listening');
    const args = ['--server-url', `http://127.0.0.1:${api.address().port}`];
    const setups = SERVERS.filter((server) => servers.includes(server)).map((server) => ({
      server,
      tools: FLOWFORGE_TOOLS,
      ...(server === 'host' && { args, label: 'host, FlowForge plugin' }),
    }));
    const rows = await timeStarts(setups, rounds).finally(() => api.close());
    const msOf = (name) => rows.find(({ server }) => server === name)?.ms;
    const title = `Start to first answer, ${FLOWFORGE_TOOLS} tools, stdio`;
    return {
      rows,
      tables: [startsTable(title, rows)],
      targets: [atMost(title, msOf('host') / msOf('fastmcp'), 1, 'the time of fastmcp')],
    };
  },
};

export const loading = {
  id: 'loading',
  async run({ rounds }) {
    const setups = [1, 600, 6000].map((tools) => ({
      server: 'host',
      tools,
      label: tools === 1 ? 'host, 1 tool' : `host, ${count(tools)} tools`,
    }));
    const rows = await timeStarts(setups, Math.min(rounds, 3));
    // What every start costs is taken off, as it would flatter the ratio.
    const [fixed, small, large] = rows.map(({ ms }) => ms);
    const ratio = small > fixed ? (large - fixed) / (small - fixed) : Number.NaN;
    return {
      rows,
      tables: [startsTable('Loading and validating, stdio', rows)],
      targets: [
        atMost('Loading and validating 6,000 tools', ratio, 12, 'the time for 600, both less that for 1'),
      ],
    };
  },
};
