// The history on PostgreSQL, and in several processes on one SQLite file.
import { join } from 'node:path';
import type { Store } from 'flowforge-mcp';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createPostgres, type Postgres } from '../../../examples/postgres.js';
import { KEY, open, type Settings } from '../../../store/open.js';
import { modern } from '../../../support/clients.js';
import { Cli, project, run, serveHttp } from '../../../support/process.js';
import { historySuite } from './suite.js';
import { historyOn, line, refusal } from './support.js';

const twice = async (settings: Settings): Promise<[Store, Store]> => [
  await open(settings),
  await open(settings),
];

describe('on PostgreSQL', () => {
  let server: Postgres;
  let databases = 0;
  beforeAll(async () => {
    server = await createPostgres('');
    await server.start();
  });
  afterAll(() => server.remove());
  async function settings(): Promise<Settings> {
    await server.query(`create database history_${++databases}`);
    return { store: new URL(`history_${databases}`, server.url).href, storeKey: KEY };
  }

  historySuite(async () => twice(await settings()), 4000);

  test('lines wait while the server is down', async () => {
    const { add, recorder, history, start } = historyOn(await open(await settings()));
    start();
    await add(line());
    await server.stop();
    await expect(add(line())).rejects.toMatchObject({ code: 'unavailable' });
    recorder.add(line());
    await server.start();
    await expect.poll(async () => (await history.page({})).rows, { timeout: 20_000 }).toHaveLength(3);
  });
});

describe('on one SQLite file', () => {
  const PLUGIN = `import { definePlugin, defineTool } from 'flowforge-mcp';
    const description = 'Get the opening hours of the shop. Use it when someone asks when they can come to fetch an order.';
    export default definePlugin({ name: 'shop', tools: [defineTool({ name: 'shop_get_hours', description, run: () => '9 to 5' })] });`;
  function setUp() {
    const config = JSON.stringify({ plugins: ['./shop.mjs'], history: true, store: 'state.db' });
    const folder = project({ 'shop.mjs': PLUGIN, 'config.json': config });
    return { flags: ['--config', join(folder, 'config.json')], store: join(folder, 'state.db') };
  }

  historySuite(() => twice({ store: join(project(), 'state.db') }), 4000);

  test('--follow prints each call of two hosts and of `call` once, then a gap, and Ctrl-C ends it quietly', async () => {
    const { flags, store } = setUp();
    const follower = new Cli(['history', '--follow', '--json', '--since', '1h', ...flags]);
    const hosts = await Promise.all([serveHttp(flags), serveHttp(flags), follower.logged(/No calls/)]);
    await Promise.all([
      run(['call', 'shop_get_hours', ...flags]),
      ...[hosts[0], hosts[1]].map(async ({ url, child, exited }) => {
        for (let at = 0; at < 100; at++) await modern(url).ask('tools/call', { name: 'shop_get_hours' });
        child.kill('SIGTERM');
        await exited;
      }),
    ]);
    const ids = () =>
      follower.stdout
        .split('\n')
        .slice(0, -1)
        .map((text) => JSON.parse(text).requestId);
    await expect.poll(() => new Set(ids()).size, { timeout: 20_000 }).toBe(201);
    const tooLarge = refusal({ reason: 'x'.repeat(3_000_000) });
    await historyOn(await open({ store }, 'flowforge-mcp/history')).add(tooLarge);
    await follower.logged(/has a gap/);
    follower.child.kill('SIGINT');
    await follower.exited;
    expect(ids()).toHaveLength(201);
    expect(follower.stderr).toMatch(/^Store: .*\nNo calls .*\nThe history has a gap: 1 line .*\n$/);
  });

  test('a reader that stops, as `head` does, ends the command quietly', async () => {
    const { flags, store } = setUp();
    await historyOn(await open({ store }, 'flowforge-mcp/history')).add(
      ...Array.from({ length: 3000 }, () => line()),
    );
    const cli = new Cli(['history', '--follow', '--json', '--since', '1h', ...flags]);
    cli.child.stdout.once('data', () => cli.child.stdout.destroy());
    expect([await cli.exited, cli.stderr]).toEqual([0, `Store: ${store}\n`]);
  });
});
