import {
  type CredentialRequest,
  Credentials,
  definePlugin,
  type FillOptions,
  inject,
  Publisher,
  Service,
} from 'flowforge-mcp';
import { SignJWT } from 'jose';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { modern, startHttp, startReloadable, textOf } from '../support/clients.js';
import { composite, guard } from '../support/hooks.js';
import { gate, testHost, tool } from '../support/test-host.js';
import { claim, personal, reversed, user } from './support.js';

const SECRET = 'a-shared-secret-of-at-least-32-bytes!';
const KEY = 'a-key-that-is-long-enough-0123456789';
const jwt = { type: 'jwt', secret: SECRET, audience: 'mcp' } as const;
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
const sign = (claims: object, seconds = 60) =>
  new SignJWT({ aud: 'mcp', exp: Math.floor(Date.now() / 1000) + seconds, ...claims })
    .setProtectedHeader({ alg: 'HS256' })
    .sign(new TextEncoder().encode(SECRET));
const call = async (url: string, name: string, token: string) =>
  textOf((await modern(url).ask('tools/call', { name }, bearer(token))).result);

async function fill(text: string, as: FillOptions['as'], value: unknown, claims = {}) {
  let filled: string | undefined;
  const use = personal('crm', async (ctx, credentials) => {
    filled = await credentials.fill(text, ctx, { as });
    return 'ran';
  });
  const caller = { claims: { name: value, ...claims }, secrets: { KEY: String(value) } };
  const host = await testHost({ plugins: [use], caller });
  const { text: said } = await host.call('crm_use');
  return filled ?? said;
}

const NAME = claim('name');
const OWN = user('KEY');

describe('a filled value', () => {
  it.each<[string, FillOptions['as'], unknown, string]>([
    [NAME, 'args', "Zoë O'Brien-Ng", "Zoë O'Brien-Ng"],
    [`--user=${NAME}`, 'args', 'auth0|123', '--user=auth0|123'],
    [`./data/${NAME}`, 'env', 'a.b+c@example.com', './data/a.b+c@example.com'],
    [`Hello ${NAME}`, 'env', 'Doe, J. R.', 'Hello Doe, J. R.'],
    [NAME, 'header', '李 é', Buffer.from('李 é').toString('latin1')],
    [NAME, 'header', 'https://id.example.com/1', 'https://id.example.com/1'],
    [NAME, 'query', 'a&b=c', 'a&b=c'],
    [`https://example.com/?u=${NAME}`, 'env', 'a&b=c', 'https://example.com/?u=a%26b%3Dc'],
    [`postgres://me:${OWN}@db/app`, 'env', 'p@ss/x', 'postgres://me:p%40ss%2Fx@db/app'],
    [`Authorization: Bearer ${OWN}`, 'args', '-1|a', 'Authorization: Bearer -1|a'],
    [NAME, 'text', 42, '42'],
    [NAME, 'text', false, 'false'],
    [`${NAME} ${OWN}`, 'text', claim('sub'), `${claim('sub')} ${claim('sub')}`],
    [`$${OWN} ${NAME}`, 'text', '$&', `${OWN} $&`],
    [OWN, 'env', 'line 1\nline/2', 'line 1\nline/2'],
    [`--token=${OWN}`, 'args', '-a/b', '--token=-a/b'],
  ])('%s as %s takes %j', async (text, as, value, expected) => {
    expect(await fill(text, as, value)).toBe(expected);
  });

  it.each<[string, FillOptions['as'], unknown, string]>([
    [NAME, 'header', 'eve\r\nX-Admin: 1', 'line break'],
    [`user=${NAME}`, 'header', 'eve; admin=1', 'add a field'],
    [`/users/${NAME}`, 'header', 'eve/../root', 'another path'],
    [NAME, 'header', 'admin ', 'ends with a space'],
    [NAME, 'args', '--admin', 'flag'],
    [`tool --user ${NAME}`, 'args', 'eve --admin', 'add a flag'],
    [`tool --user ${NAME}`, 'args', 'eve;id', 'or a command'],
    [`{"user":"${NAME}"}`, 'env', 'eve","admin":"1', 'quote'],
    [NAME, 'env', '..', 'another path'],
    [NAME, 'text', 'eve\\root', 'another path'],
    [`https://example.com/${NAME}/x`, 'env', '..', 'another path'],
    [NAME, 'query', 'eve\0', 'cannot be sent'],
    [NAME, 'text', undefined, 'has none'],
    [NAME, 'text', '[1,2]', 'read as a list'],
    [NAME, 'text', '', 'has none'],
    [NAME, 'text', ['eve'], 'list or an object'],
    [NAME, 'text', 2 ** 60, 'too large'],
    [NAME, 'text', 'eve'.repeat(400), 'over 1024'],
    [OWN, 'header', 'eve\nX-Admin: 1', 'your secret KEY has a line break'],
    [OWN, 'env', 'eve\0', 'cannot be sent'],
    [OWN, 'args', '--eve', 'flag'],
    [`./keys/${OWN}`, 'args', '../eve', 'another path'],
  ])('stays one value, and is not quoted: %s as %s refuses %j', async (text, as, value, problem) => {
    const said = await fill(text, as, value);
    expect(said).toMatch(/^Nothing was run/);
    expect(said).toContain(problem);
    expect(said).not.toMatch(/\beve\b/);
  });

  it('comes from a dotted path, and from an email only if that is not unverified', async () => {
    expect(await fill(claim('name.first'), 'text', { first: 'A' })).toBe('A');
    const email = (email_verified: unknown) =>
      fill(claim('email'), 'text', '', { email: 'a@example.com', email_verified });
    for (const verified of [true, undefined]) expect(await email(verified)).toBe('a@example.com');
    for (const verified of [false, 'false']) expect(await email(verified)).toContain('has not verified');
  });
});

describe('the caller', () => {
  const who = personal('crm', (ctx, credentials) => credentials.fill(`${claim('id')} ${claim('sub')}`, ctx));

  it('has an id that differs by issuer and subject, also with a key', async () => {
    const auth = [jwt, { type: 'api-key' as const, keys: [{ name: 'ann', secret: KEY, scopes: ['*'] }] }];
    const { url } = await startHttp({ plugins: [who], auth });
    const issued = [
      sign({ iss: 'a', sub: 'ann' }),
      sign({ iss: 'b', sub: 'ann' }),
      sign({ iss: 'a', sub: 'ann' }, 99),
    ];
    const said = await Promise.all([...issued, KEY].map(async (token) => call(url, 'crm_use', await token)));
    for (const text of said) expect(text).toMatch(/^[\da-f]{32} ann$/);
    expect(said[2]).toBe(said[0]);
    expect(new Set(said).size).toBe(3);
  });

  it('is needed, and a call without one is told the cause and the fix', async () => {
    const host = await testHost({ plugins: [who] });
    expect((await host.call('crm_use')).text).toMatch(/does not know who is calling.*over HTTP with auth/);
  });
});

describe('credential hooks', () => {
  it('are asked in order until one answers, and only once the claims are good', async () => {
    const asked: string[] = [];
    const vault = (name: string, answer?: string) =>
      guard(
        'credential',
        ({ need, callerId, ctx }: CredentialRequest) => {
          asked.push(`${name} ${JSON.stringify(need)} ${callerId} ${ctx?.callerId}`);
          return answer;
        },
        name,
      );
    const use = personal('crm', async (ctx, credentials) =>
      reversed(await credentials.fill(`${OWN}${OWN}${NAME}`, ctx)),
    );
    const host = await testHost({
      plugins: [use, vault('a'), vault('b', 'xy'), vault('c', 'no')],
      caller: { scopes: [] },
    });
    expect((await host.call('crm_use')).text).toContain('has none');
    expect(asked).toEqual([]);
    expect((await (await host.as({ claims: { name: 'n' } })).call('crm_use')).text).toBe('nyxyx');
    const request = '{"kind":"secret","plugin":"crm","name":"KEY"} test test';
    expect(asked).toEqual([`a ${request}`, `b ${request}`]);
  });

  it('are those of the newest config, for a plugin that outlasts a reload', async () => {
    let starts = 0;
    @Service()
    class Source {
      constructor(@inject(Publisher) publisher: Publisher, @inject(Credentials) credentials: Credentials) {
        starts++;
        const run = async (_: unknown, ctx: Parameters<Credentials['fill']>[1]) =>
          reversed(await credentials.fill(OWN, ctx));
        publisher.publish({ tools: [tool('crm_use', { run })] });
      }
    }
    const crm = definePlugin({ name: 'crm', sources: [Source] });
    const plugins = (secret: string) => [crm, guard('credential', () => secret)];
    const { url, reload } = await startReloadable({ plugins: plugins('old'), auth: jwt, store: ':memory:' });
    await reload({ plugins: plugins('new') });
    expect(await call(url, 'crm_use', await sign({ sub: 'ann' }))).toBe('wen');
    expect(starts).toBe(1);
  });

  async function exchanging(wait?: () => Promise<void>) {
    const seen: (string | undefined)[] = [];
    const use = (mode: 'exchange' | 'perUser') =>
      personal(mode.toLowerCase(), async (ctx, credentials) => {
        await wait?.();
        return credentials.oauth({ mode, url: 'https://example.com' }).get(ctx);
      });
    const nested = composite(
      'nested',
      async (ctx, catalog) => (await catalog.call('exchange_use', {}, ctx)).content,
    );
    const vault = guard(
      'credential',
      ({ callerToken }: CredentialRequest) => `${seen.push(callerToken)}-upstream`,
    );
    const auth = [jwt, { type: 'api-key' as const, secret: KEY }];
    const plugins = [use('exchange'), use('perUser'), [nested], vault];
    const { url } = await startHttp({ plugins, auth, store: ':memory:', rules: { 'similar-tools': 'off' } });
    return { url, seen };
  }

  it("get the caller's bearer token only for an exchange, and never a key", async () => {
    const { url, seen } = await exchanging();
    const token = await sign({ sub: 'ann' });
    for (const name of ['exchange_use', 'nested', 'peruser_use']) await call(url, name, token);
    await call(url, 'exchange_use', KEY);
    expect(seen).toEqual([token, token, undefined, undefined]);
  });

  it('get a later token of the same caller and scopes once the first has expired', async () => {
    const [started, resumed] = [gate(), gate()];
    const { url, seen } = await exchanging(() => {
      started.open();
      return resumed.opened;
    });
    const [first, later, broader] = await Promise.all([
      sign({ sub: 'bob' }),
      sign({ sub: 'bob' }, 600),
      sign({ sub: 'bob', scope: 'admin' }, 900),
    ]);
    const calling = call(url, 'exchange_use', first);
    await started.opened;
    for (const token of [later, broader]) await modern(url).ask('tools/list', {}, bearer(token));
    vi.setSystemTime(Date.now() + 70_000);
    onTestFinished(() => void vi.useRealTimers());
    resumed.open();
    await calling.catch(() => {});
    expect(seen).toEqual([later]);
  });
});

it('tells a caller the needs of only the plugins that they may use', async () => {
  const needs = (name: string) =>
    personal(name, (ctx, credentials) => JSON.stringify(credentials.needs(ctx).map(({ plugin }) => plugin)));
  const { url } = await startHttp({
    auth: { ...jwt, impliedScopes: { admin: ['hr'] } },
    store: ':memory:',
    rules: { 'similar-tools': 'off' },
    plugins: [
      { use: needs('crm'), options: { a: OWN, b: [OWN, NAME] } },
      { use: needs('hr'), options: { a: OWN }, scopes: ['hr'] },
    ],
  });
  expect(await call(url, 'crm_use', await sign({ sub: 'ann' }))).toBe('["crm"]');
  expect(await call(url, 'crm_use', await sign({ sub: 'bob', scope: 'admin' }))).toBe('["crm","hr"]');
});
