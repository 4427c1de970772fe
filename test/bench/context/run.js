// How many calls and characters a dozen everyday tasks take on a real Gitea, in each mode. See docs/context.md.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { Command, Option } from 'commander';
import { count, table } from '../report/markdown.js';
import { startSeededGitea } from './seed.js';
import { configFor, runTasks } from './tasks.js';

const THIS_BUILD = fileURLToPath(new URL('../../..', import.meta.url));
const MODES = { plain: {}, search: { search: true }, code: { code: true } };

const options = new Command('npm run bench:context --')
  .option('--baseline <folder>', 'also measure the built package in this folder, with search')
  .addOption(new Option('--modes <mode...>').choices(Object.keys(MODES)).default(Object.keys(MODES)))
  .option('--guesses-fields', "the model knows the answers' fields without having seen them")
  .option('--transcript <file>', 'write every call and its result there, as JSON')
  .parse()
  .opts();

/** Each mode gets a Gitea of its own, as the tasks change it. */
async function measure(build, features) {
  const gitea = await startSeededGitea();
  const folder = mkdtempSync(join(tmpdir(), 'flowforge-context-'));
  const client = new Client({ name: 'bench', version: '1.0.0' });
  try {
    const config = join(folder, 'config.json');
    writeFileSync(
      config,
      JSON.stringify(
        configFor(gitea, { ...features, log: { level: 'error' }, audit: { to: join(folder, 'audit.log') } }),
      ),
    );
    const args = [resolve(build, 'dist/core/cli/main.js'), 'serve', '--config', config];
    const env = { XDG_DATA_HOME: folder, XDG_CACHE_HOME: folder };
    await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
    return await runTasks(client, gitea, options);
  } finally {
    await client.close();
    await gitea.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}

const results = {};
if (options.baseline) results.baseline = await measure(options.baseline, MODES.search);
for (const mode of options.modes) results[mode] = await measure(THIS_BUILD, MODES[mode]);
if (options.transcript) writeFileSync(options.transcript, JSON.stringify(results, null, 2));

const columns = Object.values(results);
const sum = (items, key) => items.reduce((total, item) => total + item[key], 0);
const callsOf = (rows) => rows.flatMap(({ calls }) => calls);
const searchesOf = (rows) => callsOf(rows).filter(({ name }) => name === 'find_tools');
const cell = (chars, calls) => (calls.length > 0 ? `${count(chars)} (${calls.length})` : count(chars));
const total = (rows) => cell(sum(rows, 'chars'), callsOf(rows));
const line = (name, figureOf) => [name, ...columns.map(figureOf)];

console.log(
  table(
    'Characters (calls)',
    ['Task', ...Object.keys(results)],
    [
      ...columns[0].map(({ name }, position) => line(name, (rows) => total([rows[position]]))),
      line('**Total**', total),
      line('Total without the log', (rows) => total(rows.filter(({ name }) => !name.endsWith(' log')))),
      line('Written by the model', (rows) => count(sum(callsOf(rows), 'written'))),
      line('Read from `find_tools`', (rows) => cell(sum(searchesOf(rows), 'read'), searchesOf(rows))),
      line('Searches that missed', (rows) => sum(rows, 'misses')),
    ],
  ),
);
