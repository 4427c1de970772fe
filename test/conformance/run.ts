// Runs the official conformance suite against the fixtures in this folder, once for each revision: directly,
// and then through a second host that mounts the first.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const REVISIONS = ['2025-11-25', '2026-07-28'];
const TASKS = [
  'lifecycle',
  'capability-negotiation',
  'wire-fields',
  'request-state-removal',
  'mrtr-input',
  'request-headers',
  'dispatch-and-envelope',
  'required-task-error',
  'mrtr-composition',
].map((name) => `tasks-${name}`);
// No revision requires these, so a failure of theirs shows in the exit status only when they are run by name.
const UNSCORED = [...TASKS, 'json-schema-2020-12', 'http-custom-header-server-validation'];
// What an operator would write for these tools: a listing does not say which are tasks, and the `essential` preset
// withholds a schema with allOf at its root.
const OVERRIDES = {
  slow_compute: { task: 'optional' },
  failing_job: { task: 'required' },
  protocol_error_job: { task: 'optional' },
  confirm_delete: { task: 'optional' },
  multi_input: { task: 'optional' },
  json_schema_2020_12_tool: { rules: { 'valid-schema': 'off' } },
};
// The suite needs a later Node than the host does, so npx brings one.
const SUITE = [
  '--yes',
  '-p',
  'node@24',
  '-p',
  '@modelcontextprotocol/conformance@0.2.0-alpha.12',
  'conformance',
];

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const hosts: ChildProcess[] = [];
// The suite may write its results where it runs.
const scratch = mkdtempSync(join(tmpdir(), 'flowforge-conformance-'));

/** Starts a host, and gives its URL. */
function serve(config: string): Promise<string> {
  const args = ['serve', '--config', config, '--transport', 'http', '--port', '0'];
  const host = spawn(process.execPath, [here('../../dist/core/cli/main.js'), ...args], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  hosts.push(host);
  return new Promise((resolve, reject) => {
    host.on('close', (status) => reject(new Error(`The host exited with status ${status}.`)));
    createInterface(host.stderr).on('line', (line) => {
      if (line.includes('"msg":"listening"')) resolve(JSON.parse(line).url);
      else if (!line.includes('"msg":"audit"')) console.error(line);
    });
  });
}

function mount(url: string): Promise<string> {
  const config = join(scratch, 'gateway.json');
  // The suite calls tools by fixed names, so there is no prefix.
  const mcpServers = { fixtures: { url, prefix: '', required: true, overrides: OVERRIDES } };
  writeFileSync(config, JSON.stringify({ plugins: [], mcpServers }));
  return serve(config);
}

async function passes(url: string, selection: string[]): Promise<boolean> {
  const args = [...SUITE, 'server', '--url', url, ...selection];
  const [status] = await once(spawn('npx', args, { cwd: scratch, stdio: 'inherit' }), 'close');
  return status === 0;
}

async function failuresOf(way: string, url: string, scenarios: readonly string[]): Promise<string[]> {
  const selections = [
    ...REVISIONS.map((revision) => ['--requirements', revision]),
    ...scenarios.map((scenario) => ['--scenario', scenario]),
  ];
  const failed: string[] = [];
  for (const selection of selections) {
    const label = `${selection[1]} (${way})`;
    console.log(`\n##### ${label}`);
    if (!(await passes(url, selection))) failed.push(label);
  }
  return failed;
}

try {
  const direct = await serve(here('flowforge.config.ts'));
  // An override makes the task before the call goes upstream, so no question can come first.
  const mountable = UNSCORED.filter((name) => name !== 'tasks-mrtr-composition');
  const failed = [
    ...(await failuresOf('direct', direct, UNSCORED)),
    ...(await failuresOf('mounted', await mount(direct), mountable)),
  ];
  if (failed.length > 0) {
    console.error(`The host does not conform to: ${failed.join(', ')}.`);
    process.exitCode = 1;
  }
} finally {
  for (const host of hosts) host.kill();
  rmSync(scratch, { recursive: true, force: true });
}
