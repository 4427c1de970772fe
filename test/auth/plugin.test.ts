import { join } from 'node:path';
import { type ConfigInput, definePlugin, type Identity, inject, Route, Site, ToolError } from 'flowforge-mcp';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { keysOf, methodsOf } from '../../core/config/auth.js';
import { parseConfig } from '../../core/config/parse.js';
import { readAuth } from '../../core/config/read.js';
import { runInProcess } from '../cli/in-process.js';
import { CONFIG_KEY, callerOf, JWT, KEYS, operator, soon } from '../plugins/sign-in/operator/support.js';
import { bearer, challengeOf } from '../support/auth/guard.js';
import { now, secretToken } from '../support/auth/issuer.js';
import { vault } from '../support/auth/vault.js';
import { modern, startHttp, startReloadable, textOf } from '../support/clients.js';
import { guard, hook, route } from '../support/hooks.js';
import { project } from '../support/process.js';

const BADGES = { type: 'plugin', name: 'badges' } as const;
const OIDC = { type: 'oidc', issuer: 'http://127.0.0.1:1', clientId: 'host' } as const;
const clerk: Identity = { claims: { iss: 'urn:badges', sub: 'clerk', scope: 'vault:read' } };
const badges = (run: (credential: string) => unknown) => guard('authenticate', run, 'badges');
const knowsClerk = badges((credential) => (credential.startsWith('clerk') ? clerk : undefined));
const broken = guard('nonsense' as never, () => {}, 'broken');

const listen = (url: string, credential: string) =>
  modern(url).send('subscriptions/listen', { notifications: { toolsListChanged: true } }, bearer(credential));

function fakeTimers(...toFake: ('setInterval' | 'setTimeout')[]) {
  vi.useFakeTimers({ toFake });
  onTestFinished(() => void vi.useRealTimers());
}

describe('an authenticate hook', () => {
  it('lets in, passes on, refuses or fails, and never shows the credential', async () => {
    const lines: object[] = [];
    const answers: Record<string, (credential: string) => unknown> = {
      clerk: async () => clerk,
      robot: () => ({ key: 'robot', iss: 'urn:badges', scopes: ['*'] }),
      stale: () => ({ claims: { iss: 'urn:badges', sub: 'clerk', exp: now() - 1 } }),
      lost: (credential) => Promise.reject(new ToolError(`The badge ${credential} is lost.`)),
      down: (credential) => Promise.reject(new Error(`Cannot look up ${credential}.`)),
      nameless: () => ({ claims: { iss: 'urn:badges' } }),
      scopeless: () => ({ key: 'robot', iss: 'urn:badges', scopes: '*' }),
      yes: () => true,
    };
    const plugins = [vault, badges((credential) => answers[credential.replace('-0451', '')]?.(credential))];
    const { url } = await startHttp({
      plugins,
      auth: [JWT, BADGES],
      audit: { to: (line) => void lines.push(line) },
    });
    const { answer, status } = callerOf(url);
    expect(await Promise.all(Object.keys(answers).map((name) => status(`${name}-0451`)))).toEqual([
      200, 200, 401, 401, 503, 503, 503, 503,
    ]);
    expect(await answer('lost-0451')).toBe('401 The badge [redacted] is lost.');
    expect(await answer('other')).toMatch(/^401 The API key or token is not known/);
    expect(await status(await secretToken({ scope: 'vault:read' }))).toBe(200);
    expect(JSON.stringify(lines)).toContain('Cannot look up [redacted].');
    expect(JSON.stringify(lines)).not.toContain('-0451');
  });

  it("that fails does not hide that another method's token has expired", async () => {
    const { url } = await startHttp({
      plugins: [badges(() => Promise.reject(new Error('Down.')))],
      auth: [BADGES, JWT],
    });
    expect(await callerOf(url).answer(await secretToken({ exp: now() - 60 }))).toMatch(/^401 .*expired/);
  });

  it('takes its header, which no tool sees, and its scope rules', async () => {
    const auth = {
      ...BADGES,
      header: 'X-Badge',
      scopeClaims: ['sub'],
      impliedScopes: { clerk: ['in'] },
      requiredScopes: ['in'],
    };
    const { url } = await startHttp({ plugins: [vault, knowsClerk], auth });
    const { result } = await modern(url).ask('tools/call', { name: 'vault_whoami' }, { 'x-badge': 'clerk' });
    const { tokenInfo, headers } = JSON.parse(textOf(result));
    expect([tokenInfo.sub, tokenInfo.scopes, headers['x-badge']]).toEqual(['clerk', ['clerk'], undefined]);
  });

  it('that never answers gives 503', async () => {
    const run = vi.fn(() => new Promise(() => {}));
    const host = await startHttp({ plugins: [badges(run)], auth: BADGES });
    fakeTimers('setTimeout');
    const response = host.fetch(new Request(host.url, { headers: bearer('clerk') }));
    await vi.advanceTimersByTimeAsync(10_000);
    expect([(await response).status, run.mock.calls.length]).toEqual([503, 1]);
  });

  it('ends the streams of the one credential that it stops knowing, even while it hangs on another', async () => {
    fakeTimers('setInterval');
    const states = new Map<string, unknown>(['a', 'b', 'c'].map((one) => [one, clerk]));
    const { url } = await startHttp({ plugins: [vault, badges((one) => states.get(one))], auth: BADGES });
    const open = new Set(states.keys());
    for (const one of open)
      (await listen(url, one)).text().then(
        () => open.delete(one),
        () => {},
      );
    states.set('c', new Promise(() => {}));
    await vi.advanceTimersByTimeAsync(1000);
    states.delete('b');
    await soon(() => [...open]).toEqual(['a', 'c']);
  });

  it('that issues tokens makes the host their issuer, and sends nobody to sign in for a scope', async () => {
    const { url } = await startHttp({
      plugins: [vault, knowsClerk],
      auth: { ...BADGES, issuesTokens: true },
    });
    const challenge = challengeOf(await listen(url, 'other'));
    expect(challenge).not.toHaveProperty('scope');
    expect(await (await fetch(String(challenge.resource_metadata))).json()).toEqual({
      resource: url,
      authorization_servers: [new URL(url).origin],
      bearer_methods_supported: ['header'],
    });
    const refusal = await modern(url).send('tools/call', { name: 'vault_seal' }, bearer('clerk'));
    expect([refusal.status, Object.keys(challengeOf(refusal))]).toEqual([
      403,
      ['realm', 'resource_metadata'],
    ]);
  });
});

it.each<[string, () => unknown, RegExp]>([
  [
    'refuses',
    () => {
      throw new ToolError('Not today.');
    },
    /^403 Not today\.$/,
  ],
  [
    'fails',
    () => {
      throw new Error('A secret cause.');
    },
    /^403 .*could not be checked/,
  ],
  ['returns false', () => false, /^403 .*could not be checked/],
  ['is async', async () => {}, /^403 .*could not be checked/],
  ['returns nothing', () => {}, /^200$/],
])('an admit hook that %s', async (_, run, expected) => {
  const { url } = await startHttp({
    plugins: [vault, guard('admit', run)],
    auth: { type: 'api-key', secret: CONFIG_KEY },
  });
  expect(await callerOf(url).answer(CONFIG_KEY)).toMatch(expected);
});

it('ctx.authenticate gives a public route a context for each caller, or the status of the refusal', async () => {
  const door = route({ method: 'POST', path: '/door', public: true }, async (request, ctx, catalog) => {
    try {
      const contexts = [];
      for (const credential of await request.json()) contexts.push(await ctx.authenticate(credential));
      const results = await Promise.all(contexts.map((one) => catalog.call('vault_whoami', {}, one)));
      return Response.json(results.map((result) => JSON.parse(textOf(result)).tokenInfo.sub));
    } catch (error) {
      return Response.json(Object(error).status);
    }
  });
  const admit = hook('admit', ({ tokenInfo }) => {
    if (tokenInfo.sub === 'user-1') throw new ToolError('No.');
  });
  const { url } = await startHttp({
    plugins: [vault, knowsClerk, definePlugin({ name: 'door', routes: [door], hooks: [admit] })],
    auth: [BADGES, JWT, { type: 'api-key', secret: CONFIG_KEY }],
  });
  const knock = async (...credentials: string[]) =>
    (await fetch(new URL('/door', url), { method: 'POST', body: JSON.stringify(credentials) })).json();
  expect(await knock('clerk', CONFIG_KEY)).toEqual(['clerk', 'default']);
  expect([await knock('other'), await knock('clerk\n'), await knock(await secretToken())]).toEqual([
    401, 401, 403,
  ]);
});

it.each([
  [{}, undefined],
  [{ publicUrl: 'https://mcp.example.com/agents/' }, 'https://mcp.example.com/agents'],
])('Site gives the address that clients know, under %j', async (http, expected) => {
  @Route({ method: 'GET', path: '/where', public: true })
  class Where {
    constructor(@inject(Site) private readonly site: Site) {}

    run() {
      const { baseUrl, endpointUrl } = this.site;
      const urls = [`${endpointUrl}/`, `${endpointUrl}/other`, 'https://other.example.com/mcp', 'nonsense'];
      return Response.json([baseUrl, endpointUrl, ...urls.map((url) => this.site.isEndpoint(url))]);
    }
  }
  const { url } = await startHttp({ plugins: [definePlugin({ name: 'where', routes: [Where] })], http });
  const base = expected ?? new URL(url).origin;
  const response = await fetch(new URL('/where', url), {
    headers: { 'x-forwarded-host': 'other.example.com' },
  });
  expect(await response.json()).toEqual([base, `${base}/mcp`, true, false, false, false]);
});

it.each<[string, ConfigInput, string]>([
  [
    'a hook that auth does not name',
    { plugins: [knowsClerk], auth: JWT },
    'Add { type: plugin, name: badges }',
  ],
  ['a mistyped name', { plugins: [vault], auth: { ...BADGES, name: 'valut' } }, 'Did you mean "vault"?'],
  ['a plugin without the hook', { plugins: [vault], auth: { ...BADGES, name: 'vault' } }, 'exactly one'],
  ['a plugin twice', { plugins: [knowsClerk], auth: [BADGES, BADGES] }, 'only once'],
  [
    'a broken plugin, with its own error',
    { plugins: [broken], auth: { ...BADGES, name: 'broken' }, onInvalidPlugin: 'skip' },
    'not "nonsense"',
  ],
  ['managed keys without a store', { auth: KEYS }, 'store: auth with "oidc" or managed keys needs it'],
  ['managed keys, as text, without a store', { auth: { ...KEYS, managed: 'true' } }, 'store: auth with'],
  ['oidc without a store', { auth: [JWT, OIDC] }, 'store: auth with'],
  [
    'an issuer with no public address',
    { plugins: [knowsClerk], auth: { ...BADGES, issuesTokens: true }, http: { host: '0.0.0.0' } },
    'http.publicUrl',
  ],
])('startup refuses %s', async (_, config, message) => {
  await expect(startHttp({ plugins: [], ...config })).rejects.toThrow(message);
});

describe('a reload', () => {
  it('adds and removes a plugin, and takes no method from one that is refused', async () => {
    const { url, reload } = await startReloadable({ plugins: [vault], auth: JWT });
    const token = await secretToken({ scope: 'vault:read' });
    const statuses = () => Promise.all(['clerk', token].map(callerOf(url).status));
    const both = { plugins: [vault, knowsClerk], auth: [JWT, BADGES] };
    await expect(reload({ ...both, plugins: [...both.plugins, broken] })).rejects.toThrow('nonsense');
    expect(await statuses()).toEqual([401, 200]);
    await reload(both);
    expect(await statuses()).toEqual([200, 200]);
    await expect(reload({ ...both, plugins: [vault] })).rejects.toThrow('not in plugins');
    expect(await statuses()).toEqual([200, 200]);
    await expect(reload({ plugins: [vault, broken], auth: JWT })).rejects.toThrow('nonsense');
    expect(await statuses()).toEqual([401, 200]);
    await reload(both);
    expect(await statuses()).toEqual([200, 200]);
  });

  it('that is refused still ends managed keys, and a later one brings them back', async () => {
    const { serve, addKey } = operator();
    const key = await addKey('ci');
    const { status, reload } = await serve();
    await expect(reload({ plugins: [broken], auth: { ...KEYS, managed: false } })).rejects.toThrow(
      'nonsense',
    );
    expect([await status(key), await status(CONFIG_KEY)]).toEqual([401, 200]);
    await reload({});
    expect(await status(key)).toBe(200);
  });

  it('cannot add managed keys to a host that started without a store', async () => {
    const { reload } = await startReloadable({ plugins: [vault], auth: JWT });
    await expect(reload({ auth: KEYS, store: join(project(), 'late.db') })).rejects.toThrow(
      'needs a restart',
    );
  });

  it.each<[string, ConfigInput['auth'], unknown]>([
    ['managed keys', { type: 'api-key', managed: true }, { type: 'api-key', managed: false }],
    ['oidc', OIDC, { type: 'jwt' }],
    ['oidc at its old issuer', OIDC, { type: 'oidc', issuer: 'http://127.0.0.1:2' }],
    ['a plugin', [BADGES], [{ type: 'plugin' }]],
  ])('of an auth that is itself invalid ends %s, and lets nobody in instead', async (_, inForce, written) => {
    const file = join(project({ 'config.json': JSON.stringify({ auth: written }) }), 'config.json');
    const auth = await readAuth(file, parseConfig({ auth: inForce, store: 'unused.db' }).auth);
    expect(methodsOf(auth).map((method) => method.type === 'api-key' && keysOf(method))).toEqual([[]]);
  });

  it('of an auth that is invalid elsewhere keeps them', async () => {
    const { auth } = parseConfig({ auth: [KEYS, OIDC, BADGES], store: 'unused.db' });
    const written = JSON.stringify({ auth: [KEYS, OIDC, BADGES, { type: 'jwt' }] });
    expect(await readAuth(join(project({ 'config.json': written }), 'config.json'), auth)).toEqual(auth);
  });
});

it.each([
  [{ type: 'api-key', managed: true }, { 'X-API-Key': expect.stringContaining('FLOWFORGE_MCP_KEY') }],
  [BADGES, { Authorization: expect.stringMatching(/^Bearer .*FLOWFORGE_MCP_KEY/) }],
  [[{ type: 'api-key', managed: true }, OIDC], undefined],
])('connect gives a client the header for %j', async (auth, headers) => {
  const { stdout } = await runInProcess([
    'connect',
    'claude-code',
    '--config',
    operator({ auth, transport: 'http' }).file,
  ]);
  expect(JSON.parse(stdout).mcpServers.flowforge.headers).toEqual(headers);
});
