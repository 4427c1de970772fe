import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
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
  [['new'], 'flowforge-mcp new weather'],
])('%j exits 2 and says what to type', async (args, message) => {
  expect(await runInProcess(args, { cwd: project() })).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});
