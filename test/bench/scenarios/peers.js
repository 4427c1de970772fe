import { ERAS } from '../client/client.js';
import { contest } from '../contest.js';
import { PEERS, SERVERS } from '../launch.js';
import { contestTable, count, times } from '../report/markdown.js';

const CALL = { method: 'tools/call' };
const LIST = { method: 'tools/list' };

/** This host against the peers and the floor. `lead` is the target: how many times as fast it should be. */
function race(group, { transport = 'http', tools = 60, lead, jobs }) {
  return ERAS.map((era) => {
    const id = `${group}-${era}`;
    const setups = SERVERS.map((server) => ({ server, transport, tools }));
    const over = transport === 'http' ? 'HTTP' : 'stdio';
    const titleOf = (method) => `${method}, ${era}, ${count(tools)} tools, ${over}`;
    return {
      id,
      async run(options) {
        const results = await contest({ id, setups, era, jobs }, options);
        const panels = results.map(({ method, rows }) => ({ title: titleOf(method), rows }));
        return {
          tables: panels.map(({ title, rows }) => contestTable(title, rows)),
          rows: panels.flatMap(({ rows }) => rows),
          ...(lead && { panels, targets: panels.map((panel) => targetOf(panel, lead)) }),
        };
      },
    };
  });
}

function targetOf({ title, rows }, lead) {
  const target = { work: title, goal: `At least ${lead}× as fast as the fastest peer` };
  const host = rows.find(({ server, failure }) => server === 'host' && !failure);
  const peers = rows.filter(({ server, failure }) => PEERS.includes(server) && !failure);
  const [fastest] = peers.sort((a, b) => a.cpu - b.cpu);
  if (!host || !fastest) return target;
  const ratio = fastest.cpu / host.cpu;
  // A peer that was left out might have been the fastest.
  const absent = PEERS.filter(
    (peer) => !rows.some((row) => row.server === peer && (row.cpu || row.isExcused)),
  );
  const caveat = absent.length > 0 ? `; without ${absent.join(', ')}` : '';
  return { ...target, measured: `${times(ratio)} (${fastest.label}${caveat})`, isMet: ratio >= lead };
}

export const headline = [
  ...race('call', { lead: 1.5, jobs: [CALL] }),
  ...race('list', { lead: 2, jobs: [{ ...LIST, weight: 0.5 }] }),
];

const BRIEF = { weight: 0.25, mostRounds: 3 };

export const others = [
  ...race('stdio', {
    transport: 'stdio',
    jobs: [
      { ...CALL, ...BRIEF },
      { ...LIST, ...BRIEF, warmUps: 3 },
    ],
  }),
  // Few requests at a time: some peers take a second over each.
  ...[600, 6000].flatMap((tools) =>
    race(`catalog-${tools}`, {
      tools,
      jobs: [
        { ...CALL, ...BRIEF, inFlight: 4 },
        { ...LIST, ...BRIEF, inFlight: 1, warmUps: 1 },
      ],
    }),
  ),
];
