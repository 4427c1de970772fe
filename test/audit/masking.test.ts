// What must not be in a record, besides the secrets of the call itself.
import { definePlugin, Hook, ToolError, z } from 'flowforge-mcp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { lastRuns } from '../../core/tasks/closing-line.js';
import { modern, startHttp } from '../support/clients.js';
import { route } from '../support/hooks.js';
import { capturedLog, testHost, tool } from '../support/test-host.js';
import { OPEN, recorder } from './support.js';

const EMAIL = 'pat@example.com';
const echo = (name: string) => tool(name, { input: OPEN, run: (args) => JSON.stringify(args) });

test('`redact` covers arguments, names that were asked for and errors of routes, and `altered` says where', async () => {
  const { plugin, find, seen } = recorder();
  const routes = [route({ method: 'POST', path: '/go' }, () => new Response(`No ${EMAIL}`, { status: 404 }))];
  const { url } = await startHttp({
    plugins: [
      [echo('echo')],
      { use: definePlugin({ name: 'open', tools: [echo('open')] }), redact: false },
      definePlugin({ name: 'web', routes }),
      plugin,
    ],
    redact: ['email', 'card', { name: 'pay', pattern: '"salary":\\s*\\d+' }],
    audit: { to: () => {}, arguments: true },
  });
  const long = `${`${'a'.repeat(60)}${EMAIL} `.repeat(999)}`;
  const args = { id: 7, to: [EMAIL], card: 4_111_111_111_111_111, salary: 90, by: { [EMAIL]: 1 }, long };
  await modern(url).ask('tools/call', { name: 'echo', arguments: args });
  await modern(url).ask('resources/read', { uri: `people://x/${EMAIL}` });
  await fetch(new URL('/go', url), { method: 'POST' });
  expect((await find({ route: 'POST /go' })).error).toBe('HTTP 404: No [redacted]');
  expect((await find({ tool: 'echo' })).arguments).toMatchObject({
    value: { id: 7, to: ['[redacted]'] },
    altered: [
      { path: ['to', 0], type: 'string' },
      { path: ['card'], type: 'number' },
      { path: ['salary'], type: 'number' },
      { path: ['by'], type: 'object' },
      { path: ['long'], type: 'string' },
    ],
  });
  expect([seen.length, /pat@|aaaa|41111/.exec(JSON.stringify(seen))?.[0]]).toEqual([3, undefined]);

  await modern(url).ask('tools/call', { name: 'open', arguments: { to: EMAIL } });
  expect((await find({ tool: 'open' })).arguments).toEqual({ value: { to: EMAIL }, altered: [] });
});

test.each([() => JSON.parse(EMAIL), async () => 'late'])(
  'an auditText hook that fails hides the text: %#',
  async (run) => {
    @Hook('auditText')
    class Broken {
      run(text: string) {
        return text === EMAIL ? run() : undefined;
      }
    }
    const log = capturedLog();
    const { plugin, find } = recorder();
    const plugins = [echo('echo'), definePlugin({ name: 'broken', hooks: [Broken] }), plugin];
    await (await testHost({ plugins, log: { level: 'error' } })).call('echo', { to: EMAIL, id: 'a' });
    expect((await find()).arguments?.value).toEqual({ to: '(hidden)', id: 'a' });
    expect(log.matching(/^Broken threw/)).toHaveLength(1);
  },
);

test('the error of a refused argument does not quote its value', async () => {
  const { plugin, find } = recorder(false);
  const input = z.object({ id: z.number().describe('Its id, e.g. 7.') });
  const host = await testHost({ plugins: [tool('strict', { input }), plugin] });
  const values = [
    'private. "private"',
    'private '.repeat(50),
    `private${'"'.repeat(99)}`,
    [{ a: 'private. B' }],
  ];
  for (const [index, id] of values.entries()) {
    expect((await host.call('strict', { id })).text).toContain('private');
    expect((await find({}, index)).error).toMatch(
      /^Invalid arguments for strict:\n- id: (?!.*private).*expected number/,
    );
  }
});

test("a script's record has its whole message, and no secret argument of its calls", async () => {
  const { plugin, find, seen } = recorder();
  const input = z.object({ phrase: z.string().meta({ writeOnly: true }).describe('The phrase, e.g. abc.') });
  const unlock = tool('unlock', {
    input,
    run: (args) => Promise.reject(new ToolError(`Refused:\n- ${Object.values(Object(args))} is wrong`)),
  });
  const host = await testHost({ plugins: [unlock, plugin], code: true });
  await host.call('run_code', { code: 'await tools.unlock({ phrase: "open-sesame" })' });
  expect((await find({ tool: 'run_code' })).error).toBe(
    'The script failed at line 1: unlock: Refused:\n- [redacted] is wrong',
  );
  expect(JSON.stringify((await find({ tool: 'run_code' })).result)).toContain('is wrong');
  expect(JSON.stringify(seen)).not.toContain('sesame');
});

test("a task's closing line has no output if another process ran it, and so knew its secret arguments", async () => {
  const { plugin, find } = recorder();
  const said = () => Promise.reject(new ToolError('Bad hunter22'));
  const host = await testHost({
    plugins: [tool('slow', { task: 'required', input: OPEN, run: said }), plugin],
    era: '2026',
  });
  const forget = vi.spyOn(lastRuns, 'get').mockReturnValue(undefined);
  onTestFinished(() => forget.mockRestore());
  await host.call('slow', { password: 'hunter22' });
  expect(await find({ outcome: 'error' })).toMatchObject({
    error: expect.stringContaining('withheld'),
    resultChars: 12,
    result: { value: '(hidden)' },
  });
});

test("a page of a kept result is not recorded, since the first call's secrets are not known to it", async () => {
  const { plugin, find, seen } = recorder();
  const long = tool('long', { input: OPEN, run: () => 'Used hunter22\n'.repeat(9000) });
  const host = await testHost({ plugins: [long, plugin], results: true });
  const id = /id "(\w+)"/.exec(
    JSON.stringify(await host.call('long', { password: 'hunter22' })).replaceAll('\\"', '"'),
  )?.[1];
  expect((await host.call('read_result', { id })).text).toContain('hunter22');
  expect((await find({ tool: 'read_result' })).resultChars).toBeGreaterThan(1000);
  expect(JSON.stringify(seen)).not.toContain('hunter22');
});
