import { getEventListeners } from 'node:events';
import { createHost } from 'flowforge-mcp';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import fixture from '../protocol/fixture.js';
import { holder } from '../protocol/holder.js';
import {
  allOf,
  connectFirst,
  initialize,
  messagesOf,
  modern,
  post,
  type RawClient,
  rpc,
  session,
  startHttp,
  textOf,
} from '../support/clients.js';
import { tool } from '../support/test-host.js';

const plugins = [fixture];
const INTERVIEW = { name: 'interview', arguments: { topic: 'cats' } };
const AS_CALL = { 'mcp-method': 'tools/call' };
const statusOf = async (client: RawClient) => (await client.send('ping')).status;

function skip(ms: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms });
  onTestFinished(() => void vi.useRealTimers());
}

/** A host that has one call running, under an id of its own. */
async function busy(limits = {}) {
  const { hold, signals, release } = holder();
  const { url } = await startHttp({ plugins: [[hold]], limits });
  const calling = await session(url);
  const call = allOf(post(url, rpc('tools/call', { name: 'hold' }, 'held'), calling.headers));
  await vi.waitUntil(() => signals.length, 20_000);
  const finish = async () => {
    release();
    return (await call)[0] ?? {};
  };
  return { url, calling, signals, finish };
}

describe('sessions', () => {
  it('an unknown id is 404 and none is 400, but a 2026 request needs none', async () => {
    const { url } = await startHttp({ plugins });
    const unknown = { 'mcp-session-id': 'unknown' };
    expect((await post(url, rpc('ping'), unknown)).status).toBe(404);
    expect((await post(url, rpc('ping'))).status).toBe(400);
    expect((await modern(url).send('tools/list', {}, unknown)).status).toBe(200);
  });

  it('DELETE ends one, and its running call', async () => {
    const { url, calling, signals, finish } = await busy();
    expect((await fetch(url, { method: 'DELETE', headers: calling.headers })).status).toBe(200);
    expect(signals[0]?.aborted).toBe(true);
    expect((await finish()).error.message).toContain('session ended');
    expect(await statusOf(calling)).toBe(404);
  });

  it('an idle one expires, but not one in a call', async () => {
    const { url, calling, finish } = await busy();
    const idle = await session(url);
    skip(31 * 60_000);
    expect([await statusOf(idle), await statusOf(calling)]).toEqual([404, 200]);
    expect(textOf((await finish()).result)).toBe('released');
  });

  it('at the cap, the longest idle one goes', async () => {
    const { url, calling, finish } = await busy({ sessions: 3 });
    const [used, unused] = [await session(url), await session(url)];
    await statusOf(used);
    const newest = await session(url);
    expect(await Promise.all([calling, used, unused, newest].map(statusOf))).toEqual([200, 200, 404, 200]);
    await finish();
  });

  it('when all are in a call, a new client is told to wait', async () => {
    const { url, finish } = await busy({ sessions: 1 });
    const refused = await post(url, initialize());
    expect(refused.status).toBe(503);
    expect(await refused.text()).toContain('limits.sessions');
    await finish();
    expect((await post(url, initialize())).status).toBe(200);
  });

  it('clients that come at once, more than fit, all get a response', async () => {
    const host = await startHttp({ plugins, limits: { sessions: 1 } });
    const request = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(initialize()),
    };
    const responses = await Promise.all([1, 2, 3].map(() => host.fetch(new Request(host.url, request))));
    const statuses = responses.map(({ status }) => status);
    expect(statuses).toContain(200);
    expect(statuses.filter((status) => status !== 200 && status !== 503)).toEqual([]);
  });

  it("one client's yes does not answer another's question with the same id", async () => {
    const { url } = await startHttp({ plugins: [[tool('ask', { run: (_, ctx) => ctx.confirm('Sure?') })]] });
    const begin = async () => {
      const client = await session(url, { elicitation: {} });
      const stream = messagesOf(await client.send('tools/call', { name: 'ask' }));
      const { id } = (await stream.next()).value;
      const answer = async (confirm: boolean) => {
        await post(
          url,
          { jsonrpc: '2.0', id, result: { action: 'accept', content: { confirm } } },
          client.headers,
        );
        return textOf((await stream.next()).value.result);
      };
      return { id, answer };
    };
    const [ada, bob] = [await begin(), await begin()];
    expect(ada.id).toBe(bob.id);
    expect([await ada.answer(true), await bob.answer(false)]).toEqual(['true', 'false']);
  });
});

describe('http.stateless', () => {
  const start = () => startHttp({ plugins, http: { stateless: true } });

  it('serves a 2025 client without a session', async () => {
    const client = await connectFirst((await start()).url);
    expect(textOf(await client.callTool({ name: 'echo', arguments: { text: 'hi' } }))).toBe('hi');
    expect(client.transport?.sessionId).toBeUndefined();
  });

  it('promises a 2025 client nothing that needs a session', async () => {
    const client = await connectFirst((await start()).url);
    expect(client.getServerCapabilities()).toEqual({
      tools: {},
      prompts: {},
      resources: {},
      completions: {},
    });
  });

  it('fails at once, naming the setting, for what needs a session', async () => {
    const { url } = await start();
    const client = await session(url, { elicitation: {} });
    expect(textOf((await client.ask('tools/call', INTERVIEW)).result)).toContain('http.stateless');
    for (const response of [
      client.send('resources/subscribe', { uri: 'files://readme' }),
      client.send('logging/setLevel', { level: 'error' }),
      fetch(url),
    ]) {
      expect((await allOf(response))[0]?.error.message).toContain('http.stateless');
    }
  });

  it('runs nothing for a client that went before it was served', async () => {
    const { hold, signals } = holder();
    const host = await createHost({ plugins: [[hold]], http: { stateless: true }, log: { level: 'silent' } });
    onTestFinished(host.close);
    const request = new Request('http://localhost/mcp', {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(rpc('tools/call', { name: 'hold' })),
      signal: AbortSignal.abort(),
    });
    expect((await host.fetch(request)).status).toBe(400);
    expect(signals).toEqual([]);
  });

  it('runs no call that its own batch cancels', async () => {
    const { hold, signals } = holder();
    const { url } = await startHttp({ plugins: [[hold]], http: { stateless: true } });
    const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 7 } };
    expect(await allOf(post(url, [rpc('tools/call', { name: 'hold' }, 7), cancel]))).toEqual([]);
    expect(signals).toEqual([]);
  });

  it.each<[string, (url: string) => Promise<Response>]>([
    ['2026 calls', (url) => modern(url).send('tools/call', { name: 'echo' })],
    ['empty subscriptions', (url) => modern(url).send('subscriptions/listen', { notifications: {} })],
    ['2025 calls', (url) => post(url, rpc('tools/call', { name: 'echo' }), AS_CALL)],
    ['refused batches', (url) => post(url, [rpc('ping', {}, 1), rpc('ping', {}, 1)], AS_CALL)],
  ])('%s leave nothing behind on a connection that stays open', async (_, send) => {
    const { url } = await start();
    const listen = vi.spyOn(AbortSignal.prototype, 'addEventListener');
    onTestFinished(() => listen.mockRestore());
    for (let count = 0; count < 20; count++) await (await send(url)).text();
    const left = listen.mock.contexts.map(
      (signal) => getEventListeners(signal as AbortSignal, 'abort').length,
    );
    expect(left).not.toEqual([]);
    expect(Math.max(...left)).toBeLessThanOrEqual(1);
  });

  it('still asks a 2026 client', async () => {
    const { result } = await modern((await start()).url, { elicitation: {} }).ask('tools/call', INTERVIEW);
    expect(result.resultType).toBe('input_required');
  });
});

describe('http.sse', () => {
  it('is off by default, and cannot be combined with http.stateless', async () => {
    expect((await fetch(new URL('/sse', (await startHttp({ plugins })).url))).status).toBe(404);
    await expect(startHttp({ plugins, http: { sse: true, stateless: true } })).rejects.toThrow('http.sse');
  });

  it.each([
    ['https://mcp.example.com/mcp', '/messages'],
    ['https://example.com/team/mcp', '/team/messages'],
    ['https://example.com/team/', '/team/messages'],
  ])('behind %s, the stream names %s', async (publicUrl, path) => {
    const { url } = await startHttp({ plugins, http: { sse: true, publicUrl } });
    const reader = (await fetch(new URL('/sse', url))).body?.getReader();
    const frame = Buffer.from((await reader?.read())?.value ?? []).toString();
    const [, named, query] = /data: (\S+)(\?\S+)/.exec(frame) ?? [];
    expect(named).toBe(path);
    for (const target of [path, '/messages'])
      expect((await post(new URL(target + query, url).href, rpc('ping'))).status).toBe(202);
    await reader?.cancel();
  });

  it('has the same checks and limits, and its session ends with its stream', async () => {
    const { url } = await startHttp({ plugins, http: { sse: true }, limits: { messageBytes: 500 } });
    const foreign = { origin: 'https://app.example' };
    expect((await fetch(new URL('/sse', url), { headers: foreign })).status).toBe(403);
    const reader = (await fetch(new URL('/sse', url))).body?.getReader();
    const endpoint = /data: (\S+)/.exec(Buffer.from((await reader?.read())?.value ?? []).toString())?.[1];
    const send = async (body: unknown, headers = {}) =>
      (await post(new URL(endpoint ?? '', url).href, body, headers)).status;
    expect(await send(initialize('2024-11-05'))).toBe(202);
    expect(await send(rpc('ping'), foreign)).toBe(403);
    expect(await send(rpc('ping', { padding: 'x'.repeat(500) }))).toBe(413);
    await reader?.cancel();
    await vi.waitUntil(async () => (await send(rpc('ping'))) === 404, 20_000);
  });
});
