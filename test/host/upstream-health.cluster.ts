// Each source fails in its own way, all at once, since a probe takes seconds.
import type { RequestListener } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import flowforge from 'flowforge-mcp/flowforge';
import { expect, it, onTestFinished } from 'vitest';
import { serve, startFake } from '../plugins/mount/fake.js';
import { eventually } from '../plugins/mount/gateway.js';
import { fileOf, oneOperation } from '../plugins/openapi/support.js';
import { connectFirst, startHttp, textOf } from '../support/clients.js';

const PID_SERVER = `require('readline').createInterface(process.stdin).on('line', (line) => {
  const { id, method } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: '2025-11-25', capabilities: { tools: {} } },
    'tools/list': { tools: [{ name: 'pid', description: 'Gives the pid.', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [{ type: 'text', text: String(process.pid) }] },
  }[method] ?? {};
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
})`;

it('a source is down while it does not answer, and is up again without a call', async () => {
  let isBroken = true;
  const probes: object[] = [];
  const start = async (whileBroken: RequestListener = (_, response) => response.end('{}')) => {
    const server = await serve((request, response) => {
      const { method, url, headers } = request;
      if (method !== 'POST') probes.push({ method, url, key: headers['x-api-key'] });
      if (isBroken) whileBroken(request, response);
      else response.end('{}');
    });
    onTestFinished(server.stop);
    return server;
  };
  const servers = {
    refusing: await start(),
    unused: await start(),
    hung: await start(() => {}),
    proxied: await start((_, response) => response.writeHead(502).end()),
    slow: await start(({ method }, response) => method !== 'POST' && response.writeHead(503).end()),
    resetting: await start(({ method }, response) =>
      method === 'POST' ? response.destroy() : response.end(),
    ),
  };
  const [engine, patient] = [await start(), await start(() => {})];
  const spec = fileOf(oneOperation('POST /orders'));
  const common = {
    spec,
    timeoutMs: 1000,
    headers: { 'X-Api-Key': 'key-0123456789' },
    query: { key: 'key-9876543210' },
  };
  let isHung = false;
  const remote = await startFake({}, async (request) => {
    while (isHung) await sleep(100);
    return request.destroyed;
  });
  const { url } = await startHttp({
    plugins: [{ use: flowforge, required: true, options: { apiUrl: engine.url, apiKey: 'key-0123456789' } }],
    apis: {
      ...Object.fromEntries(
        Object.entries(servers).map(([name, one]) => [name, { ...common, baseUrl: one.url }]),
      ),
      patient: { spec, baseUrl: patient.url },
    },
    mcpServers: {
      remote: { url: remote.url, timeoutMs: 1000 },
      local: { command: process.execPath, args: ['-e', PID_SERVER], timeoutMs: 1000 },
      busy: { command: process.execPath, args: ['-e', PID_SERVER] },
    },
    http: { metrics: true },
    limits: { joinMs: 30_000 },
  });
  const client = await connectFirst(url);
  const down = async () => {
    const metrics = await (await fetch(new URL('/metrics', url))).text();
    return [...metrics.matchAll(/plugin_up\{plugin="(\w+)"\} 0/g)].map(([, name]) => name).sort();
  };
  const pidOf = async (name: string) => Number(textOf(await client.callTool({ name })));
  const pids = [await pidOf('local_pid'), await pidOf('busy_pid')];
  expect(await down()).toEqual([]);

  for (const pid of pids) process.kill(pid, 'SIGSTOP');
  isHung = true;
  const stopped = [servers.refusing, servers.unused, engine];
  await Promise.all(stopped.map((one) => one.stop()));
  // Their callers give up, long before the time limit.
  await Promise.allSettled(
    ['patient_run', 'busy_pid'].map((name) => client.callTool({ name }, undefined, { timeout: 300 })),
  );
  const calls = ['refusing', 'hung', 'proxied', 'slow', 'resetting'].map((name) => `${name}_run`);
  await Promise.all(
    [...calls, 'remote_work', 'local_pid', 'flowforge_health_check'].map((name) => client.callTool({ name })),
  );
  const expected = ['flowforge', 'hung', 'local', 'proxied', 'refusing', 'remote', 'unused'];
  const everDown = new Set<string | undefined>();
  for (let tries = 0; everDown.size < expected.length && tries < 150; tries++) {
    for (const name of await down()) everDown.add(name);
    await sleep(200);
  }
  for (const pid of pids) process.kill(pid, 'SIGCONT');
  expect([...everDown].sort()).toEqual(expected);
  expect((await fetch(new URL('/ready', url))).status).toBe(503);

  isBroken = isHung = false;
  await Promise.all(stopped.map((one) => one.start()));
  await eventually(async () => expect(await down()).toEqual([]));
  expect(await pidOf('local_pid')).toBe(pids[0]);
  expect(new Set(probes.map((one) => JSON.stringify(one)))).toEqual(
    new Set(['{"method":"OPTIONS","url":"/mcp"}']),
  );
});
