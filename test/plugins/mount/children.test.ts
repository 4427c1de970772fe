import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTestHost } from 'flowforge-mcp/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connectFirst, connectSecond, serveArgs, textOf } from '../../support/clients.js';
import { BIN, project, run, serveHttp } from '../../support/process.js';
import { child, eventually, mount } from './gateway.js';

/** A zombie counts as gone: reaping an orphan is up to the machine's init. */
function isRunning(pid: number): boolean {
  const { stdout, error } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' });
  if (error) throw error;
  return /^\s*[^Z\s]/.test(stdout);
}

const allGone = (pids: number[]) =>
  vi.waitFor(() => expect(pids.some(isRunning), `one of ${pids} is running`).toBe(false), {
    timeout: 30_000,
    interval: 100,
  });

test('one child serves every call, with a small environment (pitfalls 26, 29)', async () => {
  vi.stubEnv('HOST_SECRET', 'for the host alone');
  onTestFinished(() => void vi.unstubAllEnvs());
  const cwd = project({ '.env': '\uFEFFFROM_FILE="a b"\r\nBOTH=file\r\n' });
  const gateway = await mount({ up: { ...child({ BOTH: 'entry' }), cwd, envFile: join(cwd, '.env') } });
  const first = await gateway.json('up_about');

  expect(first).toMatchObject({ cwd, env: { FROM_FILE: 'a b', BOTH: 'entry', PATH: process.env.PATH } });
  expect(first.env).not.toHaveProperty('HOST_SECRET');
  expect(await gateway.json('up_about')).toMatchObject({ pid: first.pid, count: 2 });
});

test('a flood on stderr blocks nothing, and too long a line fails only its call (pitfalls 27, 28)', async () => {
  const gateway = await mount({ up: child() });

  expect(await gateway.json('up_noisy')).toBe('said');
  for (const idLast of [false, true])
    expect(textOf(await gateway.call('up_big', { bytes: 33 * 2 ** 20, idLast }))).toMatch(
      /"up".*more than \d+ bytes/,
    );
  expect(await gateway.json('up_big', { bytes: 1_000_000 })).toHaveLength(1_000_000);
});

test('nonsense from a server is dropped', async () => {
  const client = await connectFirst((await mount({ up: child() })).url);

  expect(textOf(await client.callTool({ name: 'up_babble' }))).toBe('"survived"');
});

test.each(['exit', 'ignore'])('a server that meets a 2026 request with %s is served', async (PROBE) => {
  expect(await (await mount({ up: child({ PROBE }) })).names()).toContain('up_about');
});

test('a crash fails its call once, ends the grandchildren, and is followed by a restart (pitfalls 17, 25)', async () => {
  const STARTS = join(project(), 'starts');
  const gateway = await mount({ up: child({ STARTS }) });
  const pids = await gateway.json('up_breed');

  expect(textOf(await gateway.call('up_crash'))).toMatch(/"up".*exited with status 7.*may have run/);
  await allGone(pids);
  await eventually(async () => expect(await gateway.json('up_about')).toMatchObject({ count: 1 }));
  expect(readFileSync(STARTS, 'utf8').trim().split('\n')).toHaveLength(2);
});

test('a child that keeps crashing is retried ever more slowly, with its stderr logged (pitfalls 23, 27)', async () => {
  const NEEDS = join(project(), 'database');
  const gateway = await mount({ up: child({ NEEDS, API_TOKEN: 'hunter2' }) }, { log: { level: 'debug' } });
  const delays = () => [...gateway.log().matchAll(/"retryMs":(\d+)/g)].map(([, ms]) => Number(ms));
  await eventually(() => expect(delays().slice(0, 2)).toEqual([500, 1000]));

  expect(gateway.log()).toContain('cannot open the database with [redacted]');
  writeFileSync(NEEDS, '');
  await eventually(async () => expect(await gateway.names()).toContain('up_about'));
});

test('closing the host ends a child and a grandchild that ignore SIGTERM (pitfall 25)', async () => {
  const host = await createTestHost({ mcpServers: { up: { ...child({ STUBBORN: '1' }), required: true } } });
  const pids = JSON.parse((await host.call('up_breed')).text);
  await host.close();

  await allGone(pids);
});

test('they end even if the host is killed (pitfall 25)', async () => {
  const cwd = project({
    '.mcp.json': JSON.stringify({ mcpServers: { up: { ...child({ STUBBORN: '1' }), required: true } } }),
  });
  const host = await serveHttp(['--mount', '.mcp.json'], { cwd });
  const pids = JSON.parse(textOf(await (await connectSecond(host.url)).callTool({ name: 'up_breed' })));
  expect(pids.filter(isRunning)).toEqual(pids);
  host.child.kill('SIGKILL');

  await allGone(pids);
});

test('on stdio, the first list has a server that is slow to start, and it ends when the client leaves', async () => {
  const limits = { loadMs: 50_000, joinMs: 50_000 };
  const mcpServers = { up: child({ PROBE: 'ignore', STUBBORN: '1' }) };
  const client = await connectFirst(serveArgs({ plugins: [], mcpServers, limits }));
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('up_breed');
  const pids = JSON.parse(textOf(await client.callTool({ name: 'up_breed' })));
  await client.close();

  await allGone(pids);
});

test('list shows why each server is down, and a host that would mount itself is skipped (pitfall 37)', async () => {
  const mcpServers = {
    fine: child(),
    broken: child({ NEEDS: '/nowhere', API_TOKEN: 'hunter2' }),
    absent: { command: 'flowforge-no-such-program' },
    spaced: { command: 'node server.js' },
    wide: { ...child(), envFile: 'wide.env' },
    unset: { ...child(), args: [`\${NOT_SET_ANYWHERE}`] },
    disguised: { command: process.execPath, args: ['wrapper.mjs'] },
  };
  const cwd = project({
    '.mcp.json': JSON.stringify({ mcpServers }),
    'wide.env': Buffer.from('\uFEFFKEY=hunter2', 'utf16le'),
    'wrapper.mjs': `process.argv.push('serve', '--mount', '.mcp.json'); await import(${JSON.stringify(BIN)});`,
    'flowforge.config.json': JSON.stringify({ limits: { loadMs: 50_000, joinMs: 50_000 } }),
  });
  const { stdout, stderr } = await run(['list', '--mount', '.mcp.json'], { cwd });

  for (const part of [
    'fine_about',
    'status 3',
    'with [redacted]',
    'ENOENT',
    'NOT_SET_ANYWHERE',
    'this host itself',
  ])
    expect(stdout).toContain(part);
  expect(stdout).toMatch(/put its arguments in "args".*wide\.env.*not UTF-8/s);
  expect(stderr).toMatch(/unset is down.*NOT_SET_ANYWHERE/);
  expect(stdout + stderr).not.toMatch(/hunter2|disguised_/);
});

test("a reload restarts only the servers whose entries changed, and stops one that its client's file now confines", async () => {
  const file = (edited: string, restriction = {}) =>
    JSON.stringify({
      servers: { same: child(), edited: child({ EDITED: edited }), confined: { ...child(), ...restriction } },
    });
  const cwd = project({
    'mcp.json': file('no'),
    'flowforge.config.json': JSON.stringify({
      mount: ['mcp.json'],
      limits: { loadMs: 50_000, joinMs: 50_000 },
    }),
  });
  const host = await serveHttp(['--watch'], { cwd });
  const client = await connectSecond(host.url);
  const about = async (name: string) => JSON.parse(textOf(await client.callTool({ name: `${name}_about` })));
  const [same, edited, confined] = await Promise.all(['same', 'edited', 'confined'].map(about));
  writeFileSync(join(cwd, 'mcp.json'), file('yes'));

  await eventually(async () => expect((await about('edited')).env.EDITED).toBe('yes'));
  await allGone([edited.pid]);
  expect((await about('confined')).pid).toBe(confined.pid);
  writeFileSync(join(cwd, 'mcp.json'), file('yes', { sandboxEnabled: true }));

  await allGone([confined.pid]);
  expect((await client.listTools()).tools.map(({ name }) => name).join()).not.toContain('confined');
  expect((await about('same')).pid).toBe(same.pid);
});

test("a misspelt name beside a client's file stops the start", async () => {
  const cwd = project({ 'mcp.json': JSON.stringify({ mcpServers: { files: child() } }) });

  await expect(mount({ flies: { disabled: true } }, { mount: [join(cwd, 'mcp.json')] })).rejects.toThrow(
    'Did you mean "files"?',
  );
});
