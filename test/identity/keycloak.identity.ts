// The guide's recipe for Keycloak, on a real one.
import { afterAll, beforeAll, describe, expect, onTestFailed, onTestFinished, test } from 'vitest';
import { freePort } from '../support/auth/sockets.js';
import { type Message, modern, post, textOf } from '../support/clients.js';
import { APP_NAME, App, type AppOptions, SDKS, statusOf } from './app.js';
import { Host, leaked, recipe } from './host.js';
import { Keycloak } from './keycloak.js';
import { Person } from './person.js';
import { startWiki, type Wiki } from './wiki.js';

const SOON = { timeout: 30_000, interval: 200 };
const CODE_TOOLS = ['call_tool', 'find_tools', 'read_result', 'run_code', 'run_read_only_code'];

let keycloak: Keycloak;
let wiki: Wiki;
let base: string;
let port: number;
let config: Message;
let env: { OIDC_SECRET: string };
/** The host's client at Keycloak, as the guide has it, and its path in the admin API. */
let client: Message;
let clientPath: string;
let supportGroup: string;

beforeAll(async () => {
  keycloak = await Keycloak.start();
  wiki = await startWiki(keycloak.issuer);
  port = await freePort();
  base = `http://localhost:${port}`;
  [client = {}, config = {}] = recipe('Keycloak', {
    'https://mcp.example.com': base,
    'https://login.example.com': new URL(keycloak.issuer).origin,
    'https://wiki.example.com': wiki.origin,
  });
  config.mcpServers.wiki.overrides = { wiki_get_reader: { task: 'optional' } };
  config = { ...config, code: true, search: false };
  clientPath = `/clients/${await keycloak.create('/clients', client)}`;
  env = { OIDC_SECRET: (await keycloak.admin('GET', `${clientPath}/client-secret`)).value };
  await keycloak.create('/clients', { clientId: 'wiki', standardFlowEnabled: false });
  supportGroup = await keycloak.create('/groups', { name: 'support' });
  await keycloak.create('/groups', { name: 'finance' });
});
afterAll(async () => {
  await wiki?.close();
  await keycloak?.stop();
});

let host: Host;
const apps: App[] = [];

/** A new user, signed in through a new app. */
async function employee(groups: string[], options?: AppOptions) {
  onTestFailed(() => console.error(host.log.slice(-6000)));
  const user = await keycloak.addUser(...groups);
  const person = await Person.named(user.username);
  const app = await App.signIn(`${base}/mcp`, person, options);
  apps.push(app);
  return { ...user, person, app };
}

const toolsOf = async (app: App) => (await app.tools()).filter((name) => !CODE_TOOLS.includes(name));

/** A mapper that adds an audience to access tokens. */
const audience = (config: object) => ({
  name: JSON.stringify(config),
  protocol: 'openid-connect',
  protocolMapper: 'oidc-audience-mapper',
  config: { ...config, 'access.token.claim': 'true' },
});

function exchangeTests(options: AppOptions): void {
  test('a mounted server gets a token of each caller, for itself alone: in a call, a script and a task', async () => {
    const people = [
      await employee(['support'], { ...options, sdk: '1.x' }),
      await employee(['support'], { ...options, sdk: '2.x' }),
    ];
    const client = modern(host.url, { extensions: { 'io.modelcontextprotocol/tasks': {} } });
    await Promise.all(
      people.map(async ({ id, app }) => {
        const reader = { sub: id, azp: 'mcp' };
        expect(await toolsOf(app)).toContain('wiki_get_reader');
        expect(await app.json('wiki_get_reader')).toEqual(reader);
        expect(await app.json('run_code', { code: 'return tools.wiki_get_reader({})' })).toEqual(reader);

        const { result } = await client.ask('tools/call', { name: 'wiki_get_reader' }, app.headers);
        const { taskId } = result;
        const get = async () =>
          (await client.ask('tasks/get', { taskId }, { ...app.headers, 'mcp-name': taskId })).result;
        await expect.poll(get, SOON).toMatchObject({ status: 'completed' });
        expect(JSON.parse(textOf((await get()).result))).toEqual(reader);
      }),
    );
    expect([...wiki.refused]).toEqual([]);
  });

  test('block turns a person away by their email, whatever token they hold, until unblock', async () => {
    const { app, email } = await employee(['support'], options);
    await host.command('block', email);
    await expect.poll(() => statusOf(host.url, app.headers), SOON).toBe(403);
    await host.command('unblock', email);
    await expect.poll(() => statusOf(host.url, app.headers), SOON).toBe(200);
  });

  test('no token is in the log, the audit trail or the store', () => {
    const secrets = [...apps.flatMap((app) => app.secrets), ...wiki.accepted, env.OIDC_SECRET];
    expect(wiki.accepted.size).toBeGreaterThan(1);
    expect(leaked(secrets, host.written)).toEqual([]);
    // Each of Keycloak's tokens is a JWT, those that only the host has seen too.
    expect(host.written).not.toMatch(/eyJ[\w-]{20,}\.eyJ/);
  });
}

test('Keycloak registers no client by itself', async () => {
  const metadata = (await (
    await fetch(`${keycloak.issuer}/.well-known/openid-configuration`)
  ).json()) as Message;
  expect(metadata.client_id_metadata_document_supported).toBeFalsy();
  const response = await post(metadata.registration_endpoint, {
    redirect_uris: ['http://127.0.0.1/callback'],
  });
  expect(response.status).toBe(403);
});

describe('type: oidc', () => {
  beforeAll(async () => {
    host = new Host(port, base, config, env);
    await host.start();
  });
  afterAll(() => host?.remove());

  test.each(SDKS)('the %s client signs in knowing only the URL, and refreshes', async (sdk) => {
    const { id, username, email } = await keycloak.addUser();
    const person = await Person.named(username);
    const app = await App.refused(`${base}/mcp`, { sdk });
    await person.page.goto(app.authorizationUrl);
    expect(await person.text()).toContain(APP_NAME);
    expect(await person.text()).toContain('127.0.0.1');
    await person.goOn();
    await app.finish();
    expect(await app.json('desk_get_caller')).toEqual({ iss: keycloak.issuer, sub: id, email });
    expect(host.audit.at(-1)).toMatchObject({ caller: id, issuer: keycloak.issuer, outcome: 'ok' });

    const before = app.saved.tokens.refresh_token;
    await app.refresh();
    expect(app.saved.tokens.refresh_token).not.toBe(before);
    expect(await app.json('desk_get_caller')).toMatchObject({ sub: id });
  });

  test('each person has the tools of their groups, also after a restart', async () => {
    const support = await employee(['support'], { sdk: '1.x' });
    const finance = await employee(['finance']);
    async function expectOwnTools(): Promise<void> {
      expect(await toolsOf(support.app)).toEqual(['desk_get_caller', 'wiki_get_reader']);
      expect(await toolsOf(finance.app)).toEqual(['desk_get_balance', 'desk_get_caller']);
      expect(await support.app.json('wiki_get_reader')).toMatchObject({ sub: support.id });
      expect(await finance.app.json('desk_get_balance')).toEqual({ balance: 7 });
    }
    await expectOwnTools();
    const call = await modern(host.url).send('tools/call', { name: 'desk_get_balance' }, support.app.headers);
    expect(call.status).toBe(403);

    await host.stop();
    await host.start();
    for (const { app } of [support, finance]) {
      expect(await statusOf(host.url, app.headers)).toBe(200);
      await app.connect();
      await app.refresh();
    }
    await expectOwnTools();
  });

  test('a lost group is lost at the next refresh', async () => {
    const { id, app } = await employee(['support']);
    expect(await toolsOf(app)).toContain('wiki_get_reader');
    await keycloak.admin('DELETE', `/users/${id}/groups/${supportGroup}`);
    await app.refresh();
    expect(await toolsOf(app)).toEqual(['desk_get_caller']);
  });

  test('a disabled user cannot refresh, which ends their access token too', async () => {
    const { id, app, person } = await employee([], { sdk: '1.x' });
    const { headers } = app;
    await keycloak.admin('PUT', `/users/${id}`, { enabled: false });
    await app.expectSignIn(app.refresh());
    await expect.poll(() => statusOf(host.url, headers), SOON).toBe(401);

    await keycloak.admin('PUT', `/users/${id}`, { enabled: true });
    await app.signIn(person);
    expect(await app.json('desk_get_caller')).toMatchObject({ sub: id });
    expect(await statusOf(host.url, headers)).toBe(401);
  });

  test("someone whose sessions Keycloak has ended loses access with Keycloak's token, though their app never refreshes", async () => {
    const lifespan = (seconds: string) =>
      keycloak.admin('PUT', clientPath, { attributes: { 'access.token.lifespan': seconds } });
    await lifespan('2');
    onTestFinished(async () => void (await lifespan('300')));
    const { id, app } = await employee([]);
    expect(await statusOf(host.url, app.headers)).toBe(200);
    // Keycloak ends an offline token only if it is from an earlier second, so ask until that holds.
    const logOut = () => keycloak.admin('POST', `/users/${id}/logout`);
    await expect.poll(() => logOut().then(() => statusOf(host.url, app.headers)), SOON).toBe(401);
    await app.expectSignIn(app.tools());
  });

  test('someone who may not have an offline token signs in all the same', async () => {
    const { id, username } = await keycloak.addUser();
    const roles = `/users/${id}/role-mappings/realm`;
    await keycloak.admin('DELETE', roles, await keycloak.admin('GET', roles));
    const app = await App.signIn(`${base}/mcp`, await Person.named(username));
    await app.refresh();
    expect(await keycloak.admin('GET', `/users/${id}/sessions`)).toHaveLength(1);

    await keycloak.admin('POST', `/users/${id}/logout`);
    await app.expectSignIn(app.refresh());
  });

  test('an app that revokes its token is signed out, at Keycloak too', async () => {
    const { id, app } = await employee([]);
    const offline = () =>
      keycloak.admin('GET', `/users/${id}/offline-sessions/${clientPath.split('/').at(-1)}`);
    expect(await offline()).toHaveLength(1);
    const { headers } = app;
    await app.revoke();
    await expect.poll(() => statusOf(host.url, headers), SOON).toBe(401);
    await app.expectSignIn(app.tools());
    await expect.poll(offline, SOON).toEqual([]);
  });

  test('a person signs an app out on the account page', async () => {
    const { app, person, email } = await employee([], { sdk: '1.x' });
    expect(await person.follow(`${base}/account`)).toContain(email);
    const { headers } = app;
    await person.press(`Sign out ${APP_NAME}`);
    await expect.poll(() => statusOf(host.url, headers), SOON).toBe(401);
    await app.expectSignIn(app.tools());
  });

  exchangeTests({});
});

describe('type: oidc, with roles and without offline tokens', () => {
  beforeAll(async () => {
    await keycloak.create('/clients', {
      clientId: 'wiki-reader',
      secret: env.OIDC_SECRET,
      redirectUris: [`${base}/account/callback`],
      defaultClientScopes: ['basic'],
      protocolMappers: [audience({ 'included.client.audience': 'wiki' })],
    });
    const { url } = config.mcpServers.wiki;
    const { issuer, clientSecret } = config.auth;
    const auth = { ...config.auth, scope: 'openid profile email', scopeClaims: ['realm_access.roles'] };
    const mcpServers = {
      wiki: { url, oauth: { perUser: true, issuer, clientId: 'wiki-reader', clientSecret } },
      unregistered: { url, oauth: { perUser: true } },
      mistyped: { url, oauth: { exchange: true, audience: 'wikki' } },
    };
    host = new Host(port, base, { auth, mcpServers }, env);
    await host.start();
  });
  afterAll(() => host?.remove());

  test('a role that is given later counts from the next refresh', async () => {
    const { id, app } = await employee([]);
    expect(await app.tools()).not.toContain('desk_get_balance');
    await keycloak.create('/roles', { name: 'finance' });
    await keycloak.admin('POST', `/users/${id}/role-mappings/realm`, [
      await keycloak.admin('GET', '/roles/finance'),
    ]);
    await app.refresh();
    expect(await app.json('desk_get_balance')).toEqual({ balance: 7 });
  });

  test('each person signs in to a mounted server that lists nothing without, and disconnecting revokes that', async () => {
    const people = [await employee([], { sdk: '1.x' }), await employee([])] as const;
    for (const { id, app, person } of people) {
      expect(await app.tools()).not.toContain('wiki_get_reader');
      expect(await person.follow(await app.link('wiki_connect'))).toContain('wiki is connected');
      await expect.poll(() => app.tools(), SOON).toContain('wiki_get_reader');
      expect(await app.json('wiki_get_reader')).toEqual({ sub: id, azp: 'wiki-reader' });
    }
    const [leaves, stays] = people;
    const clients = async () => JSON.stringify(await keycloak.admin('GET', `/users/${leaves.id}/sessions`));
    expect(await clients()).toContain('wiki-reader');
    await leaves.person.follow(`${base}/account`);
    await leaves.person.press('Disconnect wiki');
    expect(await clients()).not.toContain('wiki-reader');
    await leaves.app.link('wiki_get_reader');
    await leaves.app.refresh();
    expect(await stays.app.json('wiki_get_reader')).toMatchObject({ sub: stays.id });
  });

  test('an audience that Keycloak does not know, and a registration that it refuses, each say so', async () => {
    const { app, person } = await employee([]);
    const result = await app.call('mistyped_connect');
    expect(result).toMatchObject({ isError: true });
    expect(host.log).toContain('Audience not found');
    const page = await person.follow(await app.link('unregistered_connect'));
    expect(page).toContain('clientId');
  });
});

describe('type: oauth, with a client that Keycloak already knows', () => {
  const options = { known: { client_id: 'desktop', issuer: '' } };

  beforeAll(async () => {
    options.known.issuer = keycloak.issuer;
    await keycloak.create('/clients', {
      clientId: 'desktop',
      publicClient: true,
      redirectUris: ['http://127.0.0.1/callback'],
      protocolMappers: [
        client.protocolMappers[0],
        audience({ 'included.custom.audience': `${base}/mcp` }),
        audience({ 'included.client.audience': 'mcp' }),
      ],
    });
    const { issuer, scopeClaims, impliedScopes, clientId, clientSecret } = config.auth;
    const { wiki } = config.mcpServers;
    const settings = {
      ...config,
      auth: { type: 'oauth', issuer, audience: `${base}/mcp`, scopeClaims, impliedScopes },
      mcpServers: { wiki: { ...wiki, oauth: { ...wiki.oauth, clientId, clientSecret } } },
    };
    host = new Host(port, base, settings, env);
    await host.start();
  });
  afterAll(() => host?.remove());

  test.each(SDKS)(
    'the %s client is not told to ask for groups as scopes, which Keycloak refuses',
    async (sdk) => {
      const { app } = await employee(['finance'], { ...options, sdk });
      expect(await toolsOf(app)).toEqual(['desk_get_balance', 'desk_get_caller']);
    },
  );

  exchangeTests(options);
});

describe('type: oauth, as access.md sets it up', () => {
  beforeAll(async () => {
    const protocolMappers = [audience({ 'included.custom.audience': `${base}/mcp` })];
    const attributes = { 'include.in.token.scope': 'true' };
    await keycloak.create('/client-scopes', {
      name: 'finance',
      protocol: 'openid-connect',
      attributes,
      protocolMappers,
    });
    await keycloak.create('/clients', {
      clientId: 'editor',
      publicClient: true,
      redirectUris: ['http://127.0.0.1/callback'],
      defaultClientScopes: ['basic', 'roles'],
      optionalClientScopes: ['finance', 'offline_access'],
    });
    const scopeClaims = ['scope', 'realm_access.roles'];
    const auth = { type: 'oauth', issuer: keycloak.issuer, audience: `${base}/mcp`, scopeClaims };
    host = new Host(port, base, { auth }, env);
    await host.start();
  });
  afterAll(() => host?.remove());

  test('a client asks for the scope of a tool, which brings the audience', async () => {
    const { app } = await employee([], { known: { client_id: 'editor', issuer: keycloak.issuer } });
    expect(await app.json('desk_get_balance')).toEqual({ balance: 7 });
  });
});
