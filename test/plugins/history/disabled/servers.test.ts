// `disable` and `enable` for a whole server or plugin.
import { readFileSync } from 'node:fs';
import { definePlugin, definePrompt, Hook } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { modern } from '../../../support/clients.js';
import { guard } from '../../../support/hooks.js';
import { writeFiles } from '../../../support/process.js';
import { tool } from '../../../support/test-host.js';
import { TaskClient } from '../../../tasks/client.js';
import { operator, soon } from '../../sign-in/operator/support.js';

const listed = async (url: string, kind = 'tools') =>
  (await modern(url).ask(`${kind}/list`)).result[kind].map(({ name }: { name: string }) => name);

/** A plugin whose one tool runs until `finish`. */
function busyPlugin(name: string) {
  const events: string[] = [];
  const state = { events, finish() {} };
  class Connection {
    init = () => events.push('init');
    dispose = () => events.push('dispose');
  }
  const run = () =>
    new Promise((resolve) => {
      events.push('run');
      state.finish = () => resolve('done');
    });
  const description = 'Write a short summary of the customers that were added this week.';
  const use = definePlugin({
    name,
    // A reload keeps a plugin that has a source running.
    sources: [Connection],
    tools: [tool(`${name}_get`, { run, task: 'optional' })],
    prompts: [definePrompt({ name: `${name}_summary`, description, run: () => 'Sum up.' })],
  });
  return Object.assign(state, { entry: { use, preset: 'essential' as const } });
}

test('a plugin loses its prompts too, and is stopped only once its running call has ended', async () => {
  const crm = busyPlugin('crm');
  const { cli, serve } = operator({ auth: undefined });
  const { url } = await serve({ plugins: [crm.entry] });
  const running = modern(url).ask('tools/call', { name: 'crm_get' });
  await soon(() => crm.events).toEqual(['init', 'run']);

  expect((await cli('disable', 'crm', '--server')).stderr).toContain('this config has no such server');
  await soon(() => listed(url, 'prompts')).toEqual([]);
  await cli('enable', 'crm');
  await soon(() => listed(url, 'prompts')).toEqual(['crm_summary']);
  await cli('disable', 'crm', '--server');
  await soon(() => listed(url)).toEqual([]);
  expect(crm.events).toEqual(['init', 'run']);

  crm.finish();
  expect((await running).result.content).toEqual([{ type: 'text', text: 'done' }]);
  await soon(() => crm.events).toEqual(['init', 'run', 'dispose']);
  await cli('enable', 'crm');
  await soon(() => listed(url)).toEqual(['crm_get']);
  expect(crm.events).toEqual(['init', 'run', 'dispose', 'init']);
});

test("across a reload, a plugin waits for its own task and no other's call, and starts again", async () => {
  const [crm, shop, idle] = [busyPlugin('crm'), busyPlugin('shop'), busyPlugin('idle')];
  const { cli, serve } = operator({ auth: undefined });
  const { url, reload } = await serve({ plugins: [crm.entry, shop.entry, idle.entry] });
  const client = new TaskClient(url);
  const task = await client.start('crm_get');
  const running = modern(url).ask('tools/call', { name: 'shop_get' });
  await soon(() => [...crm.events, ...shop.events]).toHaveLength(4);
  await reload({});

  for (const name of ['crm', 'idle']) await cli('disable', name, '--server');
  await soon(() => idle.events).toEqual(['init', 'dispose']);
  expect(crm.events).toEqual(['init', 'run']);
  crm.finish();
  await client.until(task, { status: 'completed' });
  await soon(() => crm.events).toEqual(['init', 'run', 'dispose']);
  await cli('enable', 'idle');
  await soon(() => idle.events).toEqual(['init', 'dispose', 'init']);
  shop.finish();
  await running;
  await cli('enable', 'crm');
  await soon(() => listed(url)).toEqual(['crm_get', 'shop_get', 'idle_get']);
  expect([crm.events.at(-1), idle.events.at(-1)]).toEqual(['init', 'init']);
});

test('a disabled plugin does not start when the one that had its name fails', async () => {
  const crm = busyPlugin('crm');
  class Broken {
    init = () => Promise.reject(new Error('no'));
  }
  const use = definePlugin({ name: 'first', providers: [Broken], tools: [tool('crm_get')] });
  const { cli, serve } = operator({ auth: undefined });
  await cli('disable', 'crm', '--server');
  const plugins = [{ use, preset: 'essential' as const, required: false }, crm.entry];
  expect(await listed((await serve({ plugins, onInvalidPlugin: 'skip' })).url)).toEqual([]);
  expect(crm.events).toEqual([]);
});

test('a hook that throws withholds the plugin, and no hook is asked about a guard', async () => {
  const asked: string[] = [];
  @Hook('withholdPlugin')
  class Broken {
    run(name: string): undefined {
      asked.push(name);
      throw new Error('no');
    }
  }
  const crm = { use: definePlugin({ name: 'crm', tools: [tool('crm_get')] }), preset: 'essential' as const };
  const plugins = [crm, guard('beforeCall', () => {}), definePlugin({ name: 'broken', hooks: [Broken] })];
  const { url } = await operator({ auth: undefined }).serve({ plugins });

  expect(await listed(url)).toEqual([]);
  expect(new Set(asked)).toEqual(new Set(['crm']));
});

test.each([
  ['the config', { mcpServers: { up: { command: 'none', disabled: true } } }],
  ['a mounted file', { mount: ['client.json'] }],
])('disable and enable know a server that %s switches off', async (_, keys) => {
  const { cli, file, folder } = operator({ auth: undefined, ...keys });
  writeFiles(folder, { 'client.json': '{"mcpServers": {"up": {"command": "none", "enabled": false}}}' });

  expect((await cli('disable', 'up')).stderr).toMatch(/Disabled all of "up".*switched off already/s);
  expect(await cli('enable', 'up')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('Set "disabled: false"'),
  });
  expect(JSON.parse(readFileSync(file, 'utf8')).mcpServers.up.disabled).toBe(false);
  expect((await cli('enable', 'up')).stderr).toContain('"up" was not disabled.');
});

test('disable takes a server that only a running host has', async () => {
  const { cli, serve } = operator({ auth: undefined, mcpServers: { other: { command: 'none' } } });
  const { url } = await serve({ plugins: [busyPlugin('crm').entry], mcpServers: {} });
  const disabling = cli('disable', 'crm');
  await soon(() => listed(url)).toEqual([]);
  expect((await disabling).stderr).toContain('Disabled all of "crm".');
  expect(JSON.parse((await cli('disabled', '--json')).stdout)).toMatchObject([{ glob: 'crm', server: true }]);
});
