// Approvals across real processes: commands, replicas that race, and a kill.
import { createHmac } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createPostgres, type Postgres } from '../../../examples/postgres.js';
import { Cli, project, run, serveHttp } from '../../../support/process.js';
import { TaskClient } from '../../../tasks/client.js';
import { AUTH, clientsOf, DELETES, DEV, idOf, receiver } from './support.js';

const PLUGIN = `
import { appendFileSync } from 'node:fs';
import { defineTool, z } from 'flowforge-mcp';

const dropping = (name, more) => defineTool({
  name,
  description: 'Drops one repository, which cannot be undone. Use it when the repository is no longer needed.',
  input: z.object({ repo: z.string().describe('Its name, e.g. site.') }),
  run({ repo }) {
    appendFileSync(new URL('runs.txt', import.meta.url), repo + '\\n');
    return 'dropped';
  },
  ...more,
});
export const drop = dropping('drop');
export const dropJob = dropping('drop_job', { task: 'optional' });
export const dropSlowly = dropping('drop_slowly', { task: 'required' });
`;

let postgres: Postgres;
let databases = 0;
beforeAll(async () => {
  postgres = await createPostgres('select 1');
  await postgres.start();
});
afterAll(() => postgres.remove());

async function postgresStore() {
  const name = `approvals_${++databases}`;
  await postgres.query(`create database ${name}`);
  return { store: new URL(name, postgres.url).href, storeKey: 'k'.repeat(32) };
}

function deployment(config: object) {
  const plugins = [{ use: './repos.mjs', preset: 'essential' }];
  const folder = project({
    'repos.mjs': PLUGIN,
    'config.json': JSON.stringify({ plugins, policies: [DELETES], audit: { to: './audit.log' }, ...config }),
  });
  const flags = ['--config', join(folder, 'config.json')];
  const linesOf = (file: string) =>
    existsSync(join(folder, file)) ? readFileSync(join(folder, file), 'utf8').trim().split('\n') : [];
  return {
    cli: (...args: string[]) => run([...args, ...flags], { cwd: folder }),
    start: (...args: string[]) => new Cli([...args, ...flags], { cwd: folder }),
    serve: () => serveHttp(flags, { cwd: folder }),
    runs: () => linesOf('runs.txt'),
    audit: () => linesOf('audit.log').map((line) => JSON.parse(line)),
  };
}

test('without a store, neither a host nor a command starts', async () => {
  const { cli } = deployment({});
  for (const args of [['serve'], ['approvals', 'list']])
    expect(await cli(...args)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('./flowforge.db'),
    });
});

test('call waits only for a tool that must be a task, and says why', async () => {
  const { cli, start } = deployment({ store: './store.db' });
  const optional = () => cli('call', 'drop_job', '--args', '{"repo":"site"}', '--json');
  await cli('approvals', 'approve', idOf(JSON.parse((await optional()).stdout)));
  expect((await optional()).status).toBe(0);

  const call = start('call', 'drop_slowly', '--args', '{"repo":"site"}');
  const [, id = ''] = await call.logged(/needs approval \(request (\w+)\)/);
  await cli('approvals', 'approve', id);
  expect([await call.exited, call.stdout]).toEqual([0, 'dropped\n']);
});

describe.each([
  ['SQLite', async () => ({ store: './store.db' })],
  ['PostgreSQL', postgresStore],
])('on %s', { timeout: 180_000 }, (_, newStore) => {
  test('call, approvals approve, call', async () => {
    const { url, got } = await receiver();
    const { cli, runs, audit } = deployment({ ...(await newStore()), approvals: { webhook: url } });
    const drop = (repo: string) => cli('call', 'drop', '--args', JSON.stringify({ repo }), '--json');
    const id = idOf(JSON.parse((await drop('site')).stdout));
    const [{ headers, body }] = got as [(typeof got)[number]];
    const key = Buffer.from((await cli('approvals', 'secret')).stdout.slice('whsec_'.length), 'base64');
    const signature = createHmac('sha256', key).update(`${id}.${headers['webhook-timestamp']}.${body}`);
    expect(headers['webhook-signature']).toBe(`v1,${signature.digest('base64')}`);
    expect(JSON.parse((await cli('approvals', 'list', '--json')).stdout)).toMatchObject([
      { id, caller: null, tool: 'drop', arguments: { repo: 'site' } },
    ]);

    expect((await cli('approvals', 'approve', id)).status).toBe(0);
    expect((await drop('site')).status).toBe(0);
    expect(await cli('approvals', 'approve', id)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('already used'),
    });
    const { username } = userInfo();
    expect(audit().filter(({ approver }) => approver)).toMatchObject([
      { command: 'approvals approve', caller: username, approval: id },
      { tool: 'drop', outcome: 'ok', approver: username, approval: id },
    ]);

    const other = idOf(JSON.parse((await drop('a\u202eb')).stdout));
    expect((await cli('approvals', 'show', other)).stdout).toContain('"repo": "a\\u202eb"');
    await cli('approvals', 'reject', other, '--reason', 'Not today.');
    expect((await drop('a\u202eb')).stdout).toContain('Not today.');
    expect([runs(), got.length]).toEqual([['site'], 2]);
  });

  test('replicas that race make one request, send one webhook, take one decision and run one call', async () => {
    const { url, got, until } = await receiver();
    const { serve, runs } = deployment({ ...(await newStore()), auth: AUTH, approvals: { webhook: url } });
    const replicas = (await Promise.all([serve(), serve(), serve()])).map((host) => clientsOf(host.url));
    const race = (repo: string) =>
      Promise.all(
        [...replicas, ...replicas, ...replicas].map(({ call }) => call('drop', { repo }).then(idOf)),
      );
    const repos = ['a', 'b', 'c', 'd', 'e', 'f'];
    for (const [round, repo] of repos.entries()) {
      const [id = '', ...others] = new Set(await race(repo));
      expect(others).toEqual([]);
      await until(2 * round + 1);
      const statuses = await Promise.all(replicas.map(({ decide }) => decide(id)));
      expect(statuses.sort()).toEqual([200, 409, 409]);
      expect(new Set(await race(repo)).size).toBe(2);
      await until(2 * round + 2);
    }
    expect(runs()).toEqual(repos);
    expect(new Set(got.map(({ headers }) => headers['webhook-id'])).size).toBe(got.length);
  });

  test('a failing webhook and a waiting task outlast a kill', async () => {
    const { url, until } = await receiver(500, 503);
    const { serve, cli, runs } = deployment({
      ...(await newStore()),
      auth: AUTH,
      approvals: { webhook: url },
    });
    const first = await serve();
    const task = await new TaskClient(first.url, DEV).start('drop_job', { repo: 'site' });
    await until(2);
    first.child.kill('SIGKILL');
    await first.exited;

    const second = await serve();
    await until(3);
    const [{ id }] = JSON.parse((await cli('approvals', 'list', '--json')).stdout);
    await cli('approvals', 'approve', id);
    expect(await new TaskClient(second.url, DEV).textOf(task)).toBe('dropped');
    expect(runs()).toEqual(['site']);
  });
});
