// What a held task does over seconds. The suites for each store are in tasks.cluster.ts and tasks-sql.cluster.ts.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { definePlugin, ToolError, z } from 'flowforge-mcp';
import { expect, it, vi } from 'vitest';
import { bearer } from '../support/auth/guard.js';
import { startHttp, startReloadable } from '../support/clients.js';
import { guard } from '../support/hooks.js';
import { project } from '../support/process.js';
import { tool } from '../support/test-host.js';
import { PATIENTLY, TaskClient } from '../tasks/client.js';
import { holder, WAITING } from '../tasks/hold-suite.js';
import { taskHost } from '../tasks/task-host.js';

const WAIT = { text: 'wait' };

it('a mounted server hears nothing of a task until it is let go', async () => {
  const [upstream, gate] = [await taskHost(), holder()];
  const up = { url: upstream.url, required: true, overrides: { echo: { task: 'optional' } } } as const;
  const client = new TaskClient((await startHttp({ plugins: [gate.plugin], mcpServers: { up } })).url);
  const id = await client.start('up_echo', WAIT);
  await client.until(id, WAITING);
  expect(upstream.lines).toEqual([]);
  gate.isOpen = true;
  expect(await client.textOf(id)).toBe('wait');
});

it('only `until` runs meanwhile; a reload, a block and a revoked key are followed', async () => {
  const keys = ['kept', 'gone', 'blocked'].map((name) => ({
    name,
    secret: `the-secret-of-${name}`,
    scopes: [],
  }));
  const state = { isBlocking: false };
  const admit = guard('admit', ({ callerId }) => {
    if (state.isBlocking && callerId === 'blocked') throw new ToolError('Blocked.');
  });
  const until = vi.fn(() => Promise.reject(new Error('The store is away.')));
  const gate = holder({ ms: 600_000, until });
  const echo = tool('echo', { task: 'optional', input: z.object({ text: z.string().describe('Any.') }) });
  const plugins = [definePlugin({ name: 'shop', tools: [echo] }), admit];
  const outcomes: Record<string, string> = {};
  const host = await startReloadable({
    auth: { type: 'api-key', keys },
    plugins: [...plugins, gate.plugin],
    audit: { to: ({ caller, outcome }) => Object.assign(outcomes, { [caller]: outcome }) },
  });
  for (const { secret } of keys) {
    const client = new TaskClient(host.url, bearer(secret));
    await client.until(await client.start('echo', WAIT), WAITING);
  }
  state.isBlocking = true;
  await vi.waitUntil(() => until.mock.calls.length >= 2 && outcomes.blocked === 'forbidden', PATIENTLY);
  expect(gate.runs).toBe(3);

  await host.reload({ plugins, auth: { type: 'api-key', keys: keys.slice(0, 1) } });
  await expect
    .poll(() => outcomes, PATIENTLY)
    .toEqual({ kept: 'ok', gone: 'forbidden', blocked: 'forbidden' });
});

it('500 held tasks run no hook while they wait, and all go on', async () => {
  const gate = holder({ ms: 600_000, until: (): boolean => gate.isOpen });
  const host = await taskHost({ store: join(project(), 'store.db'), plugins: [gate.plugin] });
  const client = new TaskClient(host.url);
  for (let count = 0; count < 500; count++) await client.start('echo', WAIT);
  await vi.waitUntil(() => gate.runs === 500, PATIENTLY);
  await sleep(2500);
  expect(gate.runs).toBe(500);
  gate.isOpen = true;
  await expect.poll(() => host.lines.filter(({ outcome }) => outcome === 'ok').length, PATIENTLY).toBe(500);
  expect(gate.runs).toBe(1000);
});
