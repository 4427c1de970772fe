import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { CLI, pathOf, SERVERS } from './launch.js';
import { chartOf } from './report/chart.js';
import { targetsTable } from './report/markdown.js';
import { settingTable } from './report/setting.js';
import { auth } from './scenarios/auth.js';
import { gateway, headline, others, stdio } from './scenarios/peers.js';
import { scale } from './scenarios/scale.js';
import { sessions } from './scenarios/sessions.js';
import { startup } from './scenarios/starts.js';

const SCENARIOS = [...headline, ...stdio, ...gateway, ...startup, ...scale, ...auth, sessions, ...others];

const USAGE = `Usage: npm run bench -- [flags]

  --only A,B     Scenarios, or groups such as "call": ${SCENARIOS.map(({ id }) => id).join(', ')}
  --servers A,B  Of ${SERVERS.join(', ')}. This host always runs.
  --rounds N     Measured rounds (5)
  --seconds S    The length of a round (1); rows without a target take a part of it
  --profile DIR  Write a .cpuprofile of this host for each row. It slows the host, so discard the figures.
  --out DIR      Write results.md and performance.svg`;

function quit(message) {
  console.error(message);
  process.exit(2);
}

function readOptions() {
  const text = { type: 'string' };
  const flags = { only: text, servers: text, rounds: text, seconds: text, profile: text, out: text };
  const { values } = parseArgs({ options: { ...flags, help: { type: 'boolean' } } });
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const only = values.only?.split(',');
  const isIn = (id, group) => `${id}-`.startsWith(`${group}-`);
  const servers = values.servers?.split(',') ?? SERVERS;
  const [unknown] = [
    ...(only ?? []).filter((group) => !SCENARIOS.some(({ id }) => isIn(id, group))),
    ...servers.filter((server) => !SERVERS.includes(server)),
  ];
  if (unknown !== undefined) throw new Error(`"${unknown}" is unknown.`);
  if (!servers.includes('host')) servers.push('host');
  const rounds = Number(values.rounds ?? 5);
  const seconds = Number(values.seconds ?? 1);
  if (!(Number.isInteger(rounds) && rounds > 0 && Number.isFinite(seconds) && seconds > 0))
    throw new Error('--rounds is a whole number and --seconds a number, both above 0.');
  const scenarios = SCENARIOS.filter(({ id }) => only?.some((group) => isIn(id, group)) ?? true);
  return {
    scenarios,
    servers,
    rounds,
    seconds,
    out: values.out,
    profile: values.profile && resolve(values.profile),
  };
}

let options;
try {
  options = readOptions();
} catch (error) {
  quit(`${error.message}\n\n${USAGE}`);
}
if (!existsSync(CLI)) quit('Run `npm run build` first.');
// npm writes this file last, so an install that was cut short is done again.
if (!existsSync(pathOf('node_modules/.package-lock.json')))
  execSync('npm ci --ignore-scripts --no-audit --no-fund', { cwd: pathOf('.'), stdio: ['ignore', 2, 2] });
for (const folder of [options.out, options.profile]) if (folder) mkdirSync(folder, { recursive: true });

const outcomes = [];
for (const { id, run } of options.scenarios) {
  console.error(`[${Math.round(performance.now() / 1000)} s] ${id}`);
  const outcome = await run(options);
  for (const table of outcome.tables) console.log(table);
  outcomes.push(outcome);
}

const all = (part) => outcomes.flatMap((outcome) => outcome[part] ?? []);
const summary = [targetsTable(all('targets')), settingTable(options, performance.now())];
console.log(summary.join('\n'));
if (options.out) {
  writeFileSync(join(options.out, 'results.md'), [...summary, ...all('tables')].join('\n'));
  if (all('panels').length > 0) writeFileSync(join(options.out, 'performance.svg'), chartOf(all('panels')));
}

// A missed target or a failed peer is a result. A host that fails is an error.
process.exitCode = all('rows').some(({ server, failure }) => server === 'host' && failure) ? 1 : 0;
