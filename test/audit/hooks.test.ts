import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { type AuditLine, definePlugin, Hook } from 'flowforge-mcp';
import { pino } from 'pino';
import { expect, test, vi } from 'vitest';
import { AuditHooks } from '../../core/audit/hooks.js';
import { WorkCounter } from '../../core/time/deadline.js';
import { runInProcess } from '../cli/in-process.js';
import { project } from '../support/process.js';
import { DESCRIPTION } from '../support/shop.js';
import { capturedLog, gate, testHost, tool } from '../support/test-host.js';

const LINE: AuditLine = { time: 0, requestId: 'r', caller: 'bot', outcome: 'ok', durationMs: 0 };

/** Gives one hook these bursts of lines, a turn apart. */
async function deliver(run: () => unknown, bursts: number[], end = () => {}) {
  const errors: string[] = [];
  const log = pino({}, { write: (line) => void errors.push(JSON.parse(line).msg) });
  const work = new WorkCounter();
  let taken = 0;
  const owner = { name: 'keep', log, middleware: [] };
  const hooks = new AuditHooks(
    [{ name: 'audit', className: 'Keep', owner, run: () => ++taken && run() }],
    work,
    60_000,
  );
  for (const count of bursts) {
    for (let at = 0; at < count; at++) hooks.add(LINE);
    await setImmediate();
  }
  end();
  await work.idle();
  return { taken, errors };
}

test.each([() => {}, async () => {}])('a hook that keeps up misses nothing of a burst', async (run) => {
  expect(await deliver(run, [10_001, 5])).toEqual({ taken: 10_006, errors: [] });
});

test('a hook that falls behind misses lines, and the log counts them', async () => {
  const { open, opened } = gate();
  expect(await deliver(() => opened, [10_000, 2, 3], open)).toEqual({
    taken: 10_000,
    errors: ['Keep is too slow, and misses audit lines', 'Keep missed 5 audit lines'],
  });
});

test('a hook that throws gets the next line', async () => {
  expect(await deliver(() => JSON.parse(''), [2])).toEqual({
    taken: 2,
    errors: Array(2).fill('Keep failed on an audit line'),
  });
});

test('a result is read only after its call has ended, and one that cannot be read loses no line', async () => {
  const run = vi.fn();
  const owner = { name: 'keep', log: pino({ enabled: false }), middleware: [] };
  const hook = { name: 'audit', className: 'Keep', owner, payloads: true, run } as const;
  const get = vi.fn(() => JSON.parse(''));
  const result = Object.defineProperty({}, 'content', { get });
  new AuditHooks([hook], new WorkCounter(), 60_000).add(LINE, { result, error: 'Late.' });
  expect(get).not.toHaveBeenCalled();
  await setImmediate();
  expect(run.mock.calls).toMatchObject([[LINE, { error: 'Late.', result: undefined }]]);
});

test('only an audit hook takes payloads', async () => {
  @Hook('beforeCall', { payloads: true })
  class Wrong {
    run() {}
  }
  await expect(testHost({ plugins: [definePlugin({ name: 'wrong', hooks: [Wrong] })] })).rejects.toThrow(
    'only an audit hook',
  );
});

test('a field that is left out is warned of once', async () => {
  const log = capturedLog();
  const note = tool('note', {
    run: (_, ctx) => ctx.audit({ 'a-b': 1, caller: 'x', nan: Number.NaN, fine: 1 }) ?? 'ok',
  });
  const host = await testHost({ plugins: [note], log: { level: 'warn' } });
  for (const _ of [1, 2]) await host.call('note', {});
  expect(log.matching(/ctx\.audit/).map(({ field }) => field)).toEqual(['a-b', 'nan', 'caller']);
});

test('a plugin with an audit hook has limits.shutdownMs to write its last lines', async () => {
  const [disposing, written] = [gate(), gate()];
  @Hook('audit')
  class Slow {
    run() {}
    dispose() {
      disposing.open();
      return written.opened;
    }
  }
  const log = capturedLog();
  const host = await testHost({
    plugins: [definePlugin({ name: 'slow', hooks: [Slow] })],
    log: { level: 'warn' },
  });
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const closed = host.close();
  await disposing.opened;
  await vi.advanceTimersByTimeAsync(9000);
  vi.useRealTimers();
  written.open();
  await closed;
  expect(log.matching(/not disposed in time/)).toEqual([]);
});

const KEEPER = `
  import { appendFileSync } from 'node:fs';
  import { Command, Hook, inject, Service, Setup, Tool } from 'flowforge-mcp';
  @Service() export class Batch {
    lines: string[] = [];
    constructor(@inject(Setup) readonly setup: Setup) {}
    dispose() { appendFileSync(this.setup.folder + '/kept', this.lines.join()); }
  }
  @Hook('audit') export class Keep {
    constructor(@inject(Batch) readonly batch: Batch) {}
    run(line, { resultChars }) { this.batch.lines.push((line.command ?? line.tool) + ' ' + (line.why ?? resultChars)); }
  }
  @Command({ name: 'freeze', description: 'Freeze.' }) export class Freeze {
    run({ audit }) { audit({ why: 'incident' }); }
  }
  @Tool({ name: 'greet', description: '${DESCRIPTION}' }) export class Greet { run() { return 'Hello'; } }`;
const BROKEN = `
  import { Hook } from 'flowforge-mcp';
  @Hook('audit') export class Broken { init() { throw new Error('No database'); } run() {} }`;

function cliWith(config: object) {
  const files = { 'keeper.ts': KEEPER, 'broken.ts': BROKEN };
  const cwd = project({
    ...files,
    kept: '',
    'config.json': JSON.stringify({ store: './state.db', ...config }),
  });
  return async (...args: string[]) => ({
    ...(await runInProcess([...args, '--config', join(cwd, 'config.json')])),
    kept: readFileSync(join(cwd, 'kept'), 'utf8'),
  });
}

test("a plugin's command gives its line to the hooks, and one that fails does not fail it", async () => {
  expect(await cliWith({ plugins: ['./broken.ts', './keeper.ts'] })('freeze')).toMatchObject({
    status: 0,
    kept: 'freeze incident',
    stderr: expect.stringContaining('No database'),
  });
});

test('the call command gives its line to the hooks', async () => {
  expect(await cliWith({ plugins: ['./keeper.ts'] })('call', 'greet')).toMatchObject({
    status: 0,
    kept: 'greet 5',
  });
});

test("a built-in command loads none of the user's hooks, and outlasts a mistake in `history`", async () => {
  const cli = cliWith({ plugins: ['./broken.ts', './keeper.ts'], history: { days: 'many' } });
  const { status, kept, stderr } = await cli('block', 'leaver@example.com');
  expect([status, kept]).toEqual([0, '']);
  expect(stderr).toMatch(/miss the command's line.*days/s);
  expect(stderr).not.toContain('No database');
});

test("a built-in command's line is in the history", async () => {
  const cli = cliWith({ plugins: [], history: true });
  await cli('block', 'leaver@example.com');
  expect((await cli('history', '--json')).stdout).toMatch(/"command": ?"block".*leaver@example.com/s);
});
