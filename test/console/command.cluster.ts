// The `console` command, beside real hosts.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { freePort, listen } from '../support/auth/sockets.js';
import { initialize, post } from '../support/clients.js';
import { Cli, project, run, serveHttp } from '../support/process.js';
import { LINK, sessionFor, sessionWith } from './links.js';

/** Notes each process that starts it, and has a public route. */
const PLUGIN = `
import { appendFileSync } from 'node:fs';
import { definePlugin, Route, Service } from 'flowforge-mcp';
@Service()
class Starts {
  init() { appendFileSync('starts', process.pid + '\\n'); }
}
@Route({ method: 'GET', path: '/*', public: true })
class Anything {
  run() { return new Response('mine'); }
}
export default definePlugin({ name: 'mine', providers: [Starts], routes: [Anything] });`;

function setUp(config: object) {
  const settings = { plugins: ['./mine.ts'], store: './state.db', ...config };
  const cwd = project({ 'config.json': JSON.stringify(settings), 'mine.ts': PLUGIN });
  const flags = ['--config', join(cwd, 'config.json')];
  const options = { cwd, env: { BROWSER: join(cwd, 'no-browser') } };
  return {
    cwd,
    flags,
    starts: () => readFileSync(join(cwd, 'starts'), 'utf8').trim().split('\n').map(Number),
    start: (...args: string[]) => new Cli([...args, ...flags], options),
    run: (...args: string[]) => run([...args, ...flags], options),
    serveHttp: () => serveHttp(flags, options),
  };
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0) && !/^\S+ \(.*\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

const linkOf = (cli: Cli) => vi.waitUntil(() => LINK.exec(cli.stdout)?.[0], 40_000);

test('a running stdio host opens a port for its console alone, and only when asked', async () => {
  const { cwd, start, run, starts } = setUp({ console: true, http: { allowedHosts: ['*'] } });
  const host = start('serve');
  await host.logged(/run `flowforge-mcp console`[\s\S]*serving on stdio/);
  expect(host.stderr).not.toContain('http://');

  const first = await run('console');
  expect(first.status, first.stderr).toBe(0);
  expect(first.stdout).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/console#token=[\w-]{43}\n$/);
  const { origin, hash } = new URL(first.stdout);
  const session = await sessionFor(first.stdout.trim());
  expect(await (await sessionWith(origin, session)).json()).toMatchObject({ can: { admin: true } });
  expect((await sessionWith(origin, '')).status).toBe(401);
  expect(starts()).toEqual([host.child.pid]);

  expect((await post(`${origin}/mcp`, initialize())).status).toBe(404);
  for (const path of ['/mine', '/health', '/ready', '/metrics', '/sse'])
    expect((await fetch(origin + path)).status, path).toBe(404);
  expect((await fetch(origin)).url).toBe(`${origin}/console`);
  const rebound = await new Promise((done) =>
    get(`${origin}/console`, { headers: { host: 'other.example.com' } }, (one) =>
      done(one.resume().statusCode),
    ),
  );
  expect(rebound).toBe(403);

  const stored = readdirSync(cwd).filter((name) => name.startsWith('state.db'));
  const kept = host.stderr + stored.map((name) => readFileSync(join(cwd, name), 'latin1')).join();
  for (const secret of [hash.slice('#token='.length), session]) expect(kept).not.toContain(secret);

  const taken = await listen(createServer());
  onTestFinished(taken.close);
  const [again, refused] = await Promise.all([run('console'), run('console', '--port', `${taken.port}`)]);
  expect(new URL(again.stdout).origin).toBe(origin);
  expect(again.stdout).not.toBe(first.stdout);
  expect(refused).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('the port is in use'),
  });

  host.child.stdin.end();
  expect(await host.exited).toBe(0);
  expect(host.stdout).toBe('');
});

test('an HTTP host gives its public address, with a fresh link only if it has no auth', async () => {
  const open = setUp({ console: true });
  const auth = {
    type: 'api-key',
    keys: [{ name: 'lead', secret: 'the-secret-of-the-lead-key', scopes: ['*'] }],
  };
  const closed = setUp({ console: true, auth, http: { publicUrl: 'https://mcp.example.com/team' } });
  const [host] = await Promise.all([open.serveHttp(), closed.serveHttp()]);
  const [link, address] = await Promise.all([open.run('console'), closed.run('console')]);

  const session = await sessionFor(link.stdout.trim());
  expect((await sessionWith(new URL(host.url).origin, session)).status).toBe(200);
  expect(address.stdout).toBe('https://mcp.example.com/team/console\n');
});

test.each(['SIGINT', 'SIGKILL'] as const)(
  'with no host it serves the console itself, until %s',
  async (signal) => {
    const { start, starts } = setUp({ history: true });
    const port = await freePort();
    const command = start('console', '--port', `${port}`, '--no-open');
    const session = await sessionFor(await linkOf(command));
    expect((await sessionWith(`http://127.0.0.1:${port}`, session)).status).toBe(200);

    command.child.kill(signal);
    expect(await command.exited).toBe(signal === 'SIGINT' ? 0 : null);
    expect(starts()).toHaveLength(1);
    await vi.waitUntil(() => !starts().some(isRunning), 20_000);
  },
);

test('it names a running host that lacks the console, and its own host logs no chatter', async () => {
  const { cwd, start, run } = setUp({ history: true });
  const host = start('serve');
  await host.logged(/serving on stdio/);
  const command = start('console', '--no-open');
  await sessionFor(await linkOf(command));
  expect(command.stderr).toMatch(new RegExp(`pid ${host.child.pid} .*set \`console: true\``));
  expect(command.stderr).not.toMatch(/plugin loaded|run `flowforge-mcp console`/);
  await command.logged(/"action":"sign-in".*"msg":"audit"/);
  command.child.kill('SIGINT');
  await command.exited;

  const file = join(cwd, 'config.json');
  writeFileSync(file, readFileSync(file, 'utf8').replace('"history"', '"console"'));
  await run('reload');
  expect(await run('console')).toMatchObject({ status: 0, stdout: expect.stringMatching(LINK) });
});

test('on a terminal it opens a browser with a link of its own, unless --no-open', async () => {
  const { cwd, flags, serveHttp } = setUp({ console: true });
  const BROWSER = join(cwd, 'browser');
  writeFileSync(BROWSER, '#!/bin/sh\necho "$1" >> opened', { mode: 0o755 });
  const terminal = { BROWSER, NODE_OPTIONS: '--import=data:text/javascript,process.stdout.isTTY=true' };
  await serveHttp();
  await Promise.all([
    run(['console', ...flags], { cwd, env: { BROWSER } }),
    run(['console', '--no-open', ...flags], { cwd, env: terminal }),
  ]);
  const { stdout } = await run(['console', ...flags], { cwd, env: terminal });
  const opened = await vi.waitFor(() => readFileSync(join(cwd, 'opened'), 'utf8') || expect.fail(), 20_000);
  expect(opened.trim().split('\n')).toHaveLength(1);
  for (const link of [opened, stdout]) await sessionFor(link.trim());
});

test('a mistake is told, and starts nothing', async () => {
  const { cwd, run } = setUp({});
  const [port, memory, broken] = await Promise.all([
    run('console', '--port', '70000'),
    setUp({ store: ':memory:' }).run('console'),
    setUp({ plugins: ['./missing.ts'] }).run('console'),
  ]);
  expect(port).toMatchObject({ status: 2, stderr: expect.stringContaining('--port takes a number') });
  expect(existsSync(join(cwd, 'starts'))).toBe(false);
  expect(memory).toMatchObject({ status: 2, stderr: expect.stringContaining('The store is in memory') });
  expect(broken).toMatchObject({ stdout: '', stderr: expect.stringContaining('missing.ts') });
  expect(broken.status).not.toBe(0);
});
