// What profiles cost with many tools: `node --expose-gc test/bench/profiles.js PROFILES`, after a build.
import { createHost, definePlugin, defineTool, inject, Publisher } from '../../dist/core/index.js';

const [SERVERS, TOOLS, PUBLISHES] = [20, 250, 21];
const count = Number(process.argv[2] ?? 50);
const publishers = [];

const toolOf = (name) =>
  defineTool({ name, description: `Gets the record ${name} by its id.`, run: () => name });
const toolsOf = Array.from({ length: SERVERS }, () =>
  Array.from({ length: TOOLS }, (_, i) => toolOf(`get_${i}`)),
);

function server(index) {
  class Source {
    constructor(publisher) {
      publishers[index] = publisher;
    }

    init() {
      publishers[index].publish({ tools: toolsOf[index] });
    }
  }
  inject(Publisher)(Source, undefined, 0);
  return definePlugin({ name: `s${index}`, foreign: true, sources: [Source] });
}

// Each has the server that publishes, and one more.
const profiles = Array.from({ length: count }, (_, i) => [
  `team${i}`,
  { tools: { include: ['s0_*', `s${i % SERVERS}_*`], exclude: [`s${i % SERVERS}_get_${i}`] } },
]);
const host = await createHost({
  log: { level: 'silent' },
  plugins: toolsOf.map((_, index) => server(index)),
  ...(count > 0 && { profiles: Object.fromEntries(profiles) }),
});

async function list(path) {
  const headers = {
    'content-type': 'application/json',
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': 'tools/list',
  };
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list', params: { _meta } });
  const response = await host.fetch(
    new Request(`http://localhost${path}`, { method: 'POST', headers, body }),
  );
  if (!(await response.text()).includes('s0_get_99')) throw new Error(`${path} did not list the tools.`);
}

/** In processor time, which other work on the machine disturbs less. */
async function msOf(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1].toFixed(1);
const listAll = async () => {
  for (const [name] of profiles) await list(`/mcp/${name}`);
};
const [publishing, listing] = [[], []];
await list('/mcp');
for (let round = 0; round < PUBLISHES; round++) {
  publishing.push(
    await msOf(() => publishers[0].publish({ tools: [...toolsOf[0], toolOf(`new_${round}`)] })),
  );
  listing.push((await msOf(listAll)) / (count || 1));
}
await new Promise((resolve) => setTimeout(resolve));
globalThis.gc();
const { heapUsed, external } = process.memoryUsage();
const memory = ((heapUsed + external) / 2 ** 20).toFixed(0);
console.log(
  `${count} profiles: ${memory} MiB, ${median(publishing)} ms a publish, ${median(listing)} ms a first list`,
);
await host.close();
