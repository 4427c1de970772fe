import { definePlugin, Service } from 'flowforge-mcp';
import { expect, it } from 'vitest';
import { bearer } from '../support/auth/guard.js';
import { startHttp } from '../support/clients.js';
import { tool } from '../support/test-host.js';

it('/ready follows the required plugins, and the metric follows all', async () => {
  const down = new Set(['extra']);
  const plugin = (name: string) => {
    @Service()
    class Database {
      health() {
        if (down.has(name)) throw new Error('the password is hunter2');
      }
    }
    return definePlugin({ name, providers: [Database], tools: [tool(`${name}_run`, { run: () => 'ran' })] });
  };
  const plugins = [plugin('main'), { use: plugin('extra'), required: false }];
  const { url } = await startHttp({ plugins, http: { metrics: true } });
  const probe = async () => {
    const [ready, metrics] = [await fetch(new URL('/ready', url)), await fetch(new URL('/metrics', url))];
    const up = (await metrics.text()).match(/(?<=^flowforge_mcp_plugin_up).*/gm);
    return [ready.status, await ready.json(), up];
  };
  const gauges = (main: number, extra: number) => [`{plugin="main"} ${main}`, `{plugin="extra"} ${extra}`];
  const patience = { timeout: 10_000, interval: 200 };

  expect(await probe()).toEqual([200, { status: 'ready' }, gauges(1, 0)]);
  down.add('main');
  await expect.poll(probe, patience).toEqual([503, { status: 'unhealthy' }, gauges(0, 0)]);
  expect((await fetch(new URL('/health', url))).status).toBe(200);
  down.clear();
  await expect.poll(probe, patience).toEqual([200, { status: 'ready' }, gauges(1, 1)]);
});

it('http.metrics.scopes says who may read the metrics', async () => {
  const keys = ['ops', 'sales'].map((name) => ({ name, secret: name, scopes: [name] }));
  const { url } = await startHttp({
    plugins: [[tool('noop', { run: () => 'ran' })]],
    auth: { type: 'api-key', keys },
    http: { metrics: { scopes: ['ops'] } },
  });
  const read = async (headers = {}) => (await fetch(new URL('/metrics', url), { headers })).status;
  expect([await read(), await read(bearer('sales')), await read(bearer('ops'))]).toEqual([401, 403, 200]);
});
