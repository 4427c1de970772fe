import { type ConfigInput, definePlugin } from 'flowforge-mcp';
import { expect, it, onTestFinished } from 'vitest';
import { parseConfig } from '../../core/config/parse.js';
import { startHost } from '../../core/host/index.js';
import { connectFirst, connectSecond, textOf } from '../support/clients.js';
import { capturedLog, gate, namesOf, source, tool } from '../support/test-host.js';
import { TaskClient } from '../tasks/client.js';

const configOf = (config: ConfigInput) =>
  parseConfig({
    transport: 'http',
    http: { port: 0 },
    log: { level: 'silent' },
    limits: { joinMs: 0, shutdownMs: 10 },
    ...config,
  });

async function start(config: ConfigInput) {
  const host = await startHost(configOf(config));
  onTestFinished(host.close);
  const { url } = await host.listen();
  const client = await connectFirst(url);
  return { url, client, reload: (next: ConfigInput) => host.reload(configOf(next)) };
}

it('a source keeps running through a new prefix, and is followed afterwards', async () => {
  const reports = source('reports', { tools: [tool('first')] });
  const host = await start({ plugins: [reports.plugin] });
  await host.reload({ plugins: [{ use: reports.plugin, prefix: 'r' }] });
  reports.publish({ tools: [tool('second')] });
  expect([await namesOf(host), reports.starts()]).toEqual([['r_second'], 1]);
});

it('a reload that fails leaves a source running', async () => {
  const reports = source('reports');
  const host = await start({ plugins: [reports.plugin] });
  const providers = [{ token: 'db', useFactory: () => Promise.reject(new Error('down')) }];
  const broken = source('broken', {}, { providers }).plugin;
  await expect(host.reload({ plugins: [reports.plugin, broken] })).rejects.toThrow('down');
  reports.publish({ tools: [tool('later')] });
  expect(await namesOf(host)).toEqual(['later']);
});

it('a slow source that was being served is waited for, although it is not required', async () => {
  const slow = (init?: () => unknown) => {
    const providers = [{ token: 'db', useValue: { init } }];
    return {
      plugins: [{ use: source('slow', { tools: [tool('report')] }, { providers }).plugin, required: false }],
    };
  };
  const host = await start(slow());
  // It starts only after several requests have been answered, which is long past limits.joinMs.
  await host.reload(
    slow(async () => {
      for (let count = 0; count < 10; count++) await host.client.ping();
    }),
  );
  expect(await namesOf(host)).toEqual(['report']);
});

it('a task that is running keeps its services through a reload, and its result', async () => {
  const [begun, finished, disposed] = [gate(), gate(), gate()];
  let isOpen = true;
  const dispose = () => {
    isOpen = false;
    disposed.open();
  };
  const run = async () => {
    begun.open();
    await finished.opened;
    return `open: ${isOpen}`;
  };
  const tools = [tool('long', { task: 'optional', run })];
  const providers = [{ token: 'db', useFactory: () => ({ dispose }) }];
  const host = await start({ plugins: [definePlugin({ name: 'jobs', tools, providers })] });
  const client = new TaskClient(host.url);
  const id = await client.start('long');
  await begun.opened;
  await host.reload({ plugins: [] });
  await client.until(id, { status: 'working' });
  finished.open();
  expect(await client.textOf(id)).toBe('open: true');
  await disposed.opened;
});

const keyWith = (...scopes: string[]) => ({
  auth: { type: 'api-key', keys: [{ name: 'app', secret: 'a-long-enough-secret', scopes }] },
});

it.each([
  ['search', { search: true }],
  ['unscoped', { unscoped: 'deny' }],
  ["a key's scopes", keyWith('read', 'write')],
])('clients hear of a change to %s', async (_, change) => {
  const config = { plugins: [[tool('open'), tool('scoped', { scopes: ['write'] })]], ...keyWith('read') };
  const quiet = { rules: { 'similar-tools': 'off' } };
  const host = await startHost(configOf({ ...config, ...quiet }));
  onTestFinished(host.close);
  const client = await connectSecond((await host.listen()).url, {}, { 'X-API-Key': 'a-long-enough-secret' });
  const before = await namesOf({ client });
  const heard = gate();
  client.setNotificationHandler('notifications/tools/list_changed', heard.open);
  await client.listen({ toolsListChanged: true });
  await host.reload(configOf({ ...config, ...quiet, ...change }));
  await heard.opened;
  expect(await namesOf({ client })).not.toEqual(before);
});

it('startup advises search when several sources together have over 100 tools', async () => {
  const tools = Array.from({ length: 51 }, (_, index) => tool(`get_${index}`));
  const plugins = ['one', 'two'].map((name) => source(name, { tools }, { foreign: true }).plugin);
  const log = capturedLog();
  await start({ plugins, log: { level: 'warn' } });
  await start({ plugins, log: { level: 'warn' }, search: { pinned: ['get_1'] } });
  expect(log.matching(/crowd|no tool matches/).map(({ msg }) => msg)).toEqual([
    expect.stringMatching(/^102 tools in all.*--search/),
    'no tool matches "get_1"',
  ]);
});

it('a mounted server keeps serving through a typo in its entry, and keeps its connection without one', async () => {
  const upstream = await start({ plugins: [[tool('report')]] });
  const log = capturedLog();
  const at = (url: string) => ({ plugins: [], log: { level: 'info' }, mcpServers: { m: { url } } });
  const host = await start(at(upstream.url));
  await expect.poll(() => namesOf(host), { timeout: 20_000 }).toEqual(['m_report']);
  await expect(host.reload(at(`${upstream.url}x`))).rejects.toThrow('down with its new entry');
  await host.reload(at(upstream.url));
  expect(textOf(await host.client.callTool({ name: 'm_report' }))).toBe('report');
  expect(log.matching(/^m is connected/)).toHaveLength(1);
});

it('closing does not wait for a call that is stuck in a retired generation', async () => {
  const [begun, disposed] = [gate(), gate()];
  const run = (_, ctx) => {
    begun.open();
    return ctx.call.id && new Promise(() => {});
  };
  const providers = [{ token: 'db', useFactory: () => ({ dispose: disposed.open }) }];
  const plugins = [definePlugin({ name: 'stuck', tools: [tool('stuck', { run })], providers })];
  const host = await startHost(configOf({ plugins }));
  const client = await connectSecond((await host.listen()).url);
  client.callTool({ name: 'stuck' }).catch(() => {});
  await begun.opened;
  await host.reload(configOf({ plugins: [] }));
  await host.close();
  await disposed.opened;
});
