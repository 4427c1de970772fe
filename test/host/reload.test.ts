import { type ConfigInput, definePlugin } from 'flowforge-mcp';
import { expect, it, onTestFinished } from 'vitest';
import { parseConfig } from '../../core/config/parse.js';
import { startHost } from '../../core/host/index.js';
import { connectFirst } from '../support/clients.js';
import { gate, namesOf, source, tool } from '../support/test-host.js';
import { TaskClient } from '../tasks/client.js';

const configOf = (config: ConfigInput) =>
  parseConfig({
    transport: 'http',
    http: { port: 0 },
    log: { level: 'silent' },
    limits: { joinMs: 0, shutdownMs: 200 },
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
