import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BUILT_IN_COMMANDS, COMMAND_GROUPS, HOST_COMMANDS } from '../../core/config/commands.js';
import { VERSION } from '../../core/config/version.js';
import { project, ROOT } from '../support/process.js';
import { runInProcess } from './in-process.js';

const reference = readFileSync(join(ROOT, 'docs/commands.md'), 'utf8').split(/^## /m);

test.each(['serve', 'check', 'list', 'call', 'lock', 'login', 'init', 'new', 'connect'])(
  '%s --help has an example, and the reference has its flags',
  async (command) => {
    const { status, stdout } = await runInProcess([command, '--help']);
    const section = reference.find((text) => text.startsWith(`\`${command}`));
    const flags = stdout.match(/(?<=^ {2})--[a-z-]+/gm) ?? [];
    const [common] = reference;

    expect(status).toBe(0);
    expect(stdout).toContain(`Example:\n  flowforge-mcp ${command} `);
    expect(flags.filter((flag) => !`${common}${section}`.includes(flag))).toEqual([]);
  },
);

test.each([
  [['lsit'], 'Did you mean list?'],
  [['call', 'a', '--arg', '{}'], 'Did you mean --args?'],
  [['call', 'a', '{"b": 1}'], `--args '{"name": "World"}'`],
  [['help', 'keys', 'ad'], "unknown command 'keys ad'"],
  [['new'], 'flowforge-mcp new weather'],
])('%j exits 2 and says what to type', async (args, message) => {
  expect(await runInProcess(args, { cwd: project() })).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

const WORDS = [...HOST_COMMANDS, ...BUILT_IN_COMMANDS.flatMap(({ words }) => words)];

test('every built-in command is in a group', async () => {
  expect(WORDS.filter((word) => !Object.values(COMMAND_GROUPS).flat().includes(word))).toEqual([]);
  const { stdout } = await runInProcess(['--help']);
  expect(stdout.match(/^[A-Z][a-z ]+(?=:$)/gm)).toEqual([
    'Options',
    ...Object.keys(COMMAND_GROUPS),
    'Example',
  ]);
});

test('help says what each built-in group of commands is for', async () => {
  const { stdout } = await runInProcess(['--help']);
  expect(stdout).toMatch(/^ +keys +Make, list and revoke API keys\.$/m);
  expect(stdout).not.toContain('Has the subcommands');
});

test.each([
  ...[
    '--help',
    '-h',
    'help',
    '--port 1 --help',
    'help keys add',
    'keys help',
    'keys add -h',
    'approvals approve -h',
  ],
  ...WORDS.map((word) => `${word} --help`),
])('%s goes to stdout, and fits 80 columns', async (line) => {
  const { status, stdout, stderr } = await runInProcess(line.split(' '));
  expect([status, stdout, stderr]).toEqual([0, expect.stringMatching(/^Usage: flowforge-mcp /), '']);
  expect(stdout.split('\n').filter((text) => text.length > 80)).toEqual([]);
});

test.each(['--version', '-V', 'list --version', '--read-only -V'])('%s goes to stdout', async (line) => {
  expect(await runInProcess(line.split(' '))).toEqual({ status: 0, stdout: `${VERSION}\n`, stderr: '' });
});
