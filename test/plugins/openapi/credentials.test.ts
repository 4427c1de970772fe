import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import flowforge from 'flowforge-mcp/flowforge';
import openapi from 'flowforge-mcp/openapi';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../../core/config/parse.js';
import { startHost } from '../../../core/host/index.js';
import { connectFirst, connectSecond, startHttp, textOf } from '../../support/clients.js';
import { project, run } from '../../support/process.js';
import { as, TWO_KEYS } from '../mount/gateway.js';
import {
  answer,
  bodyOf,
  fileOf,
  type Handler,
  hostOf,
  oneOperation,
  parameter,
  serve,
  startApi,
} from './support.js';

const KEYS = {
  headers: { Authorization: 'token header-secret', Cookie: 'sid=cookie-secret' },
  query: { key: 'query/secret+' },
};
const redirect = (status: number, location: string) => answer('', status, { location });
const inTurn =
  (...handlers: Handler[]): Handler =>
  (request, response) =>
    (handlers.shift() ?? answer({}))(request, response);

test("each API gets its own credentials, and none of the MCP request's headers but those it forwards", async () => {
  const [first, second] = [await startApi(), await startApi()];
  const spec = fileOf(oneOperation('GET /a', { parameters: [parameter('header', 'X-User-Key')] }));
  const { url } = await startHttp({
    plugins: [
      { use: openapi, name: 'one', options: { spec, baseUrl: first.url, headers: { 'X-Key': 'first' } } },
      { use: openapi, name: 'two', options: { spec, baseUrl: second.url, forwardHeaders: ['X-User-Key'] } },
    ],
  });
  for (const user of ['ann', 'bob']) {
    const client = await connectFirst(
      url,
      {},
      { Authorization: 'Bearer mcp', Cookie: 'a=b', 'X-User-Key': user },
    );
    for (const name of ['one_run', 'two_run']) await client.callTool({ name });
    expect(
      (await client.listTools()).tools.map(({ inputSchema }) => Object.keys(inputSchema.properties ?? {})),
    ).toEqual([['X-User-Key'], []]);
  }
  const chosen = ({ requests }: typeof first) =>
    requests.map(({ headers }) =>
      Object.entries(headers)
        .filter(([name]) => /^(x-|auth|cookie|content|mcp)/.test(name))
        .join(),
    );
  expect(chosen(first)).toEqual(['x-key,first', 'x-key,first']);
  expect(chosen(second)).toEqual(['x-user-key,ann', 'x-user-key,bob']);
});

test("what the entry supplies is no argument, and neither are the connection's headers", async () => {
  const headers = ['authorization', 'Host', 'Content-Length', 'Accept'].map((name) =>
    parameter('header', name),
  );
  const parameters = [
    ...headers,
    parameter('query', 'key', { required: true }),
    parameter('cookie', 'sid'),
    parameter('cookie', 'theme'),
  ];
  const { inputOf, sent } = await serve(oneOperation('GET /a', { parameters }), KEYS);
  expect(Object.keys(inputOf().properties)).toEqual(['theme']);
  expect(await sent({ theme: 'dark' })).toMatchObject({
    url: '/a?key=query%2Fsecret%2B',
    headers: { authorization: 'token header-secret', cookie: 'sid=cookie-secret; theme=dark' },
  });
});

test('a credential that the API echoes is masked, and a setting is not', async () => {
  const headers = {
    ...KEYS.headers,
    'X-Api-Version': '2022-11-28',
    'X-Basic-Auth': `Basic ${btoa('me:basic-secret')}`,
  };
  const { api, call } = await serve(oneOperation('GET /a'), { ...KEYS, headers });
  for (const status of [200, 500]) {
    api.handler = (request, response) => {
      const echo = JSON.stringify([request.url, request.headers, KEYS.query.key, 'basic-secret']).replaceAll(
        's',
        '\\u0073',
      );
      answer(echo, status, { link: `<${request.url}>; rel=next` })(request, response);
    };
    const result = JSON.stringify(await call('run'));
    expect(result).toMatch(/\[redacted\].*2022-11-28/);
    expect(result).not.toContain('secret');
  }
  api.handler = answer('header-secret', 200, { 'content-type': 'application/octet-stream' });
  expect(await call('run')).toMatchObject({
    isError: true,
    text: expect.stringContaining('holds a credential'),
  });
});

test('text that cannot be decoded is not given as bytes if it holds a credential', async () => {
  const { api, call } = await serve(oneOperation('GET /a'), KEYS);
  for (const body of [
    Buffer.from('ü query%2Fsecret%2B', 'latin1'),
    Buffer.from('header-secret', 'utf16le'),
  ]) {
    api.handler = answer(body, 200, { 'content-type': 'text/csv' });
    expect((await call('run')).text).toContain('holds a credential');
  }
});

test('no credential is in the log, the audit or the lock', async () => {
  const api = await startApi((request, response) =>
    request.url.startsWith('/spec')
      ? answer(oneOperation('GET /a'))(request, response)
      : answer([request.url, request.headers], 401)(request, response),
  );
  const apis = { shop: { spec: `${api.url}/spec?key=spec-secret`, baseUrl: api.url, ...KEYS } };
  const config = { apis, log: { level: 'trace' }, audit: { to: 'audit.log', arguments: true } };
  const cwd = project({ '.flowforgerc.json': JSON.stringify(config) });
  const outputs = [await run(['lock'], { cwd }), await run(['call', 'shop_run'], { cwd })];
  const files = ['flowforge.lock.json', 'audit.log'].map((file) => readFileSync(join(cwd, file), 'utf8'));
  expect(outputs[1]?.stderr).toContain('401');
  expect(files).toEqual([expect.stringContaining('shop_run'), expect.stringContaining('shop_run')]);
  expect(JSON.stringify([outputs, files])).not.toContain('secret');
});

test('a write that answers a file with a credential is still a success', async () => {
  const { api, call } = await serve(oneOperation('POST /a'), KEYS);
  api.handler = answer('header-secret', 200, { 'content-type': 'application/zip' });
  const { isError, text } = await call('run');
  expect([Boolean(isError), text]).toEqual([
    false,
    expect.stringMatching(/holds a credential.*do not send it again/),
  ]);
});

test.each<[string, object, unknown, unknown]>([
  [
    "a scheme's parameter",
    { headers: { Authorization: 'Token token="bare-secret"' } },
    ['bare-secret'],
    ['[redacted]'],
  ],
  ['a number, as JSON', { query: { key: 12345678 } }, [12345678, 9123456789], ['[redacted]', 9123456789]],
  [
    'a short key, but not inside a word',
    { query: { key: 'demo' } },
    ['demos', 'k%3Ddemo', '\ndemo'],
    ['demos', 'k%3D[redacted]', '\n[redacted]'],
  ],
  [
    'no short value of another name',
    { query: { assignee: 'anna', author: 'bert', keyword: 'bugs' } },
    ['anna', 'bert', 'bugs'],
    ['anna', 'bert', 'bugs'],
  ],
  [
    'no ordinary word',
    { query: { status: 'published' }, headers: { 'X-Environment': 'production' } },
    ['published', 'production'],
    ['published', 'production'],
  ],
  [
    'a key that is encoded anew',
    { query: { api_key: 'Ab3+xY9/Qr7s==' } },
    ['Ab3%2bxY9/Qr7s%3d%3d', btoa('Ab3+xY9/Qr7s==')],
    ['[redacted]', '[redacted]'],
  ],
  ['no flag', { query: { session: true } }, [true], [true]],
])('masking takes %s', async (_, options, echoed, shown) => {
  const { api, call } = await serve(oneOperation('GET /a'), options);
  api.handler = answer(echoed);
  expect(JSON.parse((await call('run')).text)).toEqual(shown);
});

test("a key in the base URL's path is not in a file's URI", async () => {
  const api = await startApi(answer(Buffer.of(255), 200, { 'content-type': 'application/pdf' }));
  const { call } = await hostOf({
    spec: fileOf(oneOperation('GET /a')),
    baseUrl: `${api.url}/v1/bot1234:path-secret`,
  });
  expect((await call('run')).content).toMatchObject([{ resource: { uri: `${api.url}/v1/[redacted]/a` } }]);
});

test("a key in the base URL's path, and a header that the document calls a key, are masked in a failure", async () => {
  const api = await startApi(({ url, headers }, response) =>
    response.writeHead(404).end(`Cannot GET ${url} for ${headers['x-shop']}`),
  );
  const components = { securitySchemes: { main: { type: 'apiKey', in: 'header', name: 'X-Shop' } } };
  const { call } = await hostOf({
    spec: fileOf(oneOperation('GET /a', {}, { components })),
    baseUrl: `${api.url}/bot123456-MadeUpMadeUp`,
    headers: { 'X-Shop': 'opensesame' },
  });
  expect((await call('run')).text).toContain('Cannot GET /[redacted]/a for [redacted]');
});

test('a parameter that a lenient server takes for a fixed one is no argument', async () => {
  const parameters = [parameter('query', 'ORG'), parameter('header', 'X_Tenant'), parameter('cookie', 'SID')];
  const entry = { query: { org: 'acme' }, headers: { 'X-Tenant': 'acme', Cookie: 'sid=1' } };
  expect((await serve(oneOperation('GET /a', { parameters }), entry)).inputOf().properties).toEqual({});
});

test.each(['Authorization', 'X-API-Key', 'Mcp-Session-Id'])(
  'forwarding %s, which the host keeps to itself, stops startup',
  async (header) => {
    const shop = {
      spec: fileOf(oneOperation('GET /a')),
      baseUrl: (await startApi()).url,
      forwardHeaders: [header],
    };
    await expect(startHttp({ plugins: [], ...TWO_KEYS, apis: { shop } })).rejects.toMatchObject({
      id: 'header-not-forwarded',
      message: expect.stringContaining(header.toLowerCase()),
    });
  },
);

test('a header that a refused reload has hidden refuses the call, until `auth` gives it back', async () => {
  const api = await startApi();
  const spec = fileOf(oneOperation('GET /a'));
  const shop = { spec, baseUrl: api.url, headers: { 'X-Key': 'service-account' }, forwardHeaders: ['X-Key'] };
  const plugins = [{ use: flowforge, options: { apiUrl: api.url, apiKeyHeader: 'X-Key' } }];
  const secret = 'host-key-'.repeat(5);
  const configOf = (header: string) =>
    parseConfig({
      transport: 'http',
      http: { port: 0 },
      log: { level: 'silent' },
      limits: { shutdownMs: 200 },
      auth: { type: 'api-key', header, keys: [{ name: 'ann', secret, scopes: ['flowforge:read'] }] },
      plugins,
      apis: { shop },
    });
  const host = await startHost(configOf('X-Host-Key'));
  onTestFinished(host.close);
  const { url } = await host.listen();
  const call = async (name: string, headers: Record<string, string>) =>
    textOf(await (await connectSecond(url, {}, headers)).callTool({ name }));

  await expect(host.reload(configOf('X-Key'))).rejects.toThrow();
  const hostKey = { 'x-key': secret };
  expect(await call('shop_run', hostKey)).toMatch(/not sent.*names x-key/);
  expect(await call('flowforge_health_check', hostKey)).toContain('apiKeyHeader cannot be X-Key');
  expect(api.requests).toEqual([]);

  await host.reload(configOf('X-Host-Key'));
  await call('shop_run', { 'x-host-key': secret, 'x-key': 'her-own-key' });
  expect(api.last().headers['x-key']).toBe('her-own-key');
});

test('without auth, Authorization is forwarded', async () => {
  const api = await startApi();
  const shop = { spec: fileOf(oneOperation('GET /a')), baseUrl: api.url, forwardHeaders: ['Authorization'] };
  const { url } = await startHttp({ plugins: [], apis: { shop } });
  await (await connectFirst(url, {}, { Authorization: 'Bearer mine' })).callTool({ name: 'shop_run' });
  expect(api.last().headers.authorization).toBe('Bearer mine');
});

describe('a document from a URL, without baseUrl', () => {
  const oauth = { clientId: 'host', clientSecret: 'client-secret' };

  test.each<object>([
    { headers: KEYS.headers },
    { query: KEYS.query },
    { forwardHeaders: ['X-Key'] },
    { oauth },
  ])('cannot send %j to another origin, by its servers or by a redirect', async (entry) => {
    const third = await startApi(answer(oneOperation('GET /a')));
    const naming = await startApi(answer(oneOperation('GET /a', {}, { servers: [{ url: third.url }] })));
    const redirecting = await startApi(redirect(302, third.url));
    for (const { url } of [naming, redirecting]) {
      await expect(hostOf({ spec: url, ...entry })).rejects.toMatchObject({
        id: 'openapi-base-url',
        message: expect.stringContaining(`set \`baseUrl\` to ${third.url}`),
      });
    }
    expect(JSON.stringify(third.requests)).not.toContain('secret');
  });

  test("gives an operation's own server nothing, and needs no baseUrl if the entry has nothing to give", async () => {
    const third = await startApi();
    const servers = [{ url: third.url }];
    const own = await startApi(answer(oneOperation('GET /a', { servers })));
    const open = await startApi(answer(oneOperation('GET /a', {}, { servers })));
    await (await hostOf({ spec: own.url, ...KEYS })).call('run');
    await (await hostOf({ spec: open.url })).call('run');
    expect(third.requests).toHaveLength(2);
    expect(JSON.stringify(third.requests)).not.toContain('secret');
  });
});

describe('cookies', () => {
  async function startShop(cookies: boolean, config = {}) {
    let count = 0;
    const api = await startApi((request, response) => {
      const { cookie } = request.headers;
      const set = cookie ? undefined : { 'set-cookie': `visit=visitor-${++count}; HttpOnly` };
      answer([cookie], 200, set)(request, response);
    });
    const shop = { spec: fileOf(oneOperation('GET /a')), baseUrl: api.url, cookies };
    const { url } = await startHttp({ plugins: [], ...config, apis: { shop } });
    return { url, sent: () => api.requests.map(({ headers }) => headers.cookie) };
  }
  const CALL = { name: 'shop_run' };

  test('go back for the caller that got them, and their echo is masked', async () => {
    const { url, sent } = await startShop(true, TWO_KEYS);
    const [ann, bob] = [await connectSecond(url, {}, as('ann')), await connectSecond(url, {}, as('bob'))];
    for (const client of [ann, bob, bob]) await client.callTool(CALL);
    expect(textOf(await ann.callTool(CALL))).toBe('["visit=[redacted]"]');
    expect(sent()).toEqual([undefined, undefined, 'visit=visitor-2', 'visit=visitor-1']);
  });

  test('are not kept by default, or for a caller whom nothing tells from others', async () => {
    for (const [cookies, connect] of [
      [false, connectFirst],
      [true, connectSecond],
    ] as const) {
      const { url, sent } = await startShop(cookies);
      const client = await connect(url);
      await client.callTool(CALL);
      expect(JSON.stringify(await client.callTool(CALL)).includes('cookie was not kept')).toBe(cookies);
      expect(sent()).toEqual([undefined, undefined]);
    }
  });
});

test('a key in the base URL is a credential too', async () => {
  const api = await startApi((request, response) => answer([request.url])(request, response));
  const { call } = await hostOf({
    spec: fileOf(oneOperation('GET /a')),
    baseUrl: `${api.url}/v1?key=url-secret`,
  });
  expect([(await call('run')).text, api.last().url]).toEqual([
    '["/v1/a?key=[redacted]"]',
    '/v1/a?key=url-secret',
  ]);
});

describe('redirects', () => {
  test('credentials follow within the origin, and end for good outside it', async () => {
    const { api, call } = await serve(oneOperation('GET /a'), KEYS);
    const other = await startApi(redirect(302, `${api.url}/admin`));
    api.handler = inTurn(redirect(301, '/b'), (request, response) =>
      redirect(307, other.url + request.url)(request, response),
    );
    expect((await call('run')).text).toBe('{}');
    expect(api.requests.map(({ url, headers }) => [url, headers.authorization])).toEqual([
      ['/a?key=query%2Fsecret%2B', 'token header-secret'],
      ['/b?key=query%2Fsecret%2B', 'token header-secret'],
      ['/admin', undefined],
    ]);
    expect(other.last().url).toBe('/b');
    expect(JSON.stringify(other.requests)).not.toContain('secret');
  });

  test('a write moves only by 307 or 308 within the origin, and its result is read after a 303', async () => {
    const { api, call } = await serve(oneOperation('POST /a', bodyOf({})));
    const other = await startApi();
    api.handler = inTurn(
      redirect(308, '/b'),
      redirect(303, '/result'),
      answer({}),
      redirect(307, other.url),
      redirect(301, '/c'),
    );
    expect((await call('run', { body: 1 })).content).toMatchObject([
      { text: '{}' },
      { text: 'The API answered 303 See Other. This was read from its Location: /result' },
    ]);
    for (const status of [307, 301]) {
      expect(await call('run', { body: 1 })).toMatchObject({
        isError: true,
        text: expect.stringMatching(`${status}[^]*not followed`),
      });
    }
    expect(api.requests.map(({ method, url, body }) => `${method} ${url} ${body}`)).toEqual([
      'POST /a 1',
      'POST /b 1',
      'GET /result ',
      'POST /a 1',
      'POST /a 1',
    ]);
    expect(other.requests).toEqual([]);
  });

  test.each<[string, Handler]>([
    ['is refused', answer({}, 404)],
    ['breaks off', (_, response) => response.destroy()],
  ])('a write is not blamed if the read of its result %s', async (_, failure) => {
    const { api, call } = await serve(oneOperation('POST /a'));
    api.handler = inTurn(redirect(303, '/result'), failure, redirect(302, '/login'), failure);
    const [done, unsure] = [await call('run'), await call('run')];
    expect([Boolean(done.isError), done.text]).toEqual([
      false,
      expect.stringMatching(/303.*do not send it again.\nLocation: \/result$/),
    ]);
    expect([unsure.isError, unsure.text]).toEqual([
      true,
      expect.stringMatching(/302.*may have been carried out.*\nLocation: \/login$/),
    ]);
  });

  test.each<[string, Handler]>([
    ['before its answer', (_, response) => response.destroy()],
    [
      'within its answer',
      (_, response) => response.writeHead(200, { 'content-length': 9 }).write('{', () => response.destroy()),
    ],
  ])('an error names the server that failed %s', async (_, failure) => {
    const { api, call } = await serve(oneOperation('GET /a'));
    const last = await startApi(failure);
    const middle = await startApi(redirect(302, `${last.url}/c?signature=s3cret`));
    api.handler = redirect(302, middle.url);
    const said = `it redirected to ${last.url}, where the connection was closed`;
    expect((await call('run')).text).toContain(`The request to ${api.url} failed: ${said}`);
  });

  test('a loop ends', async () => {
    const { api, call } = await serve(oneOperation('GET /a'));
    api.handler = redirect(302, '/a');
    expect([(await call('run')).isError, api.requests.length]).toEqual([true, 6]);
  });
});

test("the API's credentials fetch the document only at the API's origin", async () => {
  const site = await startApi(answer(oneOperation('GET /a')));
  await hostOf({ spec: site.url, baseUrl: (await startApi()).url, ...KEYS });
  await hostOf({ spec: site.url, baseUrl: site.url, ...KEYS });
  expect(site.requests.map(({ headers }) => headers.authorization)).toEqual([
    undefined,
    'token header-secret',
  ]);
});

describe('oauth', () => {
  const oauth = { clientId: 'host', clientSecret: 'client-secret' };
  const documentWith = (tokenUrl: string) => ({
    openapi: '3.0.0',
    paths: { '/a': { get: {}, post: {} } },
    components: { securitySchemes: { main: { type: 'oauth2', flows: { clientCredentials: { tokenUrl } } } } },
  });

  test('calls share a token; a refused one is replaced, and only a read is sent again', async () => {
    const { api, call } = await serve(documentWith('/token'), { oauth: { ...oauth, scope: 'read' } });
    let [issued, oldestValid] = [0, 1];
    api.handler = (request, response) => {
      if (request.url === '/token')
        return answer({ access_token: `access-${++issued}`, expires_in: 3600 })(request, response);
      const { authorization = '' } = request.headers;
      return answer({ authorization }, Number(authorization.at(-1)) >= oldestValid ? 200 : 401)(
        request,
        response,
      );
    };
    const [{ text }] = await Promise.all([call('get_a'), call('get_a')]);
    expect([issued, text]).toEqual([1, '{"authorization":"Bearer [redacted]"}']);
    expect(api.requests[0]).toMatchObject({
      body: 'grant_type=client_credentials&scope=read',
      headers: { authorization: `Basic ${btoa('host:client-secret')}` },
    });
    oldestValid = 2;
    expect((await call('get_a')).isError).toBeFalsy();
    oldestValid = 3;
    expect((await call('post_a')).text).toContain('401');
    expect((await call('post_a')).isError).toBeFalsy();
    expect(api.requests.filter(({ method, url }) => `${method} ${url}` === 'POST /a')).toHaveLength(2);
  });

  test("an operation's token has the scopes that the document requires, else the client's usual ones", async () => {
    const paths = { '/a': { get: {}, post: { security: [{ main: ['write', 'read'] }] } } };
    const { api, call } = await serve(
      { ...documentWith('/token'), paths, security: [{ main: ['old'] }] },
      { oauth },
    );
    api.handler = (request, response) => {
      const scope = new URLSearchParams(request.body).get('scope');
      if (scope === 'old') return answer({ error: 'invalid_scope' }, 400)(request, response);
      return answer({ access_token: `for ${scope}` })(request, response);
    };
    for (const [tool, token] of [
      ['post_a', 'Bearer for read write'],
      ['get_a', 'Bearer for null'],
    ] as const) {
      await call(tool);
      expect(api.last().headers.authorization).toBe(token);
    }
  });

  test('an expired token is renewed, from a server that takes the secret only in the form', async () => {
    const issuer = await startApi((request, response) =>
      answer({ access_token: 'brief', expires_in: -1 }, request.body.includes('client_secret=') ? 200 : 401)(
        request,
        response,
      ),
    );
    const { sent } = await serve(oneOperation('GET /a'), { oauth: { ...oauth, tokenUrl: issuer.url } });
    await sent();
    expect((await sent()).headers.authorization).toBe('Bearer brief');
    expect(issuer.requests).toHaveLength(4);
  });

  test("the document cannot send the secret elsewhere, and the issuer's refusal does not show it", async () => {
    const issuer = await startApi(
      answer({ error: 'invalid_client', error_description: 'client-secret' }, 401),
    );
    await expect(serve(documentWith(issuer.url), { oauth })).rejects.toMatchObject({
      id: 'openapi-token-url',
    });
    expect(issuer.requests).toEqual([]);
    const { text } = await (
      await serve(documentWith(''), { oauth: { ...oauth, tokenUrl: issuer.url } })
    ).call('get_a');
    expect(text).toContain('401 invalid_client');
    expect(text).not.toContain('client-secret');
  });
});
