// The commands, beside a host in this process.
import { copyFileSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ConfigInput, definePlugin, definePrompt } from 'flowforge-mcp';
import { expect, test, vi } from 'vitest';
import { runInProcess } from '../../../cli/in-process.js';
import { connectSecond, modern, textOf } from '../../../support/clients.js';
import { guard } from '../../../support/hooks.js';
import { project, ROOT } from '../../../support/process.js';
import { capturedLog, namesOf, tool } from '../../../support/test-host.js';
import { TaskClient, YES } from '../../../tasks/client.js';
import { holder, WAITING } from '../../../tasks/hold-suite.js';
import { operator, soon } from '../../sign-in/operator/support.js';

const ALL = ['crm_get', 'crm_drop', 'crm_drop_all'];
const FLOWFORGE = { plugins: ['flowforge-mcp/flowforge'], auth: undefined };

async function crmHost(config: ConfigInput = {}, more: object = {}) {
  const runs: string[] = [];
  const input = { type: 'object', properties: { text: { type: 'string' } } } as const;
  const tools = ALL.map((name) => tool(name, { input, run: () => `${runs.push(name)}`, ...more }));
  const crm = { use: definePlugin({ name: 'crm', tools }), preset: 'essential' as const };
  const project = operator({ auth: undefined });
  const serve = () => project.serve({ ...config, plugins: [crm, ...(config.plugins ?? [])] });
  const host = await serve();
  const names = async (url = host.url) =>
    (await modern(url).ask('tools/list')).result.tools.map(({ name }: { name: string }) => name);
  /** Changes the store, and waits until the host has followed. */
  const disable = async (glob: string, gone = glob) => {
    expect((await project.cli('disable', glob)).status).toBe(0);
    await soon(async () =>
      JSON.stringify(await modern(host.url).ask('tools/call', { name: gone, arguments: { text: [[]] } })),
    ).toContain('Unknown tool');
  };
  return { ...project, ...host, serve, runs, names, disable };
}

test('a host follows disable and enable, tells its clients, and keeps to it after a reload and a restart', async () => {
  const host = await crmHost();
  const client = await connectSecond(host.url);
  const told = vi.fn();
  client.setNotificationHandler('notifications/tools/list_changed', told);
  await client.listen({ toolsListChanged: true });
  expect(existsSync(host.store)).toBe(false);

  const { stderr } = await host.cli('disable', 'crm_drop*');
  expect(stderr).toMatch(/"command":"disable".*"target":"crm_drop\*"/);
  await soon(host.names).toEqual(['crm_get']);
  await expect.poll(() => told).toHaveBeenCalledOnce();
  await expect(client.callTool({ name: 'crm_drop' })).rejects.toThrow('Unknown tool');

  await host.reload({});
  expect(await host.names()).toEqual(['crm_get']);
  expect(JSON.parse((await host.cli('disabled', '--json')).stdout)).toMatchObject([{ glob: 'crm_drop*' }]);

  expect((await host.cli('enable', 'crm_drop*')).stderr).toMatch(/"command":"enable".*"target":"crm_drop\*"/);
  await soon(host.names).toEqual(ALL);
  await host.cli('disable', 'crm_drop*');
  expect(await host.names((await host.serve()).url)).toEqual(['crm_get']);
  expect(host.runs).toEqual([]);
});

test('search, scripts and profiles lose the tool, and a meta tool goes only by its exact name', async () => {
  const host = await crmHost({
    search: true,
    code: true,
    profiles: { sales: { search: false, code: false } },
  });
  const call = async (name: string, args: object) =>
    JSON.stringify(await modern(host.url).ask('tools/call', { name, arguments: args }));
  expect(await call('find_tools', { query: 'crm drop' })).toContain('crm_drop');
  await host.disable('*{drop,_tool,_code}*', 'crm_drop');

  expect(await call('find_tools', { query: 'crm drop' })).not.toMatch(/crm_drop|Unknown/);
  expect(await call('call_tool', { name: 'crm_drop', arguments: {} })).toMatch(/isError":true|"error"/);
  expect(await call('run_code', { code: 'await tools.crm_drop({})' })).toContain('"isError":true');
  expect(await host.names(`${host.url}/sales`)).toEqual(['crm_get']);
  await host.disable('call_tool');
  expect(await host.names()).not.toContain('call_tool');
  expect(await call('call_tool', { name: 'crm_get', arguments: {} })).toContain('Unknown tool');
  expect(host.runs).toEqual([]);
});

test('a held task, a call that waits for an answer and one that waits in a hook do not run', async () => {
  const [held, waiting] = [holder(), Object.assign(vi.fn(), { go: () => {} })];
  const slow = guard('beforeRun', ({ args }) => {
    if (args.text !== 'slow') return undefined;
    waiting();
    return new Promise<void>((resolve) => Object.assign(waiting, { go: resolve }));
  });
  const policies = [{ name: 'sure', tools: ['crm_drop_all'], action: 'confirm' }];
  const host = await crmHost({ plugins: [held.plugin, slow], policies } as ConfigInput, { task: 'optional' });
  const client = new TaskClient(host.url);
  const task = await client.start('crm_drop', { text: 'wait' });
  await client.until(task, WAITING);
  const { requestState } = (await client.call('crm_drop_all')).result;
  const inHook = modern(host.url).ask('tools/call', { name: 'crm_drop', arguments: { text: 'slow' } });
  await expect.poll(() => waiting).toHaveBeenCalled();

  await host.cli('disable', 'crm_drop*');
  await soon(host.names).toEqual(['crm_get']);
  held.isOpen = true;
  waiting.go();

  expect(JSON.stringify(await client.until(task, { status: 'failed' }))).toContain('no longer served');
  const answered = await client.call(
    'crm_drop_all',
    {},
    { requestState, inputResponses: { confirm_destructive: YES } },
  );
  expect(answered.error.message).toContain('Unknown tool');
  expect(JSON.stringify(await inHook)).toContain('crm_drop was not run: it is no longer served.');
  expect(host.runs).toEqual([]);
});

test('a tool stays disabled while the store is damaged, through a restart too', async () => {
  const host = await crmHost({ log: { level: 'error' } });
  await host.disable('crm_drop');
  const log = capturedLog();
  for (const suffix of ['-wal', '-shm', '']) rmSync(host.store + suffix, { force: true });
  writeFileSync(host.store, 'not a database'.repeat(100));

  await soon(() => log.matching(/the store cannot be read/).length).toBe(1);
  expect(await host.names()).toEqual(['crm_get', 'crm_drop_all']);
  expect(await host.names((await host.serve()).url)).toEqual(['crm_get', 'crm_drop_all']);
});

test('a glob also fits the name that a tool had, and spares prompts', async () => {
  const { cli, serve } = operator({ auth: undefined });
  await cli('disable', 'old_*');
  const prompts = [definePrompt({ name: 'old_note', description: 'Writes a note.', run: () => 'Hello' })];
  const use = definePlugin({ name: 'crm', tools: [tool('old_drop'), tool('keep')], prompts });
  const host = await serve({
    plugins: [{ use, preset: 'essential', overrides: { old_drop: { name: 'drop' } } }],
  });
  const client = await connectSecond(host.url);
  expect(await namesOf({ client })).toEqual(['keep']);
  expect((await client.listPrompts()).prompts).toHaveLength(1);
});

test('enable lifts all that it includes, and fails for what a wider glob still covers', async () => {
  const { cli, store } = operator({ auth: undefined });
  const left = async () =>
    JSON.parse((await cli('disabled', '--json')).stdout).map(({ glob }: { glob: string }) => glob);
  expect((await cli('enable', 'a')).status).toBe(0);
  expect(existsSync(store)).toBe(false);
  for (const glob of ['a_*', 'a_b*', 'a_x', 'b_x']) await cli('disable', glob);

  for (const narrower of ['a_x', 'a_y', 'a_c*'])
    expect(await cli('enable', narrower)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`"${narrower}" stays disabled by "a_*"`),
    });
  expect(await left()).toEqual(['a_*', 'a_b*', 'a_x', 'b_x']);
  expect((await cli('enable', 'a_*')).status).toBe(0);
  expect(await left()).toEqual(['b_x']);
});

test.each([
  [{}, 'x', 'Set `history: true`, or `store`'],
  [{ history: true, store: ':memory:' }, 'x', "':memory:'"],
  [{ store: 'state.db' }, '', "Give a tool's name, or a glob"],
  [{ store: 'state.db' }, 'x'.repeat(501), "Give a tool's name, or a glob"],
])('under %j, disable refuses and stores nothing', async (config, glob, message) => {
  const folder = project({ 'config.json': JSON.stringify({ plugins: [], ...config }) });
  const result = await runInProcess(['disable', glob, '--config', join(folder, 'config.json')]);
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(existsSync(/^Store: (.*)/m.exec(result.stderr)?.[1] ?? '.')).toBe(false);
});

test('a config that has not asked for it sees nothing of the plugin', async () => {
  const { cli, serve, store } = operator(FLOWFORGE);
  const log = capturedLog();
  const host = await serve({ plugins: [], log: { level: 'debug' } });
  vi.advanceTimersByTime(3000);
  const ready = await (await fetch(new URL('/ready', host.url))).text();
  expect(JSON.stringify([log.lines, ready])).not.toMatch(/disable|using the store/);
  expect(JSON.stringify(await cli('list'))).not.toMatch(/disable|using the store/);
  expect(existsSync(store)).toBe(false);
});

test('a store of format 1 opens', async () => {
  const host = await crmHost();
  copyFileSync(join(ROOT, 'test/fixtures/disabled-1.db'), host.store);
  await soon(host.names).toEqual(['crm_drop']);
  expect(textOf((await modern(host.url).ask('tools/call', { name: 'crm_drop' })).result)).toBe('1');
});
