import { copyFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type ConfigInput, definePlugin, ToolError, z } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { runInProcess } from '../../../cli/in-process.js';
import { open } from '../../../store/open.js';
import { modern, post, rpc, startHttp, startReloadable } from '../../../support/clients.js';
import { project, ROOT } from '../../../support/process.js';
import { testHost, tool } from '../../../support/test-host.js';
import { DAY, HOUR, historyOn, line, person, refusal } from './support.js';

const shop = definePlugin({
  name: 'shop',
  tools: [
    tool('shop_get_order', {
      input: z.object({ id: z.number().describe("The order's number.") }),
      run: () => 'one order',
    }),
    tool('shop_get_stock', {
      run() {
        throw new ToolError('The warehouse is closed.');
      },
    }),
    tool('shop_get_hours'),
  ],
});
const HOST = { plugins: [shop], rules: { 'similar-tools': 'off' } } satisfies ConfigInput;

function commands(history: ConfigInput['history'] = true) {
  const folder = project({ 'config.json': JSON.stringify({ plugins: [], store: 'state.db', history }) });
  const store = join(folder, 'state.db');
  const cli = (...args: string[]) => runInProcess([...args, '--config', join(folder, 'config.json')]);
  return {
    folder,
    store,
    cli,
    seeder: async () => historyOn(await open({ store }, 'flowforge-mcp/history')),
    async rows(...flags: string[]) {
      const { stdout } = await cli('history', '--json', ...flags);
      return stdout
        .split('\n')
        .slice(0, -1)
        .map((text) => JSON.parse(text));
    },
  };
}

test('a host records each call by the time it has stopped, and payloads only while that is on', async () => {
  const { store, rows, cli } = commands();
  for (const payloads of [true, false]) {
    const { client, close } = await testHost({ ...HOST, store, history: { payloads } });
    await client.callTool({ name: 'shop_get_order', arguments: { id: 7 } });
    if (!payloads) await client.callTool({ name: 'shop_get_stock' });
    await close();
  }
  const [failed, plain, full] = await rows();
  expect(failed).toMatchObject({
    tool: 'shop_get_stock',
    outcome: 'error',
    error: 'The warehouse is closed.',
  });
  expect(plain).toMatchObject({ tool: 'shop_get_order', outcome: 'ok', resultChars: 9 });
  expect(Object.keys(plain)).not.toEqual(
    expect.arrayContaining([expect.stringMatching(/^(arguments|result)$/)]),
  );
  expect(full).toMatchObject({ arguments: { id: 7 }, result: { content: [{ text: 'one order' }] } });
  for (const id of [full.id, full.requestId])
    expect(JSON.parse((await cli('history', id)).stdout)).toEqual(full);
  expect(JSON.parse((await cli('usage', '--json')).stdout)).toMatchObject({
    tools: [
      { tool: 'shop_get_order', plugin: 'shop', calls: 2, failures: 0, resultChars: 18 },
      { tool: 'shop_get_stock', calls: 1, failures: 1 },
    ],
    callers: [{ calls: 3, failures: 1 }],
  });
});

test('a running host shows its calls, once each across a reload, and usage knows its unused tools', async () => {
  const { store, rows, cli } = commands();
  const { url, reload } = await startReloadable({ ...HOST, store, history: true });
  const call = () => modern(url).ask('tools/call', { name: 'shop_get_stock' });
  await call();
  await Promise.all([call(), reload({ history: { payloads: true } }), call()]);
  await call();
  await expect.poll(() => rows('--tool', 'shop_*'), { timeout: 20_000 }).toHaveLength(4);
  await expect
    .poll(async () => (await cli('usage', '--unused')).stdout, { timeout: 20_000 })
    .toMatch(/^TOOL +PLUGIN\n(shop_get_(hours|order) +shop\n){2}$/);
});

test('the table and the CSV say what a change was about, and that a tool was withheld', async () => {
  const { store, cli } = commands();
  await cli('disable', 'shop_get_hours');
  const { client, close } = await testHost({ ...HOST, store, history: true });
  for (const name of ['shop_get_hours', 'shop_get_ours'])
    await expect(client.callTool({ name })).rejects.toThrow(/^(?!.*withheld).*Unknown tool/);
  await close();
  expect((await cli('history')).stdout.split('\n').slice(1, -1)).toEqual([
    expect.stringMatching(/shop_get_ours .* Unknown tool/),
    expect.stringMatching(/shop_get_hours .* withheld, under the rule "disabled"\.$/),
    expect.stringMatching(/ disable .* shop_get_hours$/),
  ]);
  expect((await cli('history', '--csv')).stdout).toMatch(/,disable,.*,1,shop_get_hours,,,,\r\n$/);
});

test('a host whose store cannot be opened still starts and answers', async () => {
  const { client } = await testHost({ ...HOST, store: project(), history: true });
  expect(await client.callTool({ name: 'shop_get_hours' })).toMatchObject({
    content: [{ text: 'shop_get_hours' }],
  });
});

test('the flags filter, only the table is cut without being asked, and a gap is told', async () => {
  const { seeder, rows, cli } = commands();
  const { add } = await seeder();
  const old = Array.from({ length: 60 }, () => line({ time: Date.now() - DAY }));
  await add(...old, [
    line({ caller: 'u1', tool: 'git_push', outcome: 'denied' }),
    person('lead@example.com'),
  ]);
  await add(refusal({ time: Date.now() - 2 * HOUR, reason: 'x'.repeat(3_000_000) }));

  expect(await rows()).toHaveLength(61);
  for (const flags of [
    '--since 1h',
    '--caller u1',
    '--caller Lead@example.com',
    '--tool git_*',
    '--failed',
    '--limit 1',
  ])
    expect(await rows(...flags.split(' ')), flags).toMatchObject([
      { tool: 'git_push', callerName: 'lead@example.com' },
    ]);
  const { stdout, stderr } = await cli('history');
  expect(stdout).toMatch(/^ID .*\n61 .* lead@example.com +git_push +denied +10 ms +-\n(.*\n){49}$/);
  expect(stderr).toMatch(/has a gap: 1 line was not recorded, from .*Only the newest 50/s);
  expect(await cli('usage')).toMatchObject({
    stdout: expect.stringMatching(/^shop_list +60 +0 +600 ms +10 ms .*^lead@example.com +1 +1 /ms),
    stderr: expect.stringContaining('has a gap'),
  });
  expect((await cli('history', '--csv', '--limit', '2')).stdout).toMatch(
    /^time,requestId,.*\r\n(.*\r\n){2}$/,
  );
});

test('hostile text is inert in every output, and exact in JSON', async () => {
  const { seeder, rows, cli } = commands();
  const text = 'a\x1b[2J\x9b\u202e\nforged';
  await (await seeder()).add([line({ tool: text, outcome: 'error' }), { ...person(text), error: text }]);
  for (const args of ['history', 'history 1', 'history --json', 'usage', 'usage --json'])
    expect((await cli(...args.split(' '))).stdout, args).toMatch(/^(?!.*\nforged)[ -~\n]*forged[ -~\n]*$/s);
  expect(await rows()).toMatchObject([{ tool: text, error: text }]);
});

test('without a history the commands say how to get one, and create nothing', async () => {
  const { cli, folder } = commands(false);
  for (const args of ['history', 'history --json', 'usage', 'usage --unused'])
    expect(await cli(...args.split(' ')), args).toMatchObject({
      stdout: '',
      stderr: expect.stringContaining('history: true'),
    });
  expect(readdirSync(folder)).toEqual(['config.json']);
});

test.each([
  ['--since yesterday', '--since takes'],
  ['--since 2027-02-31', '--since takes'],
  ['--limit 0', '--limit takes'],
  ['--csv --json', '--csv goes'],
  ['7 --failed', 'no flag but'],
])('history %s is a mistake', async (flags, message) => {
  expect(await commands().cli('history', ...flags.split(' '))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});

test('a wrong option is named as the config has it, and the one that only a command sets is unknown', async () => {
  await expect(testHost({ ...HOST, history: { days: 'x' } })).rejects.toThrow('history.days');
  for (const maxBytes of [2, '2GiB'])
    await expect(testHost({ ...HOST, history: { maxBytes } })).rejects.toThrow('Write a number of bytes');
  await expect(testHost({ ...HOST, history: { isOn: false } })).rejects.toThrow('isOn');
});

test('a store of format 1 opens', async () => {
  const { store, rows, cli } = commands({ days: 1e6 });
  for (const end of ['', '.key'])
    copyFileSync(join(ROOT, `test/fixtures/history/calls-1.db${end}`), store + end);
  expect(await rows('--tool', 'shop_*', '--caller', 'lead@example.com')).toMatchObject([
    { outcome: 'error', error: 'There is no such order.' },
    { outcome: 'ok', resultChars: 9, arguments: { id: 7 }, result: { content: [{ text: 'one order' }] } },
  ]);
  expect(await rows('first')).toMatchObject([{ id: '1' }]);
  expect(JSON.parse((await cli('usage', '--json')).stdout).tools).toMatchObject([{ calls: 2, failures: 1 }]);
  const { history } = historyOn(await open({ store }, 'flowforge-mcp/history'), { days: 1e6 });
  expect((await history.timeline({ since: 0 })).total).toMatchObject({ calls: 2, failures: 1 });
});

test('a mistyped URL is audited, but is no call', async () => {
  const { store, rows } = commands();
  const outcomes: string[] = [];
  const audit = { to: ({ outcome }: { outcome: string }) => void outcomes.push(outcome) };
  const host = await startHttp({ ...HOST, store, history: true, audit });
  expect((await fetch(new URL('/consol', host.url))).status).toBe(404);
  await post(host.url, rpc('tools/call', { name: 'shop_get_hours' }), { 'mcp-session-id': 'gone' });
  await host.close();
  expect(outcomes).toEqual(['not_found', 'not_found']);
  expect(await rows()).toMatchObject([{ reason: expect.stringContaining('no such session') }]);
});
