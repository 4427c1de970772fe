import { once } from 'node:events';
import { connect } from 'node:net';
import { describe, expect, it, vi } from 'vitest';
import fixture from '../protocol/fixture.js';
import { holder } from '../protocol/holder.js';
import { bearer } from '../support/auth/guard.js';
import { INITIALIZE, type Line, message, openLine, post, statusOf } from '../support/auth/wire.js';
import { ERAS, MODERN, modern, rpc, session, startHttp } from '../support/clients.js';

const auth = {
  type: 'api-key' as const,
  keys: ['greedy', 'modest'].map((name) => ({ name, secret: name, scopes: [] })),
};
const [greedy, modest] = [bearer('greedy'), bearer('modest')];
const plugins = [fixture];
const NOTICES = { notifications: { toolsListChanged: true } };
const ping = (line: Line) => statusOf(line.ask('ping'));

describe('what would be kept, or be slow to check, is refused at once', () => {
  it('an initialize with a huge name', async () => {
    const { url } = await startHttp({ plugins });
    const clientInfo = { name: 'x'.repeat(1_000_000), version: '1' };
    const refused = await post(url, message('initialize', { ...INITIALIZE, clientInfo }), {});
    expect([refused.status, await refused.text()]).toEqual([413, expect.stringContaining('openingBytes')]);
  });

  it('huge capabilities, but not arguments of that size', async () => {
    const { url } = await startHttp({ plugins });
    const many = Object.fromEntries(Array.from({ length: 20_000 }, (_, n) => [n, {}]));
    const { error } = await modern(url, { experimental: many }).ask('tools/list');
    expect(error.message).toContain('limits.envelopeValues');
    const call = { name: 'media', arguments: { many } };
    expect(await modern(url).ask('tools/call', call)).toHaveProperty('result');
  });
});

describe('a caller that takes all it can pushes out only its own', () => {
  it.each([
    ['limits.sessions', { sessions: 4 }, 'small'],
    ['limits.keptBytes', { keptBytes: 400_000 }, 'x'.repeat(100_000)],
  ])('sessions, at %s', async (_, limits, name) => {
    const { url } = await startHttp({ plugins, auth, limits });
    const [other, first] = [await openLine('2025', url, modest), await openLine('2025', url, greedy)];
    const opening = { ...INITIALIZE, clientInfo: { name, version: '1' } };
    for (let count = 0; count < 8; count++)
      expect(await statusOf(post(url, message('initialize', opening), greedy))).toBe(200);
    const late = await openLine('2025', url, modest);
    expect([await ping(first), await ping(other), await ping(late)]).toEqual([404, 200, 200]);
  });

  it('subscriptions', async () => {
    const { url } = await startHttp({ plugins, auth, limits: { sessions: 3 } });
    const listen = (credentials: typeof greedy) =>
      modern(url).send('subscriptions/listen', NOTICES, credentials);
    const own = [await listen(greedy), await listen(greedy), await listen(greedy), await listen(greedy)];
    expect(own.map(({ status }) => status)).toEqual([200, 200, 200, 503]);
    expect((await listen(modest)).status).toBe(200);
    expect(await own[0]?.text()).toContain('"result"');
    expect(await (await listen(greedy)).text()).toContain('limits.sessions');
  });

  it.each(['2025', '2026', 'sse'] as const)('calls that wait (%s)', async (era) => {
    const { hold, signals, release } = holder();
    const limits = { runningBytes: 500_000 };
    const { url } = await startHttp({ plugins: [[hold]], auth, limits, http: { sse: true } });
    const [own, other] = [await openLine(era, url, greedy), await openLine(era, url, modest)];
    const call = (line: Line) => line.ask('tools/call', { name: 'hold', load: 'x'.repeat(1e5) });
    const waiting = [call(own), call(own)];
    await vi.waitUntil(() => signals.length === 2, 10_000);
    const refused = await call(own);
    expect([refused.status, await refused.text()]).toEqual([503, expect.stringContaining('runningBytes')]);
    waiting.push(call(other));
    await vi.waitUntil(() => signals.length === 3, 10_000);
    release();
    await Promise.all(waiting.map(statusOf));
    expect((await call(own)).ok).toBe(true);
  });
});

describe('limits.runningBytes counts', () => {
  it.each([
    ['objects', Array(1000).fill({})],
    ['objects in JSON text', JSON.stringify(Array(1000).fill({}))],
    ['objects in a URI', `rows://all?v=${encodeURIComponent(JSON.stringify(Array(1000).fill({})))}`],
    ['wide text', `€${'x'.repeat(80_000)}`],
  ])('%s by what they take in memory', async (_, load) => {
    const { hold, signals, release } = holder();
    const { url } = await startHttp({ plugins: [[hold]], limits: { runningBytes: 500_000 } });
    const line = await openLine('2026', url, {});
    const call = () => line.ask('tools/call', { name: 'hold', load });
    const waiting = call();
    await vi.waitUntil(() => signals.length === 1, 10_000);
    expect(await statusOf(call())).toBe(503);
    release();
    expect(await statusOf(waiting)).toBe(200);
  });

  it.each([
    ['of a declared length', 'Content-Length: 200000\r\n\r\n'],
    ['in chunks', `Transfer-Encoding: chunked\r\n\r\n${(200_000).toString(16)}\r\n`],
  ])('a body %s while it arrives', async (_, framing) => {
    const limits = { messageBytes: 200_000, runningBytes: 500_000 };
    const { url } = await startHttp({ plugins, limits });
    const sockets = [0, 1].map(() => connect(Number(new URL(url).port), '127.0.0.1'));
    const head = 'POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n';
    for (const socket of sockets) socket.write(head + framing + ' '.repeat(100_000));
    const [refusal] = await Promise.race(sockets.map((socket) => once(socket, 'data')));
    expect(String(refusal)).toMatch(/^HTTP\/1.1 503/);
    const list = (padding: string) => modern(url).ask('tools/list', { _meta: { padding } });
    expect(await list('')).toHaveProperty('result');
    for (const socket of sockets) socket.destroy();
    await expect.poll(() => list('x'.repeat(160_000))).toHaveProperty('result');
  });
});

it("a session's subscriptions count against limits.keptBytes", async () => {
  const client = await session((await startHttp({ plugins, limits: { keptBytes: 50_000 } })).url);
  const [first, second] = ['a', 'b'].map((letter) => ({ uri: `files://${letter.repeat(15_000)}` }));
  expect(await client.ask('resources/subscribe', first)).toHaveProperty('result');
  expect((await client.ask('resources/subscribe', second)).error.message).toContain('limits.keptBytes');
  await client.ask('resources/unsubscribe', first);
  expect(await client.ask('resources/subscribe', second)).toHaveProperty('result');
});

describe('streams that were pipelined on a connection that then closed', () => {
  async function abandon(url: string, method: string, headers: Record<string, string>, body = '') {
    const { host, hostname, port } = new URL(url);
    const all = { host, 'content-type': 'application/json', 'content-length': body.length, ...headers };
    const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
    const socket = connect(Number(port), hostname);
    socket.write(`${method} /mcp HTTP/1.1\r\n${lines.join('')}\r\n${body}`.repeat(21));
    const [head] = await once(socket, 'data');
    expect(String(head)).toContain('text/event-stream');
    socket.destroy();
  }

  it('keep no subscription', async () => {
    const { url } = await startHttp({ plugins, limits: { sessions: 1 } });
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': MODERN,
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    const headers = { 'mcp-protocol-version': MODERN, 'mcp-method': 'subscriptions/listen' };
    await abandon(url, 'POST', headers, JSON.stringify(rpc('subscriptions/listen', { ...NOTICES, _meta })));
    const listen = async () => (await modern(url).send('subscriptions/listen', NOTICES)).status;
    await expect.poll(listen, { timeout: 10_000 }).toBe(200);
  });

  it('keep no session alive', async () => {
    const { url } = await startHttp({ plugins, limits: { sessionIdleMs: 1000 }, http: { metrics: true } });
    await abandon(url, 'GET', (await session(url)).headers);
    const metrics = async () => (await fetch(new URL('/metrics', url))).text();
    await expect.poll(metrics, { timeout: 10_000, interval: 200 }).toContain('flowforge_mcp_sessions 0');
  });
});

it.each(ERAS)('a $era caller gets back the room of a call that failed', async ({ open }) => {
  const client = await open((await startHttp({ plugins, limits: { runningBytes: 1 } })).url);
  for (const method of ['no/such/method', 'tools/call', 'resources/read']) await client.ask(method);
  expect(await client.ask('tools/list')).toHaveProperty('result');
});
