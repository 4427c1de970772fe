import { expect, test } from 'vitest';
import { SECRET } from '../support/auth/issuer.js';
import { freePort } from '../support/auth/sockets.js';
import { textOf } from '../support/clients.js';
import { project, run, serveHttp } from '../support/process.js';
import { TaskClient } from './client.js';
import { JOBS } from './jobs.js';

// Says which sources are loaded, by the bundler's source maps, and stands for an install without BullMQ.
const HOOKS = `import { existsSync, readFileSync, writeSync } from 'node:fs';
export const resolve = (name, context, next) =>
  next(name, name === 'bullmq' ? { ...context, parentURL: import.meta.url } : context);
export function load(url, context, next) {
  const map = new URL(url + '.map');
  const sources = url.includes('/dist/core/') && existsSync(map) ? JSON.parse(readFileSync(map)).sources : [url];
  writeSync(2, sources.map((source) => 'loaded ' + source + '\\n').join(''));
  return next(url, context);
}`;
const REGISTER = `import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);`;

function watched(config: object) {
  const files = { '.flowforgerc.json': JSON.stringify({ plugins: [JOBS], ...config }) };
  const cwd = project({ ...files, 'hooks.mjs': HOOKS, 'register.mjs': REGISTER });
  return { cwd, env: { NODE_OPTIONS: '--import ./register.mjs' } };
}

const QUICK = { folder: '.', label: 'quick' };

test('a host on HTTP loads no guard and no Redis unasked, and the code of tasks only for the first task', async () => {
  const host = await serveHttp([], watched({}));
  const client = new TaskClient(host.url);
  await client.ask('get', 'x');
  await host.logged(/"outcome":"not_found"/);
  const unused = /(?<=^loaded .*)(core\/(tasks|auth)\/.*|redis|bullmq|jose)/gim;
  expect(host.stderr.match(unused)?.sort()).toEqual(['core/auth/index.ts', 'core/auth/site.ts']);
  await client.start('quick', QUICK);
  await host.logged(/loaded .*core\/tasks\//);
});

test('without BullMQ, a cluster that asks for tasks does not start, and another serves ordinary calls', async () => {
  const cluster = { redisUrl: `redis://127.0.0.1:${await freePort()}`, secret: SECRET };
  const [refused, host] = await Promise.all([
    run(['serve'], watched({ cluster, tasks: {} })),
    serveHttp([], watched({ cluster })),
  ]);
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('npm install bullmq') });
  expect(host.stderr).toContain('npm install bullmq');
  expect(textOf((await new TaskClient(host.url).call('quick', QUICK)).result)).toBe('quick');
});
