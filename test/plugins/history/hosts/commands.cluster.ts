import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { createPostgres } from '../../../examples/postgres.js';
import { KEY } from '../../../store/open.js';
import { Cli, project, run, serveHttp, writeFiles } from '../../../support/process.js';
import { eventually } from '../../mount/gateway.js';

const BASE = { plugins: [], history: true, store: './hosts.db', http: { metrics: true } };

function setUp(config: object = BASE) {
  const folder = project();
  const options = { cwd: folder, env: { XDG_DATA_HOME: join(folder, 'data') } };
  const write = (content: object | string, file = 'a.json') =>
    writeFiles(folder, { [file]: typeof content === 'string' ? content : JSON.stringify(content) });
  write(config);
  const command = (...args: string[]) => run([...args, '--config', 'a.json'], options);
  const hosts = async () => JSON.parse((await command('status', '--json')).stdout).hosts;
  const http = (file = 'a.json', ...more: string[]) => serveHttp(['--config', file, ...more], options);
  const stdio = async () => {
    const cli = new Cli(['serve', '--config', 'a.json'], options);
    await cli.logged(/serving on stdio/);
    return cli;
  };
  const appeared = (count: number) => eventually(async () => expect(await hosts()).toHaveLength(count));
  return { folder, write, command, hosts, http, stdio, appeared };
}

it("reload gives each host's own result, however the config is broken", async () => {
  const { write, command, hosts, http, stdio, appeared } = setUp();
  write(BASE, 'b.json');
  const [web, local, other] = await Promise.all([
    http('a.json', '--log-level', 'debug'),
    stdio(),
    http('b.json'),
  ]);
  await appeared(3);

  write({ ...BASE, limits: { callsPerMinute: 5 }, log: { level: 'error' } });
  for (const { status, stdout, stderr } of await Promise.all([command('reload'), command('reload')])) {
    expect([status, stdout.match(/: reloaded/g)?.length]).toEqual([0, 2]);
    expect(stdout).toContain(`${web.url}): reloaded\n  A change to limits.callsPerMinute needs a restart.`);
    expect(stdout).toContain('stdio): reloaded\n  A change to log, limits.callsPerMinute needs a restart.');
    expect(stderr).toContain('other config files on this store: 1');
  }
  expect(other.stderr).not.toContain('reloaded');

  for (const [broken, cause] of [
    [{ ...BASE, histroy: true, name: `\${NOT_SET_ANYWHERE}` }, 'NOT_SET_ANYWHERE is not set'],
    [JSON.stringify(BASE).slice(0, -1), 'cannot be parsed'],
  ] as const) {
    write(broken);
    const { status, stdout } = await command('reload');
    expect([status, stdout.split(cause).length - 1]).toEqual([1, 2]);
  }
  const metrics = await (await fetch(new URL('/metrics', web.url))).text();
  expect(metrics).toMatch(/reload_failures_total 2\n[\s\S]*last_reload_successful 0\n/);
  expect((await command('status')).stdout).toMatch(/Last reload: failed at .*\n.*\n.*cannot be parsed/);

  write({ plugins: [], store: BASE.store });
  web.child.kill('SIGSTOP');
  const [stale, reloading] = await Promise.all([
    command('status'),
    command('reload', '--json', '--timeout', '3'),
  ]);
  expect(stale.stderr).toContain(`${web.url}) did not answer, and is shown as it was at`);
  const late = JSON.parse(reloading.stdout).hosts;
  expect(late.find(({ url }: { url?: string }) => url)).toMatchObject({
    ok: false,
    error: 'It did not answer within 3 s. The request was withdrawn.',
  });
  web.child.kill('SIGKILL');
  local.child.stdin.end();
  await Promise.all([web.exited, local.exited]);
  expect(await hosts()).toMatchObject([{ pid: other.child.pid, hasSameConfig: false }]);
});

it('a failed reload says that it has changed auth, and is audited', async () => {
  const keyed = (...names: string[]) => ({
    ...BASE,
    plugins: ['./ops.ts'],
    audit: { to: 'audit.jsonl' },
    auth: {
      type: 'api-key',
      keys: names.map((name) => ({ name, secret: `the-secret-of-the-key-${name}`, scopes: ['*'] })),
    },
  });
  const { folder, write, command, http } = setUp(keyed('lead', 'leaver'));
  write(
    `import { definePlugin, Hook } from 'flowforge-mcp';
    @Hook('beforeCall') class Note { run() {} }
    export default definePlugin({ name: 'ops', hooks: [Note] });`,
    'ops.ts',
  );
  await http();
  const reload = async (config: object) => {
    write(config);
    return JSON.parse((await command('reload', '--json')).stdout).hosts[0];
  };
  expect(await reload({ ...keyed('lead', 'leaver'), typo: 1 })).not.toHaveProperty('authChanged');
  expect(await reload({ ...keyed('lead'), typo: 1 })).toMatchObject({ ok: false, authChanged: true });
  write(keyed('lead'), 'next.json');
  const [status, elsewhere] = await Promise.all([
    command('status'),
    run(['reload', '--config', 'next.json'], { cwd: folder }),
  ]);
  expect(status.stdout).toMatch(/The change to auth is in force[\s\S]*ops +plugin +up/);
  expect(elsewhere.stderr).toMatch(/pid \d+ .*a\.json\n/);
  expect(elsewhere.stderr).not.toContain('history: true');
  expect(await reload(keyed('lead'))).not.toHaveProperty('authChanged');
  const lines = readFileSync(join(folder, 'audit.jsonl'), 'utf8').trim().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { command: 'reload', outcome: 'error', failed: 1 },
    { command: 'reload', outcome: 'error', failed: 1, authChanged: true },
    { command: 'reload', outcome: 'ok', failed: 0 },
  ]);
});

it('a stdio host answers the reload that turns its history off', async () => {
  const { write, command, stdio } = setUp({ plugins: [], history: true });
  await stdio();
  write({ plugins: [] });
  expect(await command('reload')).toMatchObject({ status: 0, stdout: expect.stringContaining('reloaded') });
  expect(await command('reload')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('`history: true`'),
  });
});

it('status never creates the store, and keeps a hostile name inert', async () => {
  const name = 'evil\x1b[2J\u202e\nhost';
  const { folder, command, http } = setUp({ plugins: [], name, history: true });
  expect(await command('status')).toMatchObject({ status: 0, stdout: '' });
  expect(readdirSync(folder)).toEqual(['a.json']);
  const host = await http();
  host.child.kill('SIGHUP');
  await host.logged(/reloaded/);
  const { stdout } = await command('status');
  expect(stdout).toContain(String.raw`evil\u001b[2J\u202e\nhost (pid`);
  expect(stdout).toContain('Last reload: succeeded');
  expect(existsSync(join(folder, 'data'))).toBe(true);
});

it('reaches a host through PostgreSQL', async () => {
  const server = await createPostgres('select 1');
  onTestFinished(() => server.remove());
  await server.start();
  const { command, http, appeared } = setUp({ ...BASE, store: server.url, storeKey: KEY });
  await http();
  await appeared(1);
  expect(await command('reload')).toMatchObject({ status: 0, stdout: expect.stringContaining('reloaded') });
});
