import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { PassThrough, Readable } from 'node:stream';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { FormPrompter } from '../../core/cli/form-prompter.js';
import { BIN, Cli, project, run } from '../support/process.js';
import { runInProcess } from './in-process.js';

const PLUGIN = `import { ExactNumber, Param, reply, Service, Tool, ToolError, z } from 'flowforge-mcp';
const tool = (name) => Tool({ name, description: 'This tool exists for the tests of the call command. It does what its name says.  Really.' });

@Service() export class Pool { dispose() { console.error('disposed'); } }

@tool('demo_echo') export class Echo {
  @Param(z.string(), 'What to say.') text!: string;
  run(ctx) { ctx.progress(1, 2, 'half way'); console.log('noise'); return this.text; }
}
@tool('demo_id') export class Id {
  @Param(z.number().optional(), 'An id, e.g. 7.') id?: number;
  run() { return reply({ structured: { id: new ExactNumber('12345678901234567891') } }); }
}
@tool('demo_fail') export class Fail { run() { throw new ToolError('It is closed.'); } }
@tool('demo_ask') export class Ask { async run(ctx) { return (await ctx.confirm('Sure?')) ? 'agreed' : 'refused'; } }
@tool('demo_wait') export class Wait {
  run(ctx) {
    ctx.progress(0);
    return new Promise(() => ctx.signal.addEventListener('abort', () => console.error('aborted')));
  }
}
@tool('demo_hidden') export class Hidden { run() { return 'ran'; } }`;

const CONFIG = {
  plugins: ['./demo.ts'],
  rules: { 'similar-tools': 'off' },
  tools: { exclude: ['demo_hidden'] },
};
const demo = () => ({ cwd: project({ '.flowforgerc.json': JSON.stringify(CONFIG), 'demo.ts': PLUGIN }) });
const TRICKY = 'a\u001b[2Jb\n\tc';
const echo = ['call', 'demo_echo', '--args', JSON.stringify({ text: TRICKY })];

test('stdout has the exact result; progress goes to stderr, with no audit line', async () => {
  expect(await run(echo, demo())).toEqual({
    status: 0,
    stdout: `${TRICKY}\n`,
    stderr: expect.stringMatching(/^(?!.*audit).*\[1\/2\] half way\n.*disposed\n$/s),
  });
});

test('--json prints the whole result, a failed one too', async () => {
  const [passed, failed] = await Promise.all([
    run([...echo, '--json'], demo()),
    runInProcess(['call', 'demo_fail', '--json'], demo()),
  ]);

  expect(JSON.parse(passed.stdout).content).toEqual([{ type: 'text', text: TRICKY }]);
  expect([failed.status, JSON.parse(failed.stdout).isError]).toEqual([1, true]);
});

test('a long number in a result keeps its digits', async () => {
  const { stdout } = await runInProcess(['call', 'demo_id', '--json'], demo());
  expect(stdout).toContain('"id": 12345678901234567891\n');
});

test.each([
  [['demo_id', '--args', '{"id": 9007199254740993}'], 1, 'id: this integer is too long'],
  [['demo_id', '--args', '{"id": 100000000000000000001}'], 1, 'id: this integer is too long'],
  [['demo_id', '--args', '{"__proto__": 1}'], 2, '__proto__'],
  [['demo_echo', '--args', '{"text": "caf\uFFFD"}'], 2, 'not UTF-8'],
  [['demo_fail'], 1, 'It is closed.'],
  [['demo_echo'], 1, 'text'],
  [['demo_ask'], 1, 'terminal'],
  [['demo_ecko'], 2, 'Did you mean "demo_echo"?'],
  [['demo_hidden'], 2, 'leaves it out'],
  [['demo_echo', '--args', '{text: 1}'], 2, '--args is not JSON'],
  [['demo_echo', '--args', '[]'], 2, '--args is not an object'],
])('call %j exits %i', async (args, status, message) => {
  expect(await runInProcess(['call', ...args], demo())).toEqual({
    status,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('Ctrl-C aborts the tool and disposes the services', async () => {
  const cli = new Cli(['call', 'demo_wait'], demo());
  await cli.logged(/\[0\]/);
  cli.child.kill('SIGINT');

  expect(await cli.exited).toBe(130);
  expect(cli.stderr).toMatch(/aborted.*disposed/s);
});

// util-linux's `script` gives the command a terminal.
describe.runIf(process.platform === 'linux')('on a terminal', () => {
  async function onTerminal(args: string[], keys?: string) {
    const line = [process.execPath, BIN, ...args].map((word) => `'${word}'`).join(' ');
    const child = spawn('script', ['-qec', `exec ${line}`, '/dev/null'], demo());
    onTestFinished(() => void child.kill('SIGKILL'));
    let screen = '';
    child.stdout.on('data', (text) => (screen += text));
    const closed = once(child, 'close');
    if (keys) {
      await vi.waitFor(() => expect(screen).toContain('Sure? [y/N]'), { timeout: 40_000 });
      child.stdin.write(keys);
    }
    const [status] = await closed;
    return { status, screen };
  }

  test("a tool's text cannot move the cursor", async () => {
    expect((await onTerminal(echo)).screen).toContain('a\\u001b[2Jb\r\n\tc');
  });

  test.each([
    ['y\n', 0, 'agreed'],
    ['\n', 0, 'refused'],
    ['\u0003', 130, 'Cancelled.'],
  ])('a question answered with %j', async (keys, status, text) => {
    expect(await onTerminal(['call', 'demo_ask'], keys)).toEqual({
      status,
      screen: expect.stringContaining(text),
    });
  });
});

describe('a form', () => {
  const form = {
    message: 'Order?',
    requestedSchema: {
      properties: {
        count: { type: 'integer' },
        size: { type: 'string', enum: ['s', 'l'] },
        extras: { type: 'array', items: { anyOf: [{ const: 'milk' }, { const: 'sugar' }] } },
        hot: { type: 'boolean' },
        cup: { type: 'string', default: 'paper' },
        note: { type: 'string' },
      },
      required: ['count', 'size'],
    },
  };
  const typing = (text: string) => new FormPrompter(Readable.from([text]), new PassThrough());

  test('asks for each field until its answer fits', async () => {
    expect(await typing('\n1.5\n2\nm\nl\nsalt\nmilk, sugar\nmaybe\nn\n\n\n').ask(form)).toEqual({
      action: 'accept',
      content: { count: 2, size: 'l', extras: ['milk', 'sugar'], hot: false, cup: 'paper' },
    });
  });

  test('shows a range and holds to it, and says when the whole question comes again', async () => {
    const screen = new PassThrough();
    const prompter = new FormPrompter(Readable.from(['9\n0\n5\nabcd\na\nabc\n']), screen);
    const properties = {
      n: { type: 'integer', minimum: 1, maximum: 5 },
      code: { type: 'string', minLength: 2, maxLength: 3 },
    };
    const ranged = { message: 'Which?', requestedSchema: { properties } };

    expect(await prompter.ask(ranged)).toEqual({ action: 'accept', content: { n: 5, code: 'abc' } });
    expect(String(screen.read())).toMatch(
      /^Which.*Enter a whole number, 1 to 5.*Enter text, 2 to 3 characters/s,
    );
    await prompter.ask(ranged);
    expect(String(screen.read())).toContain('did not fit');
  });

  test('takes no answer that would be rounded or garbled', async () => {
    const typed = Buffer.from('9007199254740993\n7\ncafé\ntea\n', 'latin1');
    const properties = { id: { type: 'number' }, drink: { type: 'string' } };
    const prompter = new FormPrompter(Readable.from([typed]), new PassThrough());

    expect(await prompter.ask({ message: 'Which?', requestedSchema: { properties } })).toMatchObject({
      content: { id: 7, drink: 'tea' },
    });
  });

  test('is cancelled by the end of input', async () => {
    expect(await typing('2\n').ask(form)).toEqual({ action: 'cancel' });
  });

  test('gets its own lines when another is asked at once', async () => {
    const prompter = typing('1\n2\n3\n4\n');
    const pair = {
      message: 'Two?',
      requestedSchema: { properties: { a: { type: 'number' }, b: { type: 'number' } } },
    };

    expect(await Promise.all([prompter.ask(pair), prompter.ask(pair)])).toMatchObject([
      { content: { a: 1, b: 2 } },
      { content: { a: 3, b: 4 } },
    ]);
  });
});

test('a call for a server that is down says so', async () => {
  const config = { mcpServers: { crm: { command: process.execPath, args: ['missing.js'] } } };
  const cwd = project({ '.flowforgerc.json': JSON.stringify(config) });
  const { status, stderr } = await runInProcess(['call', 'crm_get_lead'], { cwd });
  expect(status).toBe(2);
  expect(stderr).toContain('It may be one of "crm", which is down');
});
