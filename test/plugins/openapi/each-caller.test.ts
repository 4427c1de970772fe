import type { CredentialRequest } from 'flowforge-mcp';
import openapi from 'flowforge-mcp/openapi';
import { describe, expect, it } from 'vitest';
import { claim, user } from '../../credentials/support.js';
import { guard } from '../../support/hooks.js';
import { testHost } from '../../support/test-host.js';
import { answer, fileOf, oneOperation, parameter, serve, startApi } from './support.js';

const PER_USER = { perUser: true, clientId: 'host', issuer: 'https://login.example.com' };
const READ = oneOperation('GET /items');
const TOKENS = { tokens: { api: ['first-token', 'second-token'] } };

describe('headers and query', () => {
  const headers = { 'X-Key': user('KEY'), 'X-User': claim('name') };
  const parameters = [parameter('header', 'x-user'), parameter('query', 'as'), parameter('query', 'page')];
  const start = () =>
    serve(oneOperation('GET /items', { parameters }), { headers, query: { as: claim('name') } });

  it("have each caller's own values, whose parameters stay hidden", async () => {
    const { as, api, inputOf } = await start();
    expect(Object.keys(inputOf().properties)).not.toEqual(
      expect.arrayContaining([expect.stringMatching(/user|^as$/)]),
    );
    api.handler = (request, response) => answer({ key: request.headers['x-key'] })(request, response);
    for (const [name, KEY] of [
      ['Zoë&admin=1', 'Zoë-own-key'],
      ['李', 'li-own-key'],
    ] as const) {
      const { text } = await (await as({ claims: { name }, secrets: { KEY } })).call('run');
      const { url, headers: sent } = api.last();
      expect([...new URL(url, api.url).searchParams]).toEqual([['as', name]]);
      expect(
        [sent['x-user'], sent['x-key']].map((bytes) => Buffer.from(String(bytes), 'latin1').toString()),
      ).toEqual([name, KEY]);
      expect(JSON.parse(text)).toEqual({ key: '[redacted]' });
    }
  });

  it('send nothing for a caller who lacks one', async () => {
    const { as, api } = await start();
    for (const caller of [{}, { claims: { name: 'a' } }, { secrets: { KEY: 'own-key' } }])
      expect((await (await as(caller)).call('run')).text).toMatch(/^Nothing was run/);
    expect(api.requests).toEqual([]);
  });
});

describe("a caller's own token", () => {
  const sentTokens = (api: Awaited<ReturnType<typeof startApi>>) =>
    api.requests.map(({ headers }) => headers.authorization);

  it.each([PER_USER, { exchange: true }])('is never replaced by a shared credential: %j', async (oauth) => {
    const options = {
      oauth,
      headers: { Authorization: 'Bearer shared-token' },
      forwardHeaders: ['authorization'],
    };
    const { as, api } = await serve(READ, options);
    const headers = { authorization: 'Bearer forwarded' };
    expect((await (await as({ scopes: [], headers })).call('run')).isError).toBe(true);
    await (await as({ ...TOKENS, headers })).call('run');
    expect(sentTokens(api)).toEqual(['Bearer first-token']);
  });

  it.each([
    ['GET', ['Bearer first-token', 'Bearer second-token'], '401'],
    ['POST', ['Bearer first-token'], 'was not sent again'],
  ])('is renewed once after a 401, and only a read is sent again: %s', async (method, sent, said) => {
    const { api, call } = await serve(
      oneOperation(`${method} /items`),
      { oauth: PER_USER },
      { caller: TOKENS },
    );
    api.handler = answer('"first-token second-token"', 401);
    const { text } = await call('run');
    expect(sentTokens(api)).toEqual(sent);
    expect(text).toContain(said);
    expect(text).not.toMatch(/\w-token/);
  });

  it("goes only to the API's origin, and another origin's 401 does not end it", async () => {
    const other = await startApi(answer({}, 401));
    const { api, call } = await serve(READ, { oauth: PER_USER }, { caller: TOKENS });
    api.handler = answer({}, 302, { location: other.url });
    await call('run');
    expect([sentTokens(api), sentTokens(other)]).toEqual([['Bearer first-token'], [undefined]]);
  });
});

it("cookies stay with one caller, and end when that caller's key changes", async () => {
  const { as, api } = await serve(READ, { cookies: true, headers: { 'X-Key': user('KEY') } });
  api.handler = answer({}, 200, { 'set-cookie': 'visit=1' });
  for (const [sub, KEY] of [
    ['a', 'one'],
    ['a', 'one'],
    ['b', 'one'],
    ['a', 'two'],
  ] as const)
    await (await as({ sub, secrets: { KEY } })).call('run');
  expect(api.requests.map(({ headers }) => headers.cookie)).toEqual([
    undefined,
    'visit=1',
    undefined,
    undefined,
  ]);
});

describe('what the credential hook is asked', () => {
  async function start(oauth: object, flow: object) {
    const api = await startApi();
    const asked: CredentialRequest[] = [];
    const securitySchemes = { people: { type: 'oauth2', flows: { authorizationCode: flow } } };
    const document = oneOperation(
      'GET /items',
      { security: [{ people: ['read', 'admin'] }] },
      { components: { securitySchemes } },
    );
    const options = { spec: fileOf(document), baseUrl: api.url, oauth };
    const vault = guard('credential', (request) => `token-${asked.push(request)}`);
    const { call } = await testHost({
      plugins: [{ use: openapi, name: 'api', options }, vault],
      caller: { scopes: [] },
    });
    return { api, asked, call: () => call('api_run') };
  }
  const client = { perUser: true, clientId: 'host' };
  const elsewhere = {
    authorizationUrl: 'https://login.example.com/a',
    tokenUrl: 'https://login.example.com/t',
  };

  it("has the document's endpoints and scopes, and a scope that a 403 asks for", async () => {
    const { api, asked, call } = await start(client, { authorizationUrl: '/a', tokenUrl: '/t' });
    api.handler = answer({}, 403, { 'www-authenticate': 'Bearer error="insufficient_scope", scope="more"' });
    await call();
    const target = { mode: 'perUser', url: `${api.url}/`, clientId: 'host', scope: 'admin read' };
    expect(asked.map(({ need, refused }) => [need.kind === 'oauth' && need.target, refused])).toEqual(
      [undefined, { token: 'token-1', scope: 'more' }].map((refused) => [
        { ...target, authorizationUrl: `${api.url}/a`, tokenUrl: `${api.url}/t` },
        refused,
      ]),
    );
  });

  it('has endpoints at another origin only if the config names that origin', async () => {
    await expect(start(client, elsewhere)).rejects.toThrow('If you trust it, set `oauth.tokenUrl`');
    const { asked, call } = await start({ ...client, tokenUrl: elsewhere.tokenUrl, scope: 'own' }, elsewhere);
    await call();
    expect(asked[0]?.need).toMatchObject({ target: { ...elsewhere, scope: 'own' } });
  });

  it.each([
    [client, 'does not say where people sign in'],
    [{ ...PER_USER, exchange: true }, 'only one of'],
    [{ perUser: true }, 'oauth.clientId'],
    [{ clientId: 'host' }, 'oauth.clientSecret'],
    [{ ...PER_USER, audience: 'shop' }, 'needs exchange'],
    [{ ...PER_USER, tokenUrl: elsewhere.tokenUrl }, 'or neither'],
  ])('is never %j', async (oauth, message) => {
    await expect(start(oauth, {})).rejects.toThrow(message);
  });
});
