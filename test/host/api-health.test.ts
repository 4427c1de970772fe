// What needs no waiting. Sources that hang are in upstream-health.cluster.ts.
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import flowforge from 'flowforge-mcp/flowforge';
import { expect, it, onTestFinished, vi } from 'vitest';
import { parseConfig } from '../../core/config/parse.js';
import { createLog } from '../../core/diagnostics/log.js';
import { survey } from '../../core/host/survey.js';
import { serve } from '../plugins/mount/fake.js';
import { fileOf, oneOperation } from '../plugins/openapi/support.js';
import { modern, startReloadable } from '../support/clients.js';

/** A host whose clock is a minute on at each look. */
async function start(config: Parameters<typeof startReloadable>[0]) {
  const now = performance.now.bind(performance);
  let skipped = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + skipped);
  onTestFinished(() => clock.mockRestore());
  const { url, reload } = await startReloadable({ ...config, http: { port: 0, metrics: true } });
  const look = (path: string) => {
    skipped += 60_000;
    return fetch(new URL(path, url));
  };
  return {
    reload,
    call: (name: string) => modern(url).ask('tools/call', { name }),
    ready: async () => (await look('/ready')).status,
    down: async () => (await (await look('/metrics')).text()).match(/(?<=plugin_up\{plugin=")\w+(?="\} 0)/g),
  };
}

const soon = <T>(read: () => T) => expect.poll(read, { timeout: 20_000, interval: 10 });

it('an API is down while it refuses connections, but not for an error status, and stops no reload', async () => {
  const seen: string[] = [];
  const api = await serve(
    ({ method }, response) => seen.push(String(method)) && response.writeHead(500).end(),
  );
  onTestFinished(api.stop);
  const apis = { shop: { spec: fileOf(oneOperation('POST /orders')), baseUrl: api.url, required: true } };
  const host = await start({ plugins: [], apis });
  await host.call('shop_run');
  expect(await host.down()).toBeNull();
  await api.stop();
  await soon(host.ready).toBe(503);
  await host.reload({});
  expect(await host.down()).toEqual(['shop']);
  await api.start();
  await soon(host.ready).toBe(200);
  expect(seen).toEqual(['POST']);
});

it('an unused API gets a connection only when its state is asked for, and never where a document points', async () => {
  const listen = async () => {
    const connected = vi.fn();
    const server = createServer((socket) => connected(socket.destroy()));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    return { connected, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  };
  const [optional, required, pointed] = [await listen(), await listen(), await listen()];
  const spec = fileOf(oneOperation('POST /orders', {}, { servers: [{ url: pointed.url }] }));
  const apis = {
    pointed: { spec, required: true },
    optional: { spec, baseUrl: optional.url },
    required: { spec, baseUrl: required.url, required: true },
  };
  await survey(parseConfig({ plugins: [], apis }), await createLog('silent'), 'check');
  const host = await start({ plugins: [], apis, limits: { joinMs: 30_000, shutdownMs: 1 } });
  expect(required.connected).not.toHaveBeenCalled();
  await host.ready();
  await soon(() => required.connected).toHaveBeenCalled();
  expect(optional.connected).not.toHaveBeenCalled();
  await host.down();
  await soon(() => optional.connected).toHaveBeenCalled();
  expect(pointed.connected).not.toHaveBeenCalled();
});

it.each([
  [undefined, 200],
  [true, 503],
])('while FlowForge is down, with required: %s, /ready gives %i', async (required, status) => {
  const engine = await serve((_, response) => response.end('{}'));
  const host = await start({ plugins: [{ use: flowforge, required, options: { apiUrl: engine.url } }] });
  await engine.stop();
  await soon(host.down).toEqual(['flowforge']);
  expect(await host.ready()).toBe(status);
});
