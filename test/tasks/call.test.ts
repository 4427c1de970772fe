import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ProgressDisplay } from '../../core/cli/progress.js';
import { BIN, Cli, project, run } from '../support/process.js';
import { PATIENTLY } from './client.js';
import { JOBS, journalIn } from './jobs.js';

const PLUGIN = `import { definePlugin, defineTool, RpcError } from 'flowforge-mcp';
const tool = (name, task, run) => defineTool({ name, description: 'A tool for the tests of call.', task, run });
const roots = async (_, ctx) => (await ctx.roots()).map(({ uri }) => uri).join(' ');
export default definePlugin({ name: 'more', tools: [
  tool('roots', undefined, roots),
  tool('task_roots', 'required', roots),
  tool('reject', 'required', () => { throw new RpcError(-32050, 'It broke.'); }),
] });`;
const CONFIG = JSON.stringify({
  plugins: [JOBS, { use: './more.js', preset: 'essential' }],
  log: { level: 'error' },
});
const demo = () => project({ '.flowforgerc.json': CONFIG, 'more.js': PLUGIN, 'a b/file': '' });
const job = (tool: string, folder: string) => [
  'call',
  tool,
  '--args',
  JSON.stringify({ folder, label: 'job' }),
];

test('call answers roots with the working folder, or with those of --root', async () => {
  const cwd = demo();
  const [here, inner] = [cwd, join(cwd, 'a b')].map((path) => pathToFileURL(path).href);
  expect(
    await Promise.all([
      run(['call', 'roots'], { cwd }),
      run(['call', 'task_roots', '--root', 'a b', '--root', '.'], { cwd }),
      run(['call', 'roots', '--root', 'a b/file'], { cwd }),
    ]),
  ).toMatchObject([
    { status: 0, stdout: `${here}\n` },
    { status: 0, stdout: `${inner} ${here}\n` },
    { status: 2, stderr: '--root a b/file is not a folder.\n' },
  ]);
});

test("call gives a failed task's reason", async () => {
  expect(await run(['call', 'reject'], { cwd: demo() })).toEqual({
    status: 1,
    stdout: '',
    stderr: 'It broke. (JSON-RPC error -32050)\n',
  });
});

test("call prints a task's progress once, and Ctrl-C cancels it", async () => {
  const cwd = demo();
  const cli = new Cli(job('once', cwd), { cwd });
  await cli.logged(/Begun/);
  cli.child.kill('SIGINT');
  expect([await cli.exited, cli.stderr]).toEqual([130, '[1/2] Begun\nCancelled.\n']);
  expect(journalIn(cwd)).toEqual(['job', 'job aborted']);
});

// util-linux's `script` gives the command a terminal.
test.runIf(process.platform === 'linux').each([
  ['once', '██████████░░░░░░░░░░ 1/2 Begun', '\u0003', 130, '\r\u001b[KCancelled.'],
  ['asking', 'Sure? [y/N]', 'y\n', 0, 'job true'],
  ['asking', 'Sure? [y/N]', '\u0003', 130, 'Cancelled.'],
])('on a terminal, %s shows "%s" and takes %j', async (tool, shown, keys, status, last) => {
  const cwd = demo();
  const line = [process.execPath, BIN, ...job(tool, cwd)].map((word) => `'${word}'`).join(' ');
  const child = spawn('script', ['-qec', `exec ${line}`, '/dev/null'], { cwd });
  onTestFinished(() => void child.kill('SIGKILL'));
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (screen += text));
  await vi.waitFor(() => expect(screen).toContain(shown), PATIENTLY);
  child.stdin.write(keys);
  expect([(await once(child, 'close'))[0], screen]).toEqual([status, expect.stringContaining(last)]);
});

test('the bar stays on its line and within its ends, whatever the tool reports', () => {
  let screen = '';
  const display = new ProgressDisplay({ isTTY: true, write: (text) => (screen += text) });
  display.show({ progress: 9, total: 2, message: 'a\n\u001b[2J' });
  expect(screen).toContain(`l${'█'.repeat(20)} 9/2 a\\n\\u001b[2J`);
});
