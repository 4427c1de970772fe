import { ERAS } from '../client/client.js';
import { contest } from '../contest.js';
import { GATEWAYS, PEERS, pathOf } from '../launch.js';
import { contestTable, count, times } from '../report/markdown.js';

const CALL = { method: 'tools/call' };
const LIST = { method: 'tools/list' };
const BRIEF = { weight: 0.25, mostRounds: 3 };

/**
 * This host against its rivals, in each era. A job's `leads` are its targets by era: how many times as fast as the
 * fastest of `judges` it should be.
 */
function race(group, { transport = 'http', tools = 60, jobs, ...field }) {
  const { rivals = [...PEERS, 'floor'], judges = PEERS, config } = field;
  const { over = transport === 'http' ? 'HTTP' : 'stdio' } = field;
  return ERAS.map((era) => {
    const id = `${group}-${era}`;
    const setups = ['host', ...rivals].map((server) => ({ server, transport, tools, config }));
    const titleOf = (method) => `${method}, ${era}, ${count(tools)} tools, ${over}`;
    return {
      id,
      async run(options) {
        const results = await contest({ id, setups, era, jobs }, options);
        const all = results.map(({ method, rows }, index) => ({
          title: titleOf(method),
          rows,
          lead: jobs[index].leads?.[era],
        }));
        const panels = all.filter(({ lead }) => lead);
        return {
          tables: all.map(({ title, rows }) => contestTable(title, rows)),
          rows: all.flatMap(({ rows }) => rows),
          panels,
          targets: panels.map((panel) => targetOf(panel, judges)),
        };
      },
    };
  });
}

function targetOf({ title, rows, lead }, judges) {
  const rival = judges.length > 1 ? 'the fastest peer' : judges[0];
  const target = { work: title, goal: `At least ${lead}× as fast as ${rival}` };
  const host = rows.find(({ server, failure }) => server === 'host' && !failure);
  const peers = rows.filter(({ server, failure }) => judges.includes(server) && !failure);
  const [fastest] = peers.sort((a, b) => a.cpu - b.cpu);
  if (!host || !fastest) return target;
  const ratio = fastest.cpu / host.cpu;
  // A peer that was left out might have been the fastest.
  const absent = judges.filter(
    (peer) => !rows.some((row) => row.server === peer && (row.cpu || row.isExcused)),
  );
  const caveat = absent.length > 0 ? `; without ${absent.join(', ')}` : '';
  return { ...target, measured: `${times(ratio)} (${fastest.label}${caveat})`, isMet: ratio >= lead };
}

export const headline = [
  ...race('call', { jobs: [{ ...CALL, leads: { 2025: 2.5, 2026: 2.5 } }] }),
  ...race('list', { jobs: [{ ...LIST, weight: 0.5, leads: { 2025: 3, 2026: 15 } }] }),
];

export const stdio = race('stdio', {
  transport: 'stdio',
  jobs: [
    { ...CALL, leads: { 2025: 1, 2026: 1 } },
    { ...LIST, ...BRIEF, warmUps: 3 },
  ],
});

// The mounted server is a process of its own, so its CPU is counted for nobody.
const records = {
  command: process.execPath,
  args: [pathOf('servers/upstream.js')],
  prefix: '',
  required: true,
};

export const gateway = race('gateway', {
  rivals: GATEWAYS,
  judges: ['mcp-proxy'],
  config: { plugins: [], mcpServers: { records } },
  over: 'HTTP to stdio',
  jobs: [{ ...CALL, leads: { 2025: 3, 2026: 3 } }],
});

// Few requests at a time: some peers take a second over each.
export const others = [600, 6000].flatMap((tools) =>
  race(`catalog-${tools}`, {
    tools,
    jobs: [
      { ...CALL, ...BRIEF, inFlight: 4 },
      { ...LIST, ...BRIEF, inFlight: 1, warmUps: 1 },
    ],
  }),
);
