import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createHost, definePlugin } from 'flowforge-mcp';
import { expect, onTestFinished, test } from 'vitest';
import { Prices, shop } from '../support/shop.js';

const log = { level: 'silent' } as const;

test.each(['legacy', { pin: '2026-07-28' }] as const)(
  'fetch serves a %j client with no socket',
  async (mode) => {
    const host = await createHost({ plugins: [shop], log });
    onTestFinished(host.close);
    const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
    const fetch = (url, init) => host.fetch(new Request(url, init));
    await client.connect(new StreamableHTTPClientTransport(new URL('http://localhost/mcp'), { fetch }));
    const { content } = await client.callTool({ name: 'shop_get_price', arguments: { item: 'tea' } });
    expect(content).toEqual([{ type: 'text', text: '3 EUR' }]);
    await client.close();
  },
);

test("it leaves the process's handlers, streams and globals alone", async () => {
  const events = ['SIGINT', 'SIGTERM', 'exit', 'uncaughtException', 'unhandledRejection'];
  const state = () => [
    events.map((event) => process.listenerCount(event)),
    process.stdout.write,
    console.log,
    Request,
    Response,
  ];
  const before = state();
  const host = await createHost({ plugins: [shop], http: { port: 0 }, log });
  const { url } = await host.listen();
  expect((await fetch(new URL('/health', url))).status).toBe(200);
  expect(state()).toEqual(before);
  await host.close();
  await expect(fetch(new URL('/health', url))).rejects.toThrow();
});

test('close disposes of the services once, and fetch then refuses', async () => {
  let disposals = 0;
  const providers = [{ token: Prices, useValue: { dispose: () => disposals++ } }];
  const host = await createHost({ plugins: [definePlugin({ ...shop, providers })], log });
  await Promise.all([host.close(), host.close()]);
  expect(disposals).toBe(1);
  expect((await host.fetch(new Request('http://localhost/mcp'))).status).toBe(503);
});

test('listen after close rejects', async () => {
  const host = await createHost({ plugins: [shop], http: { port: 0 }, log });
  await host.close();
  await expect(host.listen()).rejects.toThrow('This host is closed');
});

test('close shuts a port that listen is still opening', async () => {
  // A name has to be looked up, so the port opens late.
  const host = await createHost({ plugins: [shop], http: { host: 'localhost', port: 0 }, log });
  const [{ url }] = await Promise.all([host.listen(), host.close()]);
  await expect(fetch(new URL('/health', url))).rejects.toThrow();
});

test('the resource metadata leaves out a password in publicUrl', async () => {
  const host = await createHost({
    plugins: [shop],
    http: { publicUrl: 'https://me:hunter2@example.com/a/' },
    auth: { type: 'oauth', issuer: 'https://issuer.invalid', audience: 'shop' },
    log,
  });
  onTestFinished(host.close);
  const response = await host.fetch(new Request('http://localhost/.well-known/oauth-protected-resource'));
  expect(await response.json()).toMatchObject({ resource: 'https://example.com/a/mcp' });
});

test('a wrong config rejects, and suggests the key', async () => {
  await expect(createHost({ plugins: [shop], htp: {} } as never)).rejects.toThrow('Did you mean "http"?');
});
