// Times `plan` on a SQLite history, and measures its peak memory.
//
//   npm run bench:plan [-- CALLS]
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createHost, definePlugin, defineTool } from '../../dist/core/index.js';

const CALLS = Number(process.argv[2] ?? 1_000_000);
const [CALLERS, TOOLS] = [50, 100];
const BIN = fileURLToPath(new URL('../../dist/core/cli/main.js', import.meta.url));
const USAGE =
  'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';

const names = (count, start) => Array.from({ length: count }, (_, at) => `${start}${at}`);

async function seed(store, payloads) {
  let recorder;
  const provider = { token: 'seed', useFactory: (resolve) => (recorder = resolve('history:recorder')) };
  const tools = [defineTool({ name: 'seed_get_nothing', description: 'Gives nothing.', run: () => '' })];
  const plugin = definePlugin({
    name: 'seed',
    dependsOn: ['flowforge-mcp/history'],
    providers: [provider],
    tools,
  });
  const history = { payloads };
  const host = await createHost({
    plugins: [plugin],
    store,
    history,
    preset: 'essential',
    log: { level: 'error' },
  });
  const start = Date.now() - CALLS;
  for (let at = 0; at < CALLS; at++) {
    const [caller, tool] = [`key${at % CALLERS}`, `tool${Math.floor(at / CALLERS) % TOOLS}`];
    const line = {
      time: start + at,
      requestId: randomUUID(),
      caller,
      tool,
      plugin: 'shop',
      method: 'tools/call',
    };
    recorder.add(
      { ...line, outcome: 'ok', durationMs: 5 },
      {
        caller: { id: caller, isKey: true, scopes: [], ownScopes: [], claims: {}, hasAllClaims: true },
        arguments: payloads ? { value: { id: at, owner: 'acme' }, altered: [] } : undefined,
      },
    );
    if (at % 2000 === 0) await recorder.flush();
  }
  await recorder.flush();
  await host.close();
}

function nextConfig(store) {
  const keys = names(CALLERS, 'key').map((name) => ({ name, secret: randomUUID(), scopes: [] }));
  const policies = [{ tools: ['tool1*'], when: 'args.id % 7 == 0', action: 'deny' }];
  const input = { type: 'object', properties: { id: { type: 'integer' }, owner: { type: 'string' } } };
  const settings = { store, policies, preset: 'essential', auth: { type: 'api-key', keys: keys.slice(1) } };
  return `import { definePlugin, defineTool } from 'flowforge-mcp';
const tool = (name) => defineTool({ name, description: 'Reads one thing.', input: ${JSON.stringify(input)}, run: () => '' });
const shop = definePlugin({ name: 'shop', tools: ${JSON.stringify(names(TOOLS, 'tool'))}.map(tool) });
export default { ...${JSON.stringify(settings)}, plugins: [shop], log: { level: 'error' } };`;
}

for (const payloads of [false, true]) {
  const folder = mkdtempSync(join(tmpdir(), 'flowforge-'));
  try {
    const [store, config] = [join(folder, 'state.db'), join(folder, 'next.mjs')];
    await seed(store, payloads);
    writeFileSync(config, nextConfig(store));
    const started = performance.now();
    const args = ['--import', USAGE, BIN, 'plan', '--json', '--config', config];
    const { stdout, stderr, status } = spawnSync(process.execPath, args, {
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    });
    if (status !== 1 || !stdout) throw new Error(stderr);
    const { calls, changed, unjudged } = JSON.parse(stdout);
    const seconds = Number(((performance.now() - started) / 1000).toFixed(1));
    const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr.trim().split('\n').at(-1));
    const [cpuSeconds, peakMb] = [(userCPUTime + systemCPUTime) / 1e6, maxRSS / 1024].map(Math.round);
    console.log({ payloads, calls, changed, unjudged, seconds, cpuSeconds, peakMb });
  } finally {
    rmSync(folder, { recursive: true });
  }
}
