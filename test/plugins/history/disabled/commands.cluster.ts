// `disable` and `enable` in the cases that start processes or run many commands.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { modern, startReloadable } from '../../../support/clients.js';
import { project } from '../../../support/process.js';
import { child } from '../../mount/gateway.js';
import { operator, soon } from '../../sign-in/operator/support.js';

const listed = async (url: string) =>
  (await modern(url).ask('tools/list')).result.tools.map(({ name }: { name: string }) => name);

const pidsIn = (file: string) =>
  existsSync(file) ? (readFileSync(file, 'utf8').match(/\d+/g) ?? []).map(Number) : [];

function isRunning(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test('a disabled server is stopped, is not started by a reload, a restart or list, and comes back', async () => {
  const starts = join(project(), 'starts');
  const pids = () => pidsIn(starts);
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
  expect((await cli('list')).stdout).toMatch(/up \(disabled.*\n {2}\S+ disabled "up"/);
  expect((await cli('call', 'up_about')).stderr).toMatch(/"up", which is disabled/);
  expect(JSON.parse((await cli('disabled', '--json')).stdout)).toMatchObject([{ glob: 'up', server: true }]);
  expect((await cli('enable', 'up_about')).stderr).toContain('Run: flowforge-mcp enable "up"');
  expect(pids()).toHaveLength(1);

  expect((await cli('enable', 'up')).status).toBe(0);
  for (const { url } of [host, second]) await soon(() => listed(url)).toEqual(['up_about']);
  expect(pids().filter(isRunning)).toHaveLength(2);
});

test('a slow server that holds up the start or a reload is stopped, and the host goes on', async () => {
  const starts = join(project(), 'starts');
  const running = () => pidsIn(starts).filter(isRunning);
  const slow = { ...child({ STARTS: starts, WAITS: `${starts}-never` }), required: true };
  const { cli, serve } = operator({ auth: undefined });
  const starting = serve({ plugins: [], mcpServers: { first: slow } });
  await soon(running).toHaveLength(1);
  await cli('disable', 'first', '--server');
  await soon(running).toEqual([]);
  const host = await starting;

  const reloading = host.reload({ mcpServers: { second: slow } });
  await soon(running).toHaveLength(1);
  await cli('disable', 'second', '--server');
  await soon(running).toEqual([]);
  await reloading;
  expect((await fetch(new URL('/ready', host.url))).status).toBe(200);
});

test('list and call say that a tool is disabled, and lock and check do not change', async () => {
  const { cli } = operator({ plugins: ['flowforge-mcp/flowforge'], auth: undefined });
  const [{ name }] = JSON.parse((await cli('list', '--json')).stdout).plugins[0].tools;
  await cli('lock');
  const checked = await cli('check');
  expect((await cli('disable', name)).stderr).toContain(`It matches 1 tool: ${name}.`);

  const { plugins } = JSON.parse((await cli('list', '--json')).stdout);
  expect(plugins).toMatchObject([
    { withheld: [{ name, reason: expect.stringContaining('It is disabled') }] },
  ]);
  expect(plugins[0].tools).not.toContainEqual(expect.objectContaining({ name }));
  expect(await cli('call', name)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('It is disabled'),
  });
  expect(await cli('lock', '--check')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Nothing differs'),
  });
  expect(await cli('check')).toEqual(checked);
  expect((await cli('disable', `${name}x`)).stderr).toContain(`matches no tool. Did you mean "${name}"?`);
});
