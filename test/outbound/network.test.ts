import { once } from 'node:events';
import { createServer, type RequestListener, request, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { createRequire } from 'node:module';
import { type AddressInfo, connect } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { brotliCompressSync, constants, gzipSync } from 'node:zlib';
import { sendRequest } from 'flowforge-mcp';
import { afterAll, afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { isPublicAddress } from '../../core/outbound/address.js';
import { connect as connectFlowForge, setVariables } from '../plugins/flowforge/harness.js';
import { startFake } from '../plugins/mount/fake.js';
import { child, mount } from '../plugins/mount/gateway.js';
import { answer, fileOf, hostOf, oneOperation, startApi } from '../plugins/openapi/support.js';
import { Certificates } from '../support/auth/certificates.js';

const certificates = new Certificates();
afterAll(() => certificates.remove());
beforeEach(() => {
  for (const name of ['HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY', 'NO_PROXY', 'SSL_CERT_FILE'])
    for (const spelling of [name, name.toLowerCase()]) vi.stubEnv(spelling, undefined);
});
afterEach(() => void vi.unstubAllEnvs());

async function listen(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

async function startTls(listener: RequestListener): Promise<string> {
  const pair = { key: certificates.text('ec.key'), cert: certificates.text('ec-chain.crt') };
  return `https://127.0.0.1:${await listen(createTlsServer(pair, listener))}`;
}

/** A proxy that reaches only loopback, and notes what it was asked for. */
async function startProxy() {
  const seen: string[] = [];
  const logins = new Set<unknown>();
  const server = createServer((incoming, outgoing) => {
    const { method, url = '', headers } = incoming;
    const { port, pathname, search } = new URL(url);
    seen.push(url);
    logins.add(headers['proxy-authorization']);
    const onward = request({ host: '127.0.0.1', port, path: pathname + search, method, headers }, (reply) => {
      outgoing.writeHead(Number(reply.statusCode), reply.headers).flushHeaders();
      reply.pipe(outgoing);
    });
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
  }).on('connect', ({ url = '', headers }, socket) => {
    seen.push(`CONNECT ${url}`);
    logins.add(headers['proxy-authorization']);
    const onward = connect(Number(url.split(':')[1]), '127.0.0.1');
    for (const end of [socket, onward]) end.on('error', () => {});
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(onward).pipe(socket);
  });
  return { host: `127.0.0.1:${await listen(server)}`, seen, logins };
}

test('mounts, APIs, documents, tokens and FlowForge all go through the proxy', async () => {
  setVariables();
  const proxy = await startProxy();
  vi.stubEnv('http_proxy', `http://me:p%40ss@${proxy.host}`);
  vi.stubEnv('NO_PROXY', '');
  const [fake, api] = [
    await startFake(),
    await startApi(answer({ ...oneOperation('GET /a'), access_token: 'x' })),
  ];
  const oauth = { clientId: 'host', clientSecret: 'client-secret', tokenUrl: `${api.url}/token` };

  await (await mount({ up: { url: fake.url } })).call('up_work');
  await (await hostOf({ spec: `${api.url}/spec`, oauth })).call('run');
  await (await connectFlowForge({ apiUrl: api.url, apiKey: 'key' })).call('health_check');

  const paths = ['/spec', '/token', '/a', '/api/v1/health'];
  expect(new Set(proxy.seen)).toEqual(new Set([fake.url, ...paths.map((path) => api.url + path)]));
  expect([...proxy.logins]).toEqual([`Basic ${btoa('me:p@ss')}`]);
});

test.each([
  [undefined, false],
  ['', true],
  ['*', false],
  ['example.com, 127.0.0.0/24', false],
  ['127.0.0.1:1', true],
])('with NO_PROXY as %j, loopback is proxied: %s', async (exceptions, isProxied) => {
  const [proxy, api] = [await startProxy(), await startApi()];
  vi.stubEnv('HTTP_PROXY', proxy.host);
  vi.stubEnv('no_proxy', exceptions);

  await (await sendRequest(api.url)).read(100);
  expect([api.requests.length, proxy.seen.length > 0]).toEqual([1, isProxied]);
});

test('a proxy that is written wrongly is not bypassed, or quoted', async () => {
  const api = await startApi();
  vi.stubEnv('HTTP_PROXY', 'http://me:hush@:x');
  vi.stubEnv('NO_PROXY', '');

  await expect(sendRequest(api.url)).rejects.toMatchObject({
    wasSent: false,
    message: expect.stringMatching(/^HTTP_PROXY is not an address(?!.*hush)/),
  });
  expect(api.requests).toEqual([]);
});

test('HTTPS is tunnelled, and SSL_CERT_FILE is trusted', async () => {
  const proxy = await startProxy();
  const url = await startTls((_, response) => response.end('inside'));
  vi.stubEnv('HTTPS_PROXY', `http://me:pw@${proxy.host}`);
  vi.stubEnv('NO_PROXY', '');

  await expect(sendRequest(url)).rejects.toMatchObject({ wasSent: false });
  vi.stubEnv('SSL_CERT_FILE', certificates.path('root.crt'));
  expect(String(await (await sendRequest(url)).read(100))).toBe('inside');
  expect(proxy.seen).toContain(`CONNECT ${new URL(url).host}`);
  expect([...proxy.logins]).toEqual([`Basic ${btoa('me:pw')}`]);
});

test.each(['127.0.0.1', 'localhost', '2130706433', '[::1]', '[::ffff:127.0.0.1]'])(
  'publicOnly opens no connection to %s, directly or through a proxy',
  async (host) => {
    const connected = vi.fn();
    const port = await listen(createServer().on('connection', connected));
    const proxy = await startProxy();
    vi.stubEnv('NO_PROXY', '');

    for (const through of ['', `http://${proxy.host}`]) {
      vi.stubEnv('HTTP_PROXY', through);
      for (const scheme of ['http', 'https'])
        await expect(sendRequest(`${scheme}://${host}:${port}`, { publicOnly: true })).rejects.toMatchObject({
          code: 'PRIVATE_ADDRESS',
          wasSent: false,
        });
    }
    expect(connected).not.toHaveBeenCalled();
    expect(proxy.seen).toEqual([]);
  },
);

test('publicOnly does not take over the open connection of another request', async () => {
  const url = `http://localhost:${await listen(createServer((_, response) => response.end('inside')))}`;
  expect(String(await (await sendRequest(url)).read(100))).toBe('inside');
  await nextTurn();

  await expect(sendRequest(url, { publicOnly: true })).rejects.toMatchObject({ code: 'PRIVATE_ADDRESS' });
});

test('only global unicast addresses count as public', () => {
  const special =
    '0.0.0.0 10.1.2.3 100.64.0.1 169.254.1.1 172.31.0.1 192.168.0.1 198.18.0.1 224.0.0.1 255.255.255.255 ' +
    ':: ::ffff:10.0.0.1 64:ff9b::a00:1 2001::1 2002:a00:1:: fd00::1 fe80::1%lo ff02::1 nonsense';
  expect(special.split(' ').filter(isPublicAddress)).toEqual([]);
  expect(['172.32.0.1', '100.128.0.1', '2a00::1'].map(isPublicAddress)).toEqual([true, true, true]);
});

test('a write that fails at the TLS handshake is not said to have been sent', async () => {
  const baseUrl = await startTls((_, response) => response.end());
  const { text } = await (await hostOf({ spec: fileOf(oneOperation('POST /a')), baseUrl })).call('run');

  expect(text).toContain('NODE_EXTRA_CA_CERTS');
  expect(text).not.toContain('may have been carried out');
});

test("a child gets the network's settings, unless its entry has its own, and their password is masked", async () => {
  const { host } = await startProxy();
  vi.stubEnv('https_proxy', `http://me:made-up-password@${host}`);
  vi.stubEnv('SSL_CERT_FILE', certificates.path('root.crt'));
  const gateway = await mount({ usual: child(), own: child({ HTTPS_PROXY: '' }) });

  expect((await gateway.json('usual_about')).env).toMatchObject({
    https_proxy: `http://[redacted]@${host}`,
    NO_PROXY: expect.stringContaining('localhost'),
    SSL_CERT_FILE: certificates.path('root.crt'),
  });
  expect((await gateway.json('own_about')).env).not.toHaveProperty('https_proxy');
});

test.each(['Content-Length: 300000\r\n', ''])(
  'a slow reader gets all of a body whose connection then closes (%j)',
  async (length) => {
    const head = `HTTP/1.1 200 OK\r\nConnection: close\r\n${length}\r\n`;
    const port = await listen(createServer(({ socket }) => socket.end(head + 'x'.repeat(300_000))));
    let size = 0;
    for await (const chunk of (await sendRequest(`http://127.0.0.1:${port}`)).chunks()) {
      size += chunk.length;
      for (let turn = 0; turn < 50; turn++) await nextTurn();
    }
    expect(size).toBe(300_000);
  },
);

test('a header in UTF-8 does not spoil the answer', async () => {
  const whole =
    'HTTP/1.1 200 OK\r\nContent-Disposition: inline; filename="€.txt"\r\nContent-Length: 2\r\n\r\nok';
  const port = await listen(createServer(({ socket }) => socket.end(whole)));

  expect(String(await (await sendRequest(`http://127.0.0.1:${port}`)).read(100))).toBe('ok');
});

test('a Location in UTF-8 is followed to the same bytes', async () => {
  const api = await startApi(({ url }, response) =>
    url === '/a'
      ? response.socket?.end(
          'HTTP/1.1 302 Found\r\nLocation: /é?q=日\r\nConnection: close\r\nContent-Length: 0\r\n\r\n',
        )
      : response.end(),
  );
  await (await hostOf({ spec: fileOf(oneOperation('GET /a')), baseUrl: api.url })).call('run');

  expect(api.last().url).toBe(encodeURI('/é?q=日'));
});

test.each([
  ['DELETE', 204],
  ['GET', 304],
  ['HEAD', 200],
])('the answer to %s with %i has no body, whatever its Content-Length', async (method, status) => {
  const head = `HTTP/1.1 ${status} Fine\r\nContent-Length: 42\r\n\r\n`;
  const port = await listen(createServer(({ socket }) => socket.write(head)));

  expect(await (await sendRequest(`http://127.0.0.1:${port}`, { method })).read(100)).toHaveLength(0);
});

test.each([
  ['gzip', gzipSync('whole', { finishFlush: constants.Z_SYNC_FLUSH }), ''],
  ['gzip', gzipSync('whole', { finishFlush: constants.Z_SYNC_FLUSH }), 'Content-Length: 999\r\n'],
  [
    'br',
    brotliCompressSync('whole', { finishFlush: constants.BROTLI_OPERATION_FLUSH }),
    'Content-Length: 999\r\n',
  ],
])(
  'a stream in %s that is cut gives what did arrive, and then fails (%#)',
  async (encoding, body, length) => {
    const head = Buffer.from(`HTTP/1.1 200 OK\r\nContent-Encoding: ${encoding}\r\n${length}\r\n`);
    const port = await listen(createServer(({ socket }) => socket.end(Buffer.concat([head, body]))));
    const chunks = (await sendRequest(`http://127.0.0.1:${port}`)).chunks();

    expect(String((await chunks.next()).value)).toBe('whole');
    await expect(chunks.next()).rejects.toMatchObject({ name: 'NetworkError' });
  },
);

test('a proxy that never answers CONNECT fails the request, as not sent', async () => {
  const silent = createServer().on('connect', (_, socket) => socket.resume().on('end', () => socket.end()));
  vi.stubEnv('HTTPS_PROXY', `127.0.0.1:${await listen(silent)}`);
  vi.stubEnv('NO_PROXY', '');

  const sending = sendRequest(await startTls(() => {}), { method: 'POST' });
  await once(silent, 'connect');
  // undici keeps a clock of its own. The first tick starts its new timers, and the second passes the 10 s.
  const { tick } = createRequire(import.meta.url)('undici/lib/util/timers.js');
  tick(1000);
  tick(11_000);

  await expect(sending).rejects.toMatchObject({
    wasSent: false,
    message: expect.stringMatching(/timed out.*through the proxy/),
  });
});
