// `disable` and `enable` for a whole server or plugin.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { definePlugin, definePrompt, Hook } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { modern, startReloadable } from '../../../support/clients.js';
import { guard } from '../../../support/hooks.js';
import { project, writeFiles } from '../../../support/process.js';
import { tool } from '../../../support/test-host.js';
import { child } from '../../mount/gateway.js';
import { operator, soon } from '../../sign-in/operator/support.js';

const listed = async (url: string, kind = 'tools') =>
  (await modern(url).ask(`${kind}/list`)).result[kind].map(({ name }: { name: string }) => name);

function isRunning(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test('a disabled server is stopped, is not started by a reload, a restart or list, and comes back', async () => {
  const starts = join(project(), 'starts');
  const pids = () => (existsSync(starts) ? readFileSync(starts, 'utf8').trim().split('\n').map(Number) : []);
  const mcpServers = { up: { ...child({ STARTS: starts }), required: true, tools: { include: ['about'] } } };
  const { cli, serve, store } = operator({ auth: undefined, mcpServers });
  const host = await serve({ plugins: [] });
  expect(await listed(host.url)).toEqual(['up_about']);

  expect((await cli('disable', 'up')).stderr).toContain('Disabled all of "up".');
  await soon(() => listed(host.url)).toEqual([]);
  await soon(() => pids().filter(isRunning)).toEqual([]);
  await host.reload({});
  const second = await startReloadable({ plugins: [], mcpServers, store });
  expect(await listed(second.url)).toEqual([]);
  expect((await fetch(new URL('/ready', second.url))).status).toBe(200);
  expect((await cli('list')).stdout).toMatch(/up \(disabled.*\n {2}It is disabled: .* disabled "up"/);
  expect((await cli('call', 'up_about')).stderr).toMatch(/"up", which is disabled/);
  expect(JSON.parse((await cli('disabled', '--json')).stdout)).toMatchObject([{ glob: 'up', server: true }]);
  expect(pids()).toHaveLength(1);

  expect((await cli('enable', 'up')).status).toBe(0);
  for (const { url } of [host, second]) await soon(() => listed(url)).toEqual(['up_about']);
  expect(pids().filter(isRunning)).toHaveLength(2);
});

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
    providers: [Connection],
    tools: [tool(`${name}_get`, { run })],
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

test("across a reload, a plugin waits for its own calls and no other's, and starts again", async () => {
  const [crm, shop, idle] = [busyPlugin('crm'), busyPlugin('shop'), busyPlugin('idle')];
  const { cli, serve } = operator({ auth: undefined });
  const { url, reload } = await serve({ plugins: [crm.entry, shop.entry, idle.entry] });
  const running = ['crm_get', 'shop_get'].map((name) => modern(url).ask('tools/call', { name }));
  await soon(() => [...crm.events, ...shop.events]).toHaveLength(4);
  await reload({});

  for (const name of ['crm', 'idle']) await cli('disable', name, '--server');
  await soon(() => idle.events).toEqual(['init', 'dispose']);
  expect(crm.events).toEqual(['init', 'run']);
  crm.finish();
  await soon(() => crm.events).toEqual(['init', 'run', 'dispose']);
  await cli('enable', 'idle');
  await soon(() => idle.events).toEqual(['init', 'dispose', 'init']);
  shop.finish();
  await Promise.all(running);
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
])('enable switches on a server that %s switches off', async (_, keys) => {
  const { cli, file, folder } = operator({ auth: undefined, ...keys });
  writeFiles(folder, { 'client.json': '{"mcpServers": {"up": {"command": "none", "enabled": false}}}' });

  expect(await cli('enable', 'up')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('Set "disabled: false"'),
  });
  expect(JSON.parse(readFileSync(file, 'utf8')).mcpServers.up.disabled).toBe(false);
  expect((await cli('enable', 'up')).stderr).toContain('"up" was not disabled.');
});
