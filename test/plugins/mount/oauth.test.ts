// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the config's placeholders
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import * as mountPlugin from 'flowforge-mcp/mount';
import { createRemoteJWKSet, jwtVerify } from 'jose';
import Provider from 'oidc-provider';
import { pino } from 'pino';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Stores } from '../../../core/store/index.js';
import type { SignIn } from '../../../plugins/mount/oauth/sign-in.js';
import { signingKey } from '../../support/auth/issuer.js';
import { signIn, startOidc } from '../../support/auth/oidc.js';
import { textOf } from '../../support/clients.js';
import { fillDisk } from '../../support/full-disk.js';
import { Cli, project, run, writeFiles } from '../../support/process.js';
import { serve, startFake } from './fake.js';
import { eventually, here, mount } from './gateway.js';
import { linkFor, mountForPeople } from './people.js';
import { mountedCrm } from './personal-listing.js';

let home: string;
beforeEach(() => {
  home = project();
  vi.stubEnv('XDG_DATA_HOME', home);
});
afterEach(() => void vi.unstubAllEnvs());

/** The user's store, as this instance has it. */
function userStore(name = 'crm') {
  const stores = new Stores({ folder: home }, pino({ level: 'silent' }));
  onTestFinished(() => stores.close());
  return stores.of(name).user;
}

const login = (name: string, entry: object, show: (address: URL) => void) =>
  mountPlugin.login(name, entry, userStore(), show);
const storedSignIn = async () => (await userStore().list<SignIn>())[0];

async function changeSignIn(change: (signIn: SignIn) => object) {
  const { key, value } = await storedSignIn();
  await userStore().set(key, change(value));
}

/** Where 0.4.0 kept the sign-in to "crm". */
function tokenFile(url: string) {
  const id = createHash('sha256').update(`crm\n${url}`).digest('hex').slice(0, 32);
  return join(home, `flowforge-mcp/tokens/${id}.json`);
}

/** A server that takes only tokens that its issuer signed for it, until they are made to expire. */
async function startGuarded(startIssuer: (resource: string) => Promise<string>) {
  const [used, expired] = [new Set<string>(), new Set<string>()];
  let isListingOpen = false;
  const fake = await startFake({}, async ({ url, headers }, response) => {
    if (isListingOpen && !headers.authorization && !headers['x-key']) return;
    if (url === '/metadata') {
      response.setHeader('content-type', 'application/json');
      return response.end(JSON.stringify({ resource: fake.url, authorization_servers: [issuer] }));
    }
    const token = headers.authorization?.slice('Bearer '.length) ?? '';
    const isValid = await jwtVerify(token, keys, { issuer, audience: fake.url }).catch(() => false);
    if (isValid && !expired.has(token)) return void used.add(token);
    const challenge = `Bearer resource_metadata="${new URL('/metadata', fake.url)}", scope="read"`;
    return response.writeHead(401, { 'www-authenticate': challenge }).end();
  });
  const issuer = await startIssuer(fake.url);
  const keys = createRemoteJWKSet(new URL(`${issuer}/jwks`));
  const expire = () => {
    for (const token of used) expired.add(token);
  };
  const allowsListing = () => {
    isListingOpen = true;
  };
  return { ...fake, issuer, used, expire, allowsListing };
}

async function forPeople(resource: string): Promise<string> {
  const { issuer, close } = await startOidc(resource, ['read'], 'ann');
  onTestFinished(close);
  return issuer;
}

async function forPrograms(): Promise<string> {
  let listener: RequestListener;
  const { url, stop } = await serve((request, response) => listener(request, response));
  onTestFinished(stop);
  const { origin } = new URL(url);
  const { kid, privateKey } = signingKey('RS256');
  listener = new Provider(origin, {
    clients: [
      {
        client_id: 'gateway',
        client_secret: 'right-secret',
        grant_types: ['client_credentials'],
        response_types: [],
      },
    ],
    jwks: { keys: [{ kid, ...privateKey.export({ format: 'jwk' }) }] },
    ttl: { ClientCredentials: 600 },
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: () => ({ scope: 'read', accessTokenFormat: 'jwt' }),
      },
    },
  }).callback();
  return origin;
}

/** Plays the browser, to the end. */
async function browse(address: URL, change = (query: URLSearchParams) => query) {
  return fetch(`${address.searchParams.get('redirect_uri')}?${change(await signIn(address))}`);
}

test('login signs in, a running host picks that up, and tokens are refreshed (pitfall 31)', async () => {
  const server = await startGuarded(forPeople);
  const gateway = await mount({ crm: { url: server.url } });
  expect(gateway.log()).toContain('flowforge-mcp login crm');

  const cwd = project({ '.mcp.json': JSON.stringify({ mcpServers: { crm: { url: server.url } } }) });
  const cli = new Cli(['login', 'crm', '--mount', '.mcp.json', '--no-browser'], { cwd });
  const address = await eventually(() => new URL(cli.stdout));
  const stranger = await fetch(`${address.searchParams.get('redirect_uri')}?code=x&state=wrong`);
  expect(stranger.status).toBe(404);
  await browse(address);
  expect(await cli.exited).toBe(0);
  const file = join(home, 'flowforge-mcp/user.db');
  expect(cli.stderr).toContain(file);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readdirSync(cwd)).toEqual(['.mcp.json']);
  await eventually(async () => expect(await gateway.names()).toEqual(['crm_work']));

  server.expire();
  const results = await Promise.all([gateway.call('crm_work'), gateway.call('crm_work')]);
  expect(results.map(textOf)).toEqual(['ran work', 'ran work']);
  expect([...server.used].at(-1)).toBe((await storedSignIn()).value.tokens.access_token);

  server.expire();
  await changeSignIn((stored) => ({ ...stored, tokens: { ...stored.tokens, refresh_token: 'revoked' } }));
  expect(textOf(await gateway.call('crm_work'))).toMatch(/invalid_grant.*flowforge-mcp login crm/);
  const written = gateway.log() + cli.stdout + cli.stderr + readFileSync(file, 'latin1');
  for (const token of server.used) expect(written).not.toContain(token);

  expect(await run(['login', 'crm', '--mount', '.mcp.json', '--forget'], { cwd })).toMatchObject({
    status: 0,
  });
  expect(await storedSignIn()).toBeUndefined();
});

test('rotated tokens that cannot be written are kept, for a new mount too, and are written later', async () => {
  const server = await startGuarded(forPeople);
  await login('crm', { url: server.url }, (address) => void browse(address));
  const gateway = await mount({ crm: { url: server.url } });
  const before = await storedSignIn();
  const freeSpace = fillDisk();

  for (let round = 0; round < 2; round++) {
    server.expire();
    expect(textOf(await gateway.call('crm_work'))).toBe('ran work');
  }
  expect(gateway.log()).toMatch(/kept in memory.*user.db cannot be written.*SQLITE_FULL/);
  expect(await (await mount({ crm: { url: server.url } })).names()).toEqual(['crm_work']);
  expect(await storedSignIn()).toEqual(before);
  freeSpace();
  await eventually(async () =>
    expect((await storedSignIn()).value.tokens.access_token).toBe([...server.used].at(-1)),
  );
});

describe('a refresh token that is good only once', () => {
  /** Its sign-in is in a file of 0.4.0, and has expired. It answers no refresh until `refusals` requests have had a 401. */
  async function startRotating(refusals = 1) {
    const state = { round: 0, replays: 0, valid: '', refusals };
    const fake = await startFake({}, async (request, response) => {
      if (request.url !== '/token') {
        if (request.headers.authorization === `Bearer ${state.valid}`) return undefined;
        state.refusals--;
        return response.writeHead(401).end();
      }
      const isReplay =
        new URLSearchParams(await text(request)).get('refresh_token') !== `refresh-${state.round}`;
      state[isReplay ? 'replays' : 'round']++;
      await eventually(() => expect(state.refusals).toBeLessThan(1));
      state.valid = isReplay ? 'revoked' : `access-${state.round}`;
      const tokens = { access_token: state.valid, refresh_token: `refresh-${state.round}`, expires_in: 3600 };
      return response
        .writeHead(isReplay ? 400 : 200, { 'content-type': 'application/json' })
        .end(JSON.stringify(isReplay ? { error: 'invalid_grant' } : tokens));
    });
    const tokens = { access_token: 'access-0', refresh_token: 'refresh-0' };
    const signIn = {
      version: 1,
      authorizationServer: new URL(fake.url).origin,
      client: { client_id: 'app' },
      tokens,
    };
    writeFiles('/', { [tokenFile(fake.url)]: JSON.stringify(signIn) });
    return { url: fake.url, state };
  }

  test('is used once by two processes that need it at the same moment', async () => {
    const { url, state } = await startRotating(2);
    const config = JSON.stringify({ plugins: [], mcpServers: { crm: { url, required: true } } });
    const call = () => run(['call', 'crm_work'], { cwd: project({ 'flowforge.config.json': config }) });

    for (const { stdout } of await Promise.all([call(), call()])) expect(stdout).toContain('ran work');
    expect(state).toMatchObject({ round: 1, replays: 0 });
  });

  test("is used by a host that finds another host's token expired too", async () => {
    const { url, state } = await startRotating();
    const gateway = await mount({ crm: { url } });
    state.valid = 'none';
    await changeSignIn((stored) => ({
      ...stored,
      tokens: { ...stored.tokens, access_token: 'theirs' },
      expiresAt: 1,
    }));

    expect(textOf(await gateway.call('crm_work'))).toBe('ran work');
  });

  test('is not sent again, by any host, once the server has refused it', async () => {
    const { url, state } = await startRotating();
    const gateways = [await mount({ crm: { url } }), await mount({ crm: { url } })];
    Object.assign(state, { round: 5, valid: 'none' });

    for (const gateway of [...gateways, ...gateways])
      expect(textOf(await gateway.call('crm_work'))).toMatch(/invalid_grant.*flowforge-mcp login crm/);
    expect(state.replays).toBe(1);
  });

  test('is not taken again from a token file that was imported', async () => {
    const { url, state } = await startRotating();
    const original = readFileSync(tokenFile(url));
    await mount({ crm: { url } });
    writeFileSync(tokenFile(url), original);

    expect(await (await mount({ crm: { url } })).names()).toEqual(['crm_work']);
    expect(state).toMatchObject({ round: 1, replays: 0 });
  });
});

test('a token file of 0.4.0 is moved into the store, whole, and a newer sign-in is refused by name', async () => {
  const fixture = readFileSync(here('../../fixtures/sign-in-1.json'), 'utf8');
  const { url } = await startFake({}, ({ headers }, response) =>
    headers.authorization === 'Bearer fixture-access-token' ? undefined : response.writeHead(401).end(),
  );
  const file = tokenFile(url);
  const names = async () => (await mount({ crm: { url, required: true } })).names();
  writeFiles('/', { [file]: JSON.stringify({ ...JSON.parse(fixture), version: 2 }) });
  await expect(names()).rejects.toThrow(/json is .*newer release.*login crm/);
  expect(existsSync(file)).toBe(true);

  writeFileSync(file, fixture);
  const freeSpace = fillDisk();
  expect(await names()).toEqual(['crm_work']);
  expect(existsSync(file)).toBe(true);
  freeSpace();
  expect(await names()).toEqual(['crm_work']);
  expect(existsSync(file)).toBe(false);
  expect((await storedSignIn()).value).toMatchObject(JSON.parse(fixture));
  expect(await names()).toEqual(['crm_work']);

  await changeSignIn((stored) => ({ ...stored, version: 2 }));
  await expect(names()).rejects.toThrow(/user.db is .*newer release.*login crm/);
});

test('a sign-in that is denied fails, and one that makes no sense is refused', async () => {
  const { url } = await startGuarded(forPeople);
  const deny = (query: URLSearchParams) =>
    new URLSearchParams({ state: String(query.get('state')), error: 'access_denied' });

  await expect(login('crm', { url }, (address) => void browse(address, deny))).rejects.toThrow(
    'access_denied',
  );
  await expect(login('crm', { url: (await startFake()).url }, () => {})).rejects.toThrow(
    'does not ask for OAuth',
  );
  await expect(login('crm', { command: 'x' }, () => {})).rejects.toMatchObject({ id: 'login-impossible' });
  expect(readdirSync(home)).toEqual([]);
});

test('client credentials get a token, and another when it expires (pitfall 31)', async () => {
  const server = await startGuarded(forPrograms);
  const entry = (clientSecret: string, more = {}) => ({
    url: server.url,
    oauth: { clientId: 'gateway', clientSecret, ...more },
  });
  const gateway = await mount({
    crm: entry('right-secret', { issuer: server.issuer }),
    bad: entry('wrong-secret', { issuer: server.issuer }),
    unpinned: entry('right-secret'),
    direct: entry('right-secret', { tokenUrl: `${server.issuer}/token` }),
    misled: entry('right-secret', { issuer: 'https://issuer.invalid' }),
  });
  expect((await gateway.names()).sort()).toEqual(['crm_work', 'direct_work']);
  server.expire();

  expect(textOf(await gateway.call('crm_work'))).toBe('ran work');
  expect(server.got('tools/call')).toHaveLength(1);
  expect(gateway.log()).toMatch(/bad is down.*invalid_client/);
  expect(gateway.log()).toMatch(RegExp(`unpinned is down.*set oauth.issuer to ${server.issuer}`));
  expect(gateway.log()).not.toContain('-secret');
});

test("the token of login never stands in for a caller's own", async () => {
  const server = await startGuarded(forPeople);
  const entry = { url: server.url, oauth: { perUser: true } };
  await mountPlugin.login('up', entry, userStore('up'), (address) => void browse(address));
  const shared = await mount({ up: { url: server.url } });
  expect(await shared.names()).toEqual(['up_work']);
  await shared.close();
  server.allowsListing();
  server.used.clear();

  for (const own of [entry, { url: server.url, headers: { 'X-Key': '${user:KEY}' } }]) {
    const host = await mountForPeople(own, { ann: 'not-a-valid-token' });
    expect(await host.as('ann')).toMatch(/HTTP 401.*did not run/);
    expect(await host.as('eve')).toBe(linkFor('eve'));
  }
  expect([server.used.size, server.got('tools/call')]).toEqual([0, []]);
});

test('lock reads a listing with the token of login, which a serving host never does', async () => {
  const server = await startGuarded(forPeople);
  const entry = { url: server.url, oauth: { perUser: true } };
  await login('crm', entry, (address) => void browse(address));
  const mounted = mountedCrm(entry);
  expect((await mounted.lock()).report).toContain('crm_work');
  server.used.clear();
  expect(await (await mounted.serve()).ann.names()).toEqual(['crm_connect']);
  expect(server.used.size).toBe(0);
});

test('login goes to the authorizationUrl of the entry, without discovery', async () => {
  const server = await startFake({}, ({ url }, response) =>
    url === '/redeem'
      ? response
          .setHeader('content-type', 'application/json')
          .end('{"access_token":"t","token_type":"Bearer"}')
      : response.writeHead(401).end(),
  );
  const [authorizationUrl, tokenUrl] = ['/ask', '/redeem'].map((path) => new URL(path, server.url).href);
  const oauth = { perUser: true, clientId: 'host', authorizationUrl, tokenUrl };
  let page = '';
  await login('crm', { url: server.url, oauth }, ({ pathname, searchParams: query }) => {
    page = pathname;
    void fetch(`${query.get('redirect_uri')}?code=c&state=${query.get('state')}`);
  });
  expect([page, (await storedSignIn())?.value.tokens.access_token]).toEqual(['/ask', 't']);
});

test("client credentials that an entry names are sent beside a caller's claim, and got once", async () => {
  const server = await startGuarded(forPrograms);
  const oauth = { clientId: 'gateway', clientSecret: 'right-secret', issuer: server.issuer };
  const host = await mountForPeople({ url: server.url, oauth, headers: { 'X-User': '${caller:sub}' } }, {});
  for (const name of ['ann', 'bob']) await host.as(name);

  expect(server.got('tools/call').map(({ headers }) => headers['x-user'])).toEqual(['ann', 'bob']);
  expect(server.used.size).toBe(1);
});

describe('a server that is its own authorization server', () => {
  const SECRET = 'q8Zk+3vT/9xw+Lm0aA==';

  /** A token is the list of its scopes, and each request needs the one in `state.needs`. */
  async function startOwn(metadata = {}) {
    const state = { needs: 'read', asked: [] as URLSearchParams[], logins: [] as unknown[] };
    const fake = await startFake({}, async (request, response) => {
      const { origin, pathname } = new URL(request.url ?? '', fake.url);
      const reply = (body: object) =>
        response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
      if (pathname === '/.well-known/oauth-authorization-server') {
        return reply({
          issuer: origin,
          authorization_endpoint: `${origin}/authorize`,
          token_endpoint: `${origin}/token`,
          response_types_supported: ['code'],
          code_challenge_methods_supported: ['S256'],
          ...metadata,
        });
      }
      if (pathname === '/token') {
        const form = new URLSearchParams(await text(request));
        state.asked.push(form);
        state.logins.push(atob(request.headers.authorization?.slice('Basic '.length) ?? ''));
        return reply({ access_token: `may ${form.get('scope') ?? form.get('code')}` });
      }
      if (pathname !== '/mcp') return response.writeHead(404).end();
      const scopes = request.headers.authorization?.split(' ');
      if (scopes?.includes(state.needs)) return undefined;
      const challenge = `Bearer ${scopes ? 'error="insufficient_scope", ' : ''}scope="${state.needs}"`;
      return response.writeHead(scopes ? 403 : 401, { 'www-authenticate': challenge }).end();
    });
    return { ...fake, state };
  }

  function approve({ searchParams: query }: URL): void {
    const answer = new URLSearchParams({
      code: String(query.get('scope')),
      state: String(query.get('state')),
    });
    void fetch(`${query.get('redirect_uri')}?${answer}`);
  }

  test('gets a secret that is form-encoded within Basic, and a wider token when it wants one', async () => {
    const { url, state, got } = await startOwn();
    const oauth = { clientId: 'app', clientSecret: SECRET };
    const gateway = await mount({ crm: { url, oauth }, narrow: { url, oauth: { ...oauth, scope: 'read' } } });
    state.needs = 'write';

    expect(textOf(await gateway.call('crm_work'))).toBe('ran work');
    expect(textOf(await gateway.call('narrow_work'))).toContain('"read write". Add them to oauth.scope');
    expect(got('tools/call')).toHaveLength(1);
    expect(state.asked.at(-1)?.get('scope')).toBe('read write');
    expect(state.logins[0]).toBe(`app:${encodeURIComponent(SECRET)}`);
  });

  test('cannot have the secret sent elsewhere, for a program or a person', async () => {
    const other = await startOwn();
    const { url } = await startOwn({ token_endpoint: new URL('/token', other.url).href });
    const oauth = { clientId: 'app', clientSecret: SECRET };

    expect((await mount({ crm: { url, oauth } })).log()).toContain('set oauth.issuer');
    await expect(
      login('crm', { url, oauth: { ...oauth, grant: 'authorization_code' } }, approve),
    ).rejects.toThrow('set oauth.issuer');
    expect(other.state.asked).toEqual([]);
  });

  test('that wants another scope is told all that are needed, and the next sign-in is picked up', async () => {
    const { url, state } = await startOwn();
    await login('crm', { url, oauth: { clientId: 'app' } }, approve);
    const gateway = await mount({ crm: { url } });
    state.needs = 'write';

    expect(textOf(await gateway.call('crm_work'))).toMatch(/"read write".*login crm/);
    await login('crm', { url, oauth: { clientId: 'app', scope: 'read write' } }, approve);
    expect(textOf(await gateway.call('crm_work'))).toBe('ran work');
  });

  test('is given oauth.redirectUri as it is written', async () => {
    const { url, state } = await startOwn();
    const spare = await serve(() => {});
    const redirectUri = `http://localhost:${new URL(spare.url).port}/oauth/done`;
    const entry = { url, oauth: { clientId: 'app', redirectUri } };

    await expect(login('crm', entry, approve)).rejects.toThrow(/EADDRINUSE.*oauth.redirectUri/);
    await spare.stop();
    await login('crm', entry, approve);
    expect(state.asked[0]?.get('redirect_uri')).toBe(redirectUri);
  });

  test.each([
    [{ code_challenge_methods_supported: undefined }, 'PKCE'],
    [{}, 'oauth.clientId'],
  ])('with the metadata %j is refused, naming %s', async (metadata, cause) => {
    await expect(login('crm', { url: (await startOwn(metadata)).url }, approve)).rejects.toThrow(cause);
  });
});
