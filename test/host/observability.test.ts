import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { createHost } from 'flowforge-mcp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { project, ROOT, serveHttp } from '../support/process.js';
import { shop } from '../support/shop.js';

const KEY = 'a-key-that-must-stay-out-of-the-log';
const headers = { 'X-API-Key': KEY };

async function connect(url: string, extra = {}, mode: 'legacy' | 'auto' = 'auto') {
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: extra } }));
  onTestFinished(() => client.close());
  return client;
}

test('calls and refusals reach the audit log and the metrics, without what the client sent', async () => {
  const config = {
    plugins: [join(ROOT, 'test/support/shop.ts')],
    auth: { type: 'api-key', keys: [{ name: 'ci', secret: KEY, scopes: ['*'] }] },
    http: { metrics: true },
  };
  const host = await serveHttp([], { cwd: project({ '.flowforgerc.json': JSON.stringify(config) }) });
  const client = await connect(host.url, headers);
  await client.callTool({ name: 'shop_get_price', arguments: { item: 'private-item' } });
  await client.callTool({ name: 'shop_get_price', arguments: { item: 'gold' } });
  await client.callTool({ name: 'shop_get_price', arguments: { item: ['private-item'] } });
  await expect(client.callTool({ name: 'invented_name' })).rejects.toThrow('Unknown tool');
  expect((await fetch(new URL('/metrics', host.url))).status).toBe(401);
  await host.logged(/unauthenticated/);

  const lines = host.stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const call = { caller: 'ci', plugin: 'shop', tool: 'shop_get_price', durationMs: expect.any(Number) };
  expect(lines.filter(({ msg }) => msg === 'audit')).toMatchObject([
    { ...call, outcome: 'ok' },
    { ...call, outcome: 'error' },
    { ...call, outcome: 'invalid_arguments' },
    { caller: 'ci', asked: 'invented_name', outcome: 'not_found' },
    { caller: 'anonymous', outcome: 'unauthenticated' },
  ]);
  const metrics = await (await fetch(new URL('/metrics', host.url), { headers })).text();
  expect(metrics).toContain(
    'flowforge_mcp_calls_total{kind="tool",plugin="shop",name="shop_get_price",outcome="ok"} 1',
  );
  expect(host.stderr + metrics).not.toMatch(new RegExp(`${KEY}|private-item`));
  expect(metrics).not.toContain('invented_name');
});

test("a call's span follows the MCP conventions and continues the caller's trace", async () => {
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  const host = await createHost({ plugins: [shop], http: { port: 0 }, log: { level: 'silent' } });
  const { url } = await host.listen();
  onTestFinished(host.close);
  const parent = (digit: string) => `00-${digit.repeat(32)}-${'b'.repeat(16)}-01`;
  const call = { name: 'shop_get_price', arguments: { item: 'tea' } };
  await (await connect(url)).callTool({ ...call, _meta: { traceparent: parent('1') } });
  await (await connect(url, { traceparent: parent('2') }, 'legacy')).callTool(call);

  const spans = () => exporter.getFinishedSpans().filter(({ name }) => name === 'tools/call shop_get_price');
  await vi.waitFor(() =>
    expect(spans().map((span) => span.spanContext().traceId)).toEqual(['1'.repeat(32), '2'.repeat(32)]),
  );
  expect(spans()[0]?.attributes).toMatchObject({
    'mcp.method.name': 'tools/call',
    'gen_ai.tool.name': 'shop_get_price',
  });
});
