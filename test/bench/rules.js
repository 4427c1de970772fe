// Prints what `check` finds in a folder of saved tools/list results, by rule and preset. It runs the build in dist/.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const CLI = fileURLToPath(new URL('../../dist/core/cli/main.js', import.meta.url));
const PRESETS = ['standard', 'essential'];

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error('Usage: npm run bench:rules -- FOLDER, where each .json file is a tools/list result');
  process.exit(2);
}

// An empty folder, so that no project's config sets a rule.
const cwd = mkdtempSync(join(tmpdir(), 'bench-rules-'));
process.on('exit', () => rmSync(cwd, { recursive: true }));

function check(file, preset) {
  const args = [CLI, 'check', '--file', resolve(folder, file), '--preset', preset, '--format', 'json'];
  const { stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: 'utf8', maxBuffer: 2 ** 30 });
  if (!stdout) throw new Error(stderr);
  const { findings, summary = { tools: 0, tokens: 0 } } = JSON.parse(stdout);
  return { ...summary, findings: findings.map((finding) => ({ ...finding, file, preset })) };
}

function printTable(header, rows) {
  const lines = [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  console.log(`${lines.join('\n')}\n`);
}

const files = readdirSync(folder).filter((name) => name.endsWith('.json'));
const servers = files.map((file) => ({ file, runs: PRESETS.map((preset) => check(file, preset)) }));
const all = servers.flatMap(({ runs }) => runs.flatMap(({ findings }) => findings));
const columns = PRESETS.flatMap((preset) => ['error', 'warn'].map((severity) => ({ preset, severity })));
const titles = columns.map(({ preset, severity }) => `${preset}: ${severity}`);
const cells = (findings, measure = (some) => some.length) =>
  columns.map(({ preset, severity }) =>
    measure(findings.filter((f) => f.preset === preset && f.severity === severity)),
  );
const distinct = (keyOf) => (findings) => new Set(findings.map(keyOf)).size;
const tools = servers.reduce((sum, { runs }) => sum + runs[0].tools, 0);

printTable(
  ['Rule', ...titles],
  [
    ...[...new Set(all.map(({ rule }) => rule))]
      .sort()
      .map((id) => [`\`${id}\``, ...cells(all.filter(({ rule }) => rule === id))]),
    ['Findings', ...cells(all)],
    [
      `Tools with any, of ${tools}`,
      ...cells(
        all,
        distinct(({ file, tool }) => `${file} ${tool}`),
      ),
    ],
    [
      `Servers with any, of ${files.length}`,
      ...cells(
        all,
        distinct(({ file }) => file),
      ),
    ],
  ],
);
printTable(
  ['Listing', 'Tools', 'Tokens', ...titles],
  servers.map(({ file, runs }) => [
    file,
    runs[0].tools,
    runs[0].tokens,
    ...cells(runs.flatMap(({ findings }) => findings)),
  ]),
);
for (const { file, tool, rule, message, preset, severity } of all) {
  if (preset === 'essential' && severity === 'error')
    console.log(`${file} ${tool}: ${JSON.stringify(message)} (${rule})`);
}
