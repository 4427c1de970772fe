// What the redaction rules match in ordinary data, and how fast. docs/redaction-rules.md and redaction.md have the figures.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { compileRules } from '../../../plugins/redact/rules/index.ts';
import { count, figure, megabytes, table, times } from '../report/markdown.js';
import { apiRecord, filesIn, generated, HOSTILE, RESULTS } from './data.js';

const BUILT_IN = ['secrets', 'email', 'card', 'iban'];
const PATTERN = { name: 'employee-id', pattern: 'E-[0-9]{6}' };
const LARGE = 30e6;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    matches: { type: 'boolean' },
    only: { type: 'string' },
    'at-once': { type: 'string', default: '1' },
  },
});
const label = (rule) => (rule.pattern ? `\`${rule.pattern}\`` : [rule].flat().join(', '));

/** The least of three runs, in milliseconds of CPU. */
function cpuOf(work) {
  const runs = [1, 2, 3].map(() => {
    const { user, system } = process.cpuUsage();
    work();
    const used = process.cpuUsage({ user, system });
    return (used.user + used.system) / 1000;
  });
  return Math.min(...runs);
}

async function matches() {
  const finders = await Promise.all(BUILT_IN.map((rule) => compileRules([rule])));
  const kinds = new Map();
  for (const source of [filesIn(positionals.length > 0 ? positionals : ['node_modules']), generated()])
    for (const { kind, name, text } of source) {
      const row = kinds.get(kind) ?? { size: 0, found: BUILT_IN.map(() => 0) };
      kinds.set(kind, row);
      row.size += text.length;
      for (const { start, end, rule } of finders.flatMap((finder) => finder.find(text))) {
        row.found[BUILT_IN.indexOf(rule)]++;
        const parts = [
          text.slice(Math.max(0, start - 30), start),
          text.slice(start, end),
          text.slice(end, end + 20),
        ];
        if (flags.matches) console.log(JSON.stringify([rule, kind, name, ...parts]));
      }
    }
  const rows = [...kinds].map(([kind, { size, found }]) => [kind, megabytes(size), ...found.map(count)]);
  return table('Matches', ['Data', 'MB', ...BUILT_IN], rows);
}

async function speed() {
  const records = Array.from({ length: LARGE / 300 }, (_, seed) => apiRecord(seed));
  const large = Buffer.from(JSON.stringify(records).slice(0, LARGE)).toString();
  const small = JSON.parse(JSON.stringify(records.slice(0, 20_000)));
  const rows = [];
  for (const rule of [...BUILT_IN, PATTERN, BUILT_IN]) {
    const finder = await compileRules([rule].flat());
    const eachString = () => {
      for (const record of small)
        for (const field in record) if (typeof record[field] === 'string') finder.find(record[field], field);
    };
    rows.push([
      label(rule),
      figure((cpuOf(eachString) * 1000) / small.length),
      figure(cpuOf(() => finder.find(large))),
    ]);
  }
  return table('Speed', ['Rules', 'A record of 7 strings, µs', '30 MB of JSON, ms'], rows);
}

async function growth() {
  const rows = [];
  for (const [rule, name, make] of HOSTILE) {
    const finder = await compileRules([rule]);
    const [small, large] = [make(5e5), make(2e6)].map((text) => cpuOf(() => finder.find(text)));
    rows.push([label(rule).replace('|', '&#124;'), name, figure(small), figure(large), times(large / small)]);
  }
  return table('Hostile text', ['Rule', 'Text', '0.5 MB, ms', '2 MB, ms', 'Growth'], rows);
}

/** In a new host with a heap of 1 GB, which keeps the result and sends its start. */
async function costOf(name, redact) {
  const folder = mkdtempSync(join(tmpdir(), 'flowforge-bench-'));
  const config = join(folder, 'config.json');
  const plugins = [join(import.meta.dirname, 'plugin.js')];
  const quiet = { preset: 'essential', lock: 'off', store: ':memory:', log: { level: 'silent' } };
  writeFileSync(
    config,
    JSON.stringify({ ...quiet, plugins, redact, results: true, limits: { callMs: 600_000 } }),
  );
  const args = ['--max-old-space-size=1024', 'dist/core/cli/main.js', 'serve', '--config', config];
  const client = new Client({ name: 'bench', version: '1' });
  const call = async (tool, given) => {
    const { content, isError } = await client.callTool(
      { name: tool, arguments: given },
      { timeout: 600_000 },
    );
    if (isError) throw new Error(content[0].text);
    return content[0]?.text;
  };
  try {
    await client.connect(new StdioClientTransport({ command: process.execPath, args }));
    await call('prepare', { name });
    await Promise.all(Array.from({ length: flags['at-once'] }, () => call('give')));
    const { cpu, wait, peak } = JSON.parse(await call('cost'));
    return [figure(cpu), figure(wait), megabytes(peak)];
  } catch (error) {
    return [error.message];
  } finally {
    await client.close();
    rmSync(folder, { recursive: true });
  }
}

async function calls() {
  const names = Object.keys(RESULTS);
  const rows = [['JSON rows, without `redact`', ...(await costOf(names[0], []))]];
  for (const name of names) rows.push([name, ...(await costOf(name, BUILT_IN))]);
  return table(
    'Whole calls',
    ['A 30 MB result', 'CPU, s', 'Longest wait of other calls, s', 'Peak memory, MB'],
    rows,
  );
}

for (const part of [matches, speed, growth, calls])
  if ((flags.only ?? part.name) === part.name) console.log(await part());
