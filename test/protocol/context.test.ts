import type { Context } from 'flowforge-mcp';
import { describe, expect, it, vi } from 'vitest';
import {
  allOf,
  ERAS,
  type Message,
  messagesOf,
  modern,
  post,
  session,
  startHttp,
  textOf,
} from '../support/clients.js';
import { tool } from '../support/test-host.js';
import fixture from './fixture.js';
import { holder } from './holder.js';

const paramsOf = (messages: Message[], kind: string) =>
  messages.filter(({ method }) => method === `notifications/${kind}`).map(({ params }) => params);
const until = (condition: () => unknown) => vi.waitUntil(condition, 20_000);

describe.each(ERAS)('for a $era client', ({ open }) => {
  it('progress needs a token, echoes it exactly, and only increases', async () => {
    const client = await open((await startHttp({ plugins: [fixture] })).url);
    const progress = async (_meta: Message) =>
      paramsOf(await allOf(client.send('tools/call', { name: 'chatter', _meta })), 'progress');
    expect(await progress({})).toEqual([]);
    expect(await progress({ progressToken: 0 })).toEqual([
      { progressToken: 0, progress: 1 },
      { progressToken: 0, progress: 2 },
    ]);
  });

  it('@Header is checked and converted, and is not in the input schema', async () => {
    const client = await open((await startHttp({ plugins: [fixture] })).url);
    const call = async (headers = {}) => (await client.ask('tools/call', { name: 'whoami' }, headers)).result;
    const { tenant, headers } = JSON.parse(textOf(await call({ 'X-Tenant': '7' })));
    expect([tenant, headers['x-tenant'], headers['mcp-session-id']]).toEqual([7, '7', undefined]);
    expect(textOf(await call())).toContain('X-Tenant header is missing');
    expect(textOf(await call({ 'X-Tenant': 'acme' }))).toContain('X-Tenant header is wrong');
    expect(JSON.stringify(await client.ask('tools/list'))).not.toMatch(/tenant/i);
  });

  it('a timeout aborts ctx.signal', async () => {
    const { hold, signals } = holder();
    const client = await open((await startHttp({ plugins: [[hold]], limits: { callMs: 200 } })).url);
    expect(textOf((await client.ask('tools/call', { name: 'hold' })).result)).toContain('limits.callMs');
    expect(signals[0]?.aborted).toBe(true);
  });

  it('ctx.onAbort calls each listener once, and a late one at once', async () => {
    const heard: string[] = [];
    const hold = tool('hold', {
      run: (_, ctx) => {
        ctx.onAbort(() => heard.push('first'));
        ctx.onAbort(() => {
          ctx.onAbort(() => heard.push('late'));
          heard.push('second');
        });
        return new Promise(() => {});
      },
    });
    const client = await open((await startHttp({ plugins: [[hold]], limits: { callMs: 50 } })).url);
    await client.ask('tools/call', { name: 'hold' });
    expect(heard).toEqual(['first', 'late', 'second']);
  });
});

it('nothing from a finished call reaches a later one with the same id', async () => {
  let finished: Context | undefined;
  const first = tool('first', {
    run: (_, ctx) => {
      finished = ctx;
    },
  });
  const second = tool('second', {
    run: () => {
      finished?.progress(1);
      finished?.notify('error', 'late');
    },
  });
  const client = await session((await startHttp({ plugins: [[first, second]] })).url);
  await client.ask('tools/call', { name: 'first', _meta: { progressToken: 'a' } });
  expect(finished).toBeDefined();
  expect(await allOf(client.send('tools/call', { name: 'second' }))).toHaveLength(1);
});

describe('ctx.signal aborts', () => {
  it('when a 2025 client cancels, which also ends the response', async () => {
    const { hold, signals } = holder();
    const { url } = await startHttp({ plugins: [[hold]] });
    const client = await session(url);
    const call = client.send('tools/call', { name: 'hold' });
    await until(() => signals.length);
    await post(
      url,
      { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } },
      client.headers,
    );
    expect(await allOf(call)).toEqual([]);
    expect(signals[0]?.aborted).toBe(true);
  });

  describe.each(ERAS)('when a $era client without a session disconnects', ({ open }) => {
    it.each([{}, { progressToken: 1 }])('before or after its stream has opened: %j', async (_meta) => {
      const { hold, signals } = holder((ctx) => ctx.progress(1));
      const client = await open((await startHttp({ plugins: [[hold]], http: { stateless: true } })).url);
      const leave = new AbortController();
      client.send('tools/call', { name: 'hold', _meta }, {}, leave.signal).catch(() => {});
      await until(() => signals.length);
      expect(signals[0]?.aborted).toBe(false);
      leave.abort();
      await until(() => signals[0]?.aborted);
    });

    it('but not for its other calls, answered or running', async () => {
      const { hold, signals, release } = holder();
      const quick = tool('quick', { run: (_, ctx) => void signals.push(ctx.signal) });
      const client = await open(
        (await startHttp({ plugins: [[hold, quick]], http: { stateless: true } })).url,
      );
      await client.ask('tools/call', { name: 'quick' });
      // By then the connection is free, and takes the next request.
      await new Promise(setImmediate);
      const leave = new AbortController();
      client.send('tools/call', { name: 'hold' }, {}, leave.signal).catch(() => {});
      await until(() => signals.length === 2);
      const staying = client.ask('tools/call', { name: 'hold' });
      await until(() => signals.length === 3);
      leave.abort();
      await until(() => signals[1]?.aborted);
      release();
      expect(textOf((await staying).result)).toBe('released');
      expect(signals.map(({ aborted }) => aborted)).toEqual([false, true, false]);
    });
  });
});

describe('ctx.notify', () => {
  const levelsOf = async (response: Promise<Response>) =>
    paramsOf(await allOf(response), 'message').map(({ level }) => level);

  it("follows each session's own level", async () => {
    const { url } = await startHttp({ plugins: [fixture] });
    const [quiet, other] = [await session(url), await session(url)];
    await quiet.ask('logging/setLevel', { level: 'error' });
    expect(await levelsOf(quiet.send('tools/call', { name: 'chatter' }))).toEqual(['error']);
    expect(await levelsOf(other.send('tools/call', { name: 'chatter' }))).toEqual([
      'debug',
      'warning',
      'error',
    ]);
  });

  it("follows a 2026 request's level, and is silent without one", async () => {
    const client = modern((await startHttp({ plugins: [fixture] })).url);
    const _meta = { 'io.modelcontextprotocol/logLevel': 'warning' };
    expect(await levelsOf(client.send('tools/call', { name: 'chatter', _meta }))).toEqual([
      'warning',
      'error',
    ]);
    expect(await levelsOf(client.send('tools/call', { name: 'chatter' }))).toEqual([]);
  });
});

describe('change notices', () => {
  const UPDATED = { method: 'notifications/resources/updated', params: { uri: 'files://readme' } };
  const CHANGED = { method: 'notifications/tools/list_changed' };

  it('reach a 2025 session for what it has subscribed to, until it unsubscribes', async () => {
    const { url } = await startHttp({ plugins: [fixture] });
    const client = await session(url);
    const stream = messagesOf(await fetch(url, { headers: client.headers }));
    await client.ask('resources/subscribe', { uri: 'files://readme' });
    await modern(url).ask('tools/call', { name: 'announce' });
    expect((await stream.next()).value).toMatchObject(UPDATED);
    expect((await stream.next()).value).toMatchObject(CHANGED);
    await client.ask('resources/unsubscribe', { uri: 'files://readme' });
    await modern(url).ask('tools/call', { name: 'announce' });
    expect((await stream.next()).value).toMatchObject(CHANGED);
  });

  it.each([false, true])('reach a 2026 client for what it listens for (stateless: %s)', async (stateless) => {
    const client = modern((await startHttp({ plugins: [fixture], http: { stateless } })).url);
    const notifications = { resourceSubscriptions: ['files://readme'], toolsListChanged: true };
    const stream = messagesOf(await client.send('subscriptions/listen', { notifications }));
    expect((await stream.next()).value.method).toBe('notifications/subscriptions/acknowledged');
    await client.ask('tools/call', { name: 'announce' });
    expect((await stream.next()).value).toMatchObject(UPDATED);
    expect((await stream.next()).value).toMatchObject(CHANGED);
  });
});
