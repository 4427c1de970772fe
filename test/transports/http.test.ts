import { createHost } from 'flowforge-mcp';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import fixture from '../protocol/fixture.js';
import { holder } from '../protocol/holder.js';
import {
  allOf,
  ERAS,
  initialize,
  modern,
  post,
  rpc,
  session,
  startHttp,
  textOf,
} from '../support/clients.js';
import { rawMessage } from './sockets.js';

const plugins = [fixture];
const ECHO = { name: 'echo', arguments: { text: 'hi' } };
const JSON_ONLY = { accept: 'application/json' };

describe.each(ERAS)('for a $era client', ({ open }) => {
  it('any Accept that allows an answer is served', async () => {
    const client = await open((await startHttp({ plugins })).url);
    for (const accept of ['*/*', 'application/*', '', 'application/json', 'text/event-stream']) {
      expect(textOf((await client.ask('tools/call', ECHO, { accept })).result)).toBe('hi');
    }
    expect((await client.send('tools/call', ECHO, { accept: 'text/html' })).status).toBe(406);
  });

  it('one that takes only JSON gets one body, without progress or logs', async () => {
    const client = await open((await startHttp({ plugins })).url);
    const _meta = { progressToken: 1, 'io.modelcontextprotocol/logLevel': 'debug' };
    const response = await client.send('tools/call', { name: 'chatter', _meta }, JSON_ONLY);
    expect(response.headers.get('content-type')).toMatch(/^application\/json/);
    expect(await response.json()).toMatchObject({ result: { content: [{ text: 'said' }] } });
  });

  it('the path may have a final slash or a query', async () => {
    const { url } = await startHttp({ plugins });
    for (const suffix of ['/', '?a=1', '/?a=/b']) {
      expect(textOf((await (await open(url + suffix)).ask('tools/call', ECHO)).result)).toBe('hi');
    }
  });

  it('a quiet stream gets keep-alive comments, and tells a proxy not to buffer', async () => {
    const { hold } = holder((ctx) => ctx.progress(1));
    const client = await open((await startHttp({ plugins: [[hold]] })).url);
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const response = await client.send('tools/call', { name: 'hold', _meta: { progressToken: 1 } });
    expect(response.headers.get('x-accel-buffering')).toBe('no');
    vi.advanceTimersByTime(15_000);
    let received = '';
    for await (const chunk of response.body ?? []) {
      received += Buffer.from(chunk);
      if (/^:/m.test(received)) break;
    }
    expect(received).toMatch(/^: keep-?alive$/m);
  });
});

it('a request with no Accept header at all is served', async () => {
  const { url } = await startHttp({ plugins });
  expect(await rawMessage(url, initialize()).read()).toMatch(/^HTTP\/1.1 200.*serverInfo/s);
});

it('a question for a 2025 client that takes only JSON fails at once, with the fix', async () => {
  const client = await session((await startHttp({ plugins })).url, { elicitation: {} });
  const { result } = await client.ask(
    'tools/call',
    { name: 'interview', arguments: { topic: 'x' } },
    JSON_ONLY,
  );
  expect(result.isError).toBe(true);
  expect(textOf(result)).toContain('text/event-stream');
});

it('a batch gets one answer for each of its requests', async () => {
  const { url } = await startHttp({ plugins });
  const { headers } = await session(url, {}, '2025-03-26');
  const answers = await allOf(post(url, [rpc('ping', {}, 1), rpc('tools/call', ECHO, 2)], headers));
  expect(
    answers
      .flat()
      .map(({ id }) => id)
      .sort(),
  ).toEqual([1, 2]);
});

it('what is not a request is refused with its reason', async () => {
  const { url } = await startHttp({ plugins });
  const refusal = async (body: string, headers = {}) => {
    const response = await post(url, body, headers);
    return [response.status, (await allOf(response))[0]?.error.code];
  };
  expect(await refusal('{"jsonrpc"')).toEqual([400, -32_700]);
  for (const body of ['null', '7', '{}']) expect(await refusal(body)).toEqual([400, -32_600]);
  expect((await refusal('[]'))[0]).toBe(400);
  expect((await refusal('{}', { 'content-type': 'text/plain' }))[0]).toBe(415);
  expect((await fetch(url, { method: 'PUT' })).status).toBe(405);
  expect((await fetch(url, { headers: modern(url).headers })).status).toBe(405);
  expect(await allOf(post(url, { jsonrpc: '2.0', id: 1, result: 'bad answer' }))).toEqual([
    { jsonrpc: '2.0', error: expect.anything() },
  ]);
});

describe('Host and Origin', () => {
  it.each([
    ['host', 'app.example', 'allowedHosts'],
    ['origin', 'https://app.example', 'allowedOrigins'],
  ])('a foreign %s gets a 403 that names the setting which lets it in', async (header, value, setting) => {
    const send = async (http = {}, sent = value) =>
      rawMessage((await startHttp({ plugins, http })).url, initialize(), { [header]: sent }).read();
    expect(await send()).toMatch(new RegExp(`^HTTP/1.1 403.*http.${setting}`, 's'));
    expect(await send({ [setting]: [value] })).toMatch(/^HTTP\/1.1 200/);
    expect(await send({ publicUrl: 'https://app.example' })).toMatch(/^HTTP\/1.1 200/);
    expect(await send({ [setting]: [value] }, `${value}.other.example`)).toMatch(/^HTTP\/1.1 403/);
  });

  it('a preflight is answered before auth, and errors expose the challenge', async () => {
    const { url } = await startHttp({ plugins, auth: { type: 'api-key', secret: 'k'.repeat(32) } });
    const origin = 'http://localhost:5173';
    const preflight = await fetch(url, { method: 'OPTIONS', headers: { origin } });
    expect(preflight.status).toBe(204);
    expect(preflight.headers.get('access-control-allow-headers')?.toLowerCase().split(', ')).toEqual(
      expect.arrayContaining(['authorization', 'mcp-session-id', 'mcp-method', 'mcp-name', 'x-api-key']),
    );
    const { status, headers } = await post(url, initialize(), { origin });
    expect([status, headers.get('access-control-allow-origin')]).toEqual([401, origin]);
    expect(headers.get('access-control-expose-headers')).toMatch(/Mcp-Session-Id.*WWW-Authenticate/);
  });

  it('a browser can read a 2026 answer and a 2026 refusal', async () => {
    const client = modern((await startHttp({ plugins })).url);
    const origin = 'http://localhost:5173';
    for (const [name, status] of [
      ['echo', 200],
      ['other', 400],
    ] as const) {
      const response = await client.send('tools/call', ECHO, { origin, 'mcp-name': name });
      expect([response.status, response.headers.get('access-control-allow-origin')]).toEqual([
        status,
        origin,
      ]);
    }
  });

  it('a host that is not loopback is refused without auth, before it could listen', async () => {
    await expect(
      createHost({ plugins, http: { host: '0.0.0.0' }, log: { level: 'silent' } }),
    ).rejects.toThrow('auth must be written out');
  });
});
