// Times a stdio host from its spawn to its list of tools, with and without ten published servers. It reads /proc, so it
// needs Linux. See docs/performance.md.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Client, wrongAnswer } from '../client/client.js';
import { StdioWire } from '../client/stdio.js';
import { CLI } from '../launch.js';
import { figure, megabytes, table, times } from '../report/markdown.js';
import { pluginWrittenOut } from '../sources.js';
import { median } from '../statistics.js';
import { usageOf } from './process-tree.js';
import { publishedServers } from './servers.js';

const { values: flags } = parseArgs({
  options: { rounds: { type: 'string', default: '21' }, only: { type: 'string', default: '' } },
});
const MOST_MS = 120_000;

const folder = mkdtempSync(join(tmpdir(), 'flowforge-lazy-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
const newFolder = () => mkdtempSync(join(folder, 'home-'));
const servers = publishedServers(newFolder());

/** Nothing but PATH is inherited, so that no variable of the shell's changes a default. */
function launch({ command, args, env }, home) {
  const options = { cwd: home, env: { PATH: process.env.PATH, HOME: home, ...env } };
  const child = spawn(command, args, { ...options, timeout: MOST_MS });
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });
  const failed = once(child, 'exit').then(() => Promise.reject(new Error(`${args[0]} has ended:\n${log}`)));
  return { child, failed, client: new Client(new StdioWire(child), '2025') };
}

async function toolNames(client, cursor) {
  const { tools, nextCursor } = await client.request('tools/list', { cursor });
  return tools.map(({ name }) => name).concat(nextCursor ? await toolNames(client, nextCursor) : []);
}

/** Starts the commands at once, and waits until they list a tool with each of the `prefixes`. Then it makes the `call`, if there is one. */
async function measure(commands, home, { prefixes = [], call } = {}) {
  const started = performance.now();
  const running = commands.map((command) => launch(command, home));
  const list = async () => (await Promise.all(running.map(({ client }) => toolNames(client)))).flat();
  const work = async () => {
    await Promise.all(running.map(({ client }) => client.open()));
    let [names, lists] = [await list(), 1];
    // A server that takes longer than `limits.joinMs` is missing from the first answer.
    const isListed = (prefix) => names.some((name) => name.startsWith(`${prefix}_`));
    for (; !prefixes.every(isListed); lists++) names = await sleep(50).then(list);
    const ms = performance.now() - started;
    const usage = usageOf(running.map(({ child }) => child.pid));
    return {
      ms,
      tools: names.length,
      lists,
      ...usage,
      callMs: call && (await timeCall(running[0].client, call)),
    };
  };
  try {
    return await Promise.race([work(), ...running.map(({ failed }) => failed)]);
  } finally {
    for (const { child } of running) child.kill();
    await Promise.allSettled(running.map(({ failed }) => failed));
  }
}

async function timeCall(client, name) {
  const started = performance.now();
  const result = await client.request('tools/call', { name, arguments: { message: 'hello' } });
  if (result.content[0].text !== 'Echo: hello') throw wrongAnswer(result);
  return performance.now() - started;
}

/** The config, the store and the caches are all in `home`. */
function host(config, checks, home = newFolder()) {
  const file = join(home, 'flowforge.config.json');
  writeFileSync(file, JSON.stringify({ plugins: [], ...config }));
  const command = { command: process.execPath, args: [CLI, 'serve', '--config', file] };
  return () => measure([command], home, checks);
}

const plugin = join(folder, 'records.ts');
writeFileSync(plugin, pluginWrittenOut(1));
const eager = Object.fromEntries(
  Object.entries(servers).map(([name, one]) => [name, { ...one, lazy: false }]),
);
const ofTen = { prefixes: Object.keys(servers), call: 'everything_echo' };

const rows = [
  { id: 'none', label: 'No servers', start: host({}) },
  { id: 'plugin', label: 'No servers, a plugin with one tool', start: host({ plugins: [plugin] }) },
  { id: 'lazy', label: 'Ten servers, a later start', start: host({ mcpServers: servers }, ofTen) },
  { id: 'first', label: 'Ten servers, the first start', start: () => host({ mcpServers: servers }, ofTen)() },
  { id: 'eager', label: 'Ten servers, `lazy: false`', start: host({ mcpServers: eager }, ofTen) },
  {
    id: 'direct',
    label: 'The ten, started directly',
    start: () => measure(Object.values(servers), newFolder()),
  },
]
  .filter(({ id }) => !flags.only || flags.only.split(',').includes(id))
  .map((row) => ({ ...row, runs: [] }));

// This start fills the store and the caches.
for (const { start } of rows) await start();
for (let round = 0; round < Number(flags.rounds); round++)
  for (const { start, runs } of round % 2 ? rows.toReversed() : rows) runs.push(await start());

const lazy = rows.find(({ id }) => id === 'lazy');
if (lazy?.runs.some(({ lists, processes }) => lists > 1 || processes > 1))
  throw new Error('A lazy start ran a server, or its first list lacked a tool.');

const line = ({ label, runs }) => {
  const of = (key) => median(runs.map((run) => run[key]));
  // Each round is compared by itself, since the machine's speed drifts.
  const ratio = (key) => times(median(runs.map((run, round) => run[key] / rows[0].runs[round][key])));
  const time = (key) => `${figure(of(key))} (${ratio(key)})`;
  const memory = [of('processes'), megabytes(of('rss')), megabytes(of('pss'))];
  return [label, of('tools'), time('ms'), time('cpuMs'), ...memory, of('callMs') ? figure(of('callMs')) : ''];
};
const head = ['Start', 'Tools', 'Full list ms', 'CPU ms', 'Processes', 'RSS MB', 'PSS MB', 'First call ms'];
console.log(table(`From spawn to the full list, medians of ${flags.rounds} rounds`, head, rows.map(line)));
