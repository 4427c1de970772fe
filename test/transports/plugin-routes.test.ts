import { request } from 'node:http';
import { type ConfigInput, definePlugin, ToolError } from 'flowforge-mcp';
import { describe, expect, it, vi } from 'vitest';
import { startHttp, startReloadable } from '../support/clients.js';
import { composite, route } from '../support/hooks.js';
import { gate, testHost, tool } from '../support/test-host.js';

const key = (name: string, scopes: string[]) => ({
  name,
  secret: `${name}-0123456789-0123456789-0123456789`,
  scopes,
});
const [OPS, GUEST] = [key('ops', ['ops']), key('guest', [])];
const as = ({ secret }: typeof OPS) => ({ authorization: `Bearer ${secret}` });

const echo = async (request: Request, ctx) =>
  Response.json({
    who: ctx.tokenInfo?.sub,
    authorization: request.headers.get('authorization'),
    body: await request.text(),
    path: new URL(request.url).pathname,
  });
const ran = vi.fn(echo);
const web = definePlugin({
  name: 'web',
  routes: [
    route({ method: 'POST', path: '/ops', scopes: ['ops'] }, ran),
    route({ method: 'GET', path: '/files/*' }, echo),
    route({ method: 'GET', path: '/files/top' }, () => Response.redirect('https://example.com/')),
    route({ method: 'POST', path: '/open', public: true }, ran),
    route({ method: 'GET', path: '/throws' }, () => Promise.reject(new Error('db password'))),
    route({ method: 'GET', path: '/refuses' }, () => Promise.reject(new ToolError('Say which.'))),
    route({ method: 'GET', path: '/nothing' }, () => 'text'),
    route({ method: 'GET', path: '/hangs' }, () => new Promise(() => {})),
    route({ method: 'GET', path: '/calls' }, async (_, ctx, catalog) =>
      Response.json(await catalog.call('admin', {}, ctx)),
    ),
  ],
  tools: [tool('admin', { scopes: ['ops'] })],
});

async function start(config: ConfigInput = {}) {
  ran.mockClear();
  const { url } = await startHttp({
    plugins: [web],
    auth: { type: 'api-key', keys: [OPS, GUEST] },
    ...config,
  });
  const send = (path: string, init: RequestInit = {}) =>
    fetch(new URL(path, url), { redirect: 'manual', ...init });
  return {
    url,
    send,
    post: (path: string, headers = {}, body = 'hi') => send(path, { method: 'POST', headers, body }),
  };
}

it('needs credentials and its scopes, and never gets the credentials', async () => {
  const { post } = await start();
  expect((await post('/ops')).status).toBe(401);
  const forbidden = await post('/ops', as(GUEST));
  expect([forbidden.status, ran.mock.calls]).toEqual([403, []]);
  expect(await (await post('/ops/', as(OPS))).json()).toEqual({
    who: 'ops',
    authorization: null,
    body: 'hi',
    path: '/ops/',
  });
});

it("the entry's scopes and unscoped: deny apply too", async () => {
  const scoped = await start({ plugins: [{ use: web, scopes: ['ops'] }] });
  const closed = await start({ unscoped: 'deny' });
  const statusOf = async ({ send }: typeof scoped, who: typeof OPS) =>
    (await send('/files', { headers: as(who) })).status;
  expect([await statusOf(scoped, OPS), await statusOf(scoped, GUEST), await statusOf(closed, OPS)]).toEqual([
    200, 403, 403,
  ]);
  expect((await closed.post('/open')).status).toBe(200);
});

it('a public route skips authentication, but not the checks of Host, Origin and size', async () => {
  const { url, post, send } = await start({ limits: { messageBytes: 2000 } });
  const withHost = new Promise((resolve) =>
    request(new URL('/open', url), { method: 'POST', headers: { host: 'evil.example' } }, (answer) =>
      resolve(answer.resume().statusCode),
    ).end(),
  );
  expect(await withHost).toBe(403);
  expect((await post('/open', { origin: 'https://evil.example' })).status).toBe(403);
  expect((await post('/open', {}, 'x'.repeat(2001))).status).toBe(413);
  const chunked = { method: 'POST', body: new Blob(['x'.repeat(2001)]).stream(), duplex: 'half' };
  expect((await send('/open', chunked as RequestInit)).status).toBe(413);
  expect(ran).not.toHaveBeenCalled();
  expect(await (await post('/open', { authorization: 'Basic own' })).json()).toEqual({
    authorization: 'Basic own',
    body: 'hi',
    path: '/open',
  });
});

it.each([
  ['GET', '/files/a/b', 200, '"path":"/files/a/b"'],
  ['HEAD', '/files', 200, ''],
  ['GET', '/files/top', 302, ''],
  ['GET', '/files/%74op', 302, ''],
  ['GET', '/filesystem', 404, 'Nothing is here'],
  ['PUT', '/ops', 405, 'This route takes POST'],
  ['GET', '/throws', 500, 'under reference'],
  ['GET', '/nothing', 500, 'under reference'],
  ['GET', '/refuses', 400, '{"error":"Say which."}'],
  ['GET', '/hangs', 504, 'limits.callMs'],
])('%s %s gets %i', async (method, path, status, part) => {
  const { url, send } = await start({ limits: { callMs: 200 } });
  const response = await send(path, { method, headers: { ...as(OPS), origin: new URL(url).origin } });
  const body = await response.text();
  expect([response.status, body]).toEqual([status, expect.stringContaining(part)]);
  expect(body).not.toContain('password');
});

it('requests that wait count against limits.runningBytes', async () => {
  const [started, done] = [gate(), gate()];
  const slow = route({ method: 'POST', path: '/slow', public: true }, async () => {
    started.open();
    await done.opened;
    return new Response();
  });
  const { post } = await start({
    plugins: [definePlugin({ name: 'web', routes: [slow] })],
    limits: { runningBytes: 100_000 },
  });
  const first = post('/slow', {}, 'x'.repeat(40_000));
  await started.opened;
  expect((await post('/slow', {}, 'x'.repeat(40_000))).status).toBe(503);
  done.open();
  expect([(await first).status, (await post('/slow')).status]).toEqual([200, 200]);
});

it('each request has one audit line, except a GET that succeeds', async () => {
  const lines: unknown[] = [];
  const { post, send } = await start({ audit: { to: (line) => lines.push(line) } });
  await post('/ops', as(OPS));
  for (const path of ['/files', '/throws']) await send(path, { headers: as(OPS) });
  expect(lines).toMatchObject([
    { caller: 'ops', plugin: 'web', route: 'POST /ops', outcome: 'ok' },
    { route: 'GET /throws', outcome: 'internal_error' },
  ]);
});

describe('an endless stream', () => {
  const cancelled = vi.fn();
  const pull = (controller) => controller.enqueue(new Uint8Array(1024));
  const stream = route(
    { method: 'GET', path: '/stream' },
    () => new Response(new ReadableStream({ pull, cancel: cancelled })),
  );
  const config = {
    plugins: [definePlugin({ name: 'web', routes: [stream] })],
    auth: { type: 'api-key' as const, keys: [OPS, GUEST] },
  };

  it.each([
    ['a HEAD', { method: 'HEAD' }, undefined, 60_000],
    ['the removal of its key', {}, { auth: { type: 'api-key' as const, keys: [GUEST] } }, 60_000],
    ['any reload, within limits.callMs', {}, {}, 100],
  ])('is ended by %s', async (_, init, changes, callMs) => {
    cancelled.mockClear();
    const host = await startReloadable({ ...config, limits: { callMs, shutdownMs: 1 } });
    const response = await fetch(new URL('/stream', host.url), { ...init, headers: as(OPS) });
    expect(response.status).toBe(200);
    if (changes) await host.reload(changes);
    await vi.waitFor(() => expect(cancelled).toHaveBeenCalledOnce(), { timeout: 20_000 });
  });
});

it('a nested call that needs consent is refused, even with confirmByToken', async () => {
  const { send } = await start({ tools: { confirmDestructive: true, confirmByToken: true } });
  expect(await (await send('/calls', { headers: as(OPS) })).text()).toContain('cannot pass a question on');
});

it('a shutdown waits for a download', async () => {
  const { open, opened } = gate();
  async function* parts() {
    yield Buffer.from('first ');
    await opened;
    yield Buffer.from('last');
  }
  const download = route({ method: 'GET', path: '/file' }, () => new Response(ReadableStream.from(parts())));
  const host = await startHttp({
    plugins: [definePlugin({ name: 'web', routes: [download] })],
    limits: { shutdownMs: 20_000 },
  });
  const response = await fetch(new URL('/file', host.url));
  void host.close();
  setTimeout(open, 300);
  expect(await response.text()).toBe('first last');
});

it('calls tools as its caller', async () => {
  const { send } = await start();
  expect(await (await send('/calls', { headers: as(OPS) })).json()).toEqual({
    content: [{ type: 'text', text: 'admin' }],
  });
  expect(await (await send('/calls', { headers: as(GUEST) })).json()).toMatchObject({ isError: true });
});

it.each(['list', 'call'])('a public route has no caller, so it cannot %s tools', async (verb) => {
  const run = vi.fn();
  const open = route({ method: 'GET', path: '/open', public: true }, async (_, ctx, catalog) =>
    Response.json(await (verb === 'list' ? catalog.list(ctx) : catalog.call('plain', {}, ctx))),
  );
  const { send } = await start({
    plugins: [definePlugin({ name: 'web', routes: [open], tools: [tool('plain', { run })] })],
  });
  expect([(await send('/open')).status, run.mock.calls]).toEqual([500, []]);
});

it('a test host serves it, as its caller', async () => {
  const host = await testHost({ plugins: [web], caller: { scopes: ['ops'], sub: 'ann' } });
  const init = { method: 'POST', body: 'hi' };
  expect(await (await host.fetch('/ops', init)).json()).toMatchObject({ who: 'ann', body: 'hi' });
  expect((await (await host.as({ scopes: [] })).fetch('/ops', init)).status).toBe(403);
  expect((await host.fetch('/absent')).status).toBe(404);
});

it("answers its nested call's questions with elicit, also those from further down", async () => {
  const run = vi.fn(() => 'Swept.');
  const calls = route({ method: 'POST', path: '/calls' }, async (_, ctx, catalog) => {
    const seen: string[] = [];
    const result = await catalog.call('tidy', {}, ctx, {
      async elicit({ message }: { message: string }) {
        seen.push(message);
        return { action: 'accept', content: { confirm: true } };
      },
      onAudit: ({ outcome }: { outcome: string }) => seen.push(outcome),
    });
    return Response.json([...seen, result.content[0].text]);
  });
  const tidy = composite(
    'tidy',
    async (ctx, catalog) => (await catalog.call('sweep', {}, ctx)).isError ?? 'Tidy.',
    {
      annotations: { destructiveHint: false },
    },
  );
  const host = await testHost({
    plugins: [definePlugin({ name: 'web', routes: [calls], tools: [tidy, tool('sweep', { run })] })],
    tools: { confirmDestructive: true },
  });
  expect(await (await host.fetch('/calls', { method: 'POST' })).json()).toEqual([
    'input_required',
    'Run sweep? It may change or delete data.',
    'ok',
    'Tidy.',
  ]);
  expect(run).toHaveBeenCalledOnce();
});
