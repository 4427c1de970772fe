import { existsSync, readFileSync, renameSync } from 'node:fs';
import {
  type CallerInfo,
  definePlugin,
  Hook,
  inject,
  Route,
  type RouteContext,
  SignIn,
  ToolError,
} from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { startReloadable } from '../../../support/clients.js';
import { Front, later, start, startReplicas, storeFile, whoami } from './support.js';

const REFUSED = { status: 400, error: 'invalid_grant' };
const DAY_MS = 86_400_000;

describe('a code', () => {
  it('needs its own client, verifier, redirect and resource, and lasts two minutes', async () => {
    const { host } = await start();
    const [own, other] = [await host.register(), await host.register()];
    const fields = await host.code(own.client_id);
    for (const change of [
      { client_id: other.client_id },
      { code_verifier: 'v'.repeat(43) },
      { code_verifier: undefined },
      { redirect_uri: 'http://127.0.0.1:9/callback' },
      { code: `${fields.code?.slice(0, -4)}AAAA` },
    ])
      expect(await host.token({ ...fields, ...change })).toMatchObject(REFUSED);
    const elsewhere = await host.token({ ...fields, resource: 'https://other.example.com/mcp' });
    expect(elsewhere).toMatchObject({ status: 400, error: 'invalid_target' });

    const late = await host.code(own.client_id);
    later(121_000);
    expect(await host.token(late)).toMatchObject(REFUSED);
  });

  it('works once, even when replicas race, and a second use ends its tokens', async () => {
    const { a, b } = await startReplicas();
    const fields = await a.code((await a.register()).client_id);
    const answers = await Promise.all([a, b, a, b].map((host) => host.token(fields)));

    expect(answers.map(({ status }) => status).sort()).toEqual([200, 400, 400, 400]);
    const again = await a.code(fields.client_id as string);
    const tokens = await b.token(again);
    expect(await a.status(tokens)).toBe(200);
    expect(await a.token(again)).toMatchObject(REFUSED);
    expect(await a.status(tokens)).toBe(401);
  });
});

describe('an access token', () => {
  it("gives the provider's claims, and its own expiry", async () => {
    const { host, idp } = await start({ accessTokenMs: 60_000 });
    const tokens = await host.signIn('manager');
    const caller = await host.whoami(tokens);

    expect(tokens).toMatchObject({ token_type: 'Bearer', expires_in: 60 });
    expect(tokens.headers.get('cache-control')).toBe('no-store');
    expect(caller).toMatchObject({
      iss: idp.issuer,
      sub: 'manager',
      email: 'manager@example.com',
      aud: host.url,
    });
    expect(caller.scopes).toEqual(['support', 'admins']);
    // Stops the clock, or it could move between the two readings below.
    later(0);
    later(caller.expiration * 1000 - Date.now() - 1);
    expect(await host.status(tokens)).toBe(200);
    later(1);
    expect(await host.status(tokens)).toBe(401);
  });

  it("cannot be changed, or be stood in for by a code, a refresh token or the provider's token", async () => {
    const { host, idp } = await start();
    const { access_token, refresh_token, client_id } = await host.signIn();
    const { code } = await host.code(client_id);
    for (const other of [
      access_token.replace(/~1(\d{9})~/, '~9$1~'),
      refresh_token,
      refresh_token.replace('_rt_', '_at_'),
      code,
      idp.grants('authorization_code')[0]?.body.access_token,
    ])
      expect(await host.status({ access_token: other })).toBe(401);
    expect(await host.refresh({ client_id, refresh_token: access_token })).toMatchObject(REFUSED);
    expect(await host.status({ access_token })).toBe(200);
  });

  it('is for our resource with or without a slash, and for no other host on the same store', async () => {
    const { a, another } = await startReplicas();
    const resource = `${a.issuer}/mcp`;
    const tokens = await a.signIn('clerk', undefined, { resource: `${resource}/` });
    const renewed = await a.refresh(tokens, { resource });
    expect(await a.status(await a.refresh(renewed, { resource: `${resource}/` }))).toBe(200);

    const other = await another({ http: { publicUrl: 'https://mcp.example.com/other' } });
    expect(await other.status(tokens)).toBe(401);
    expect(await other.refresh(tokens)).toMatchObject(REFUSED);
  });

  it('opens no page, whose forms its client could then submit', async () => {
    const { host } = await start();
    const { access_token } = await host.signIn();
    const headers = { authorization: `Bearer ${access_token}` };
    const shown = await host.browser().fetch(`${host.issuer}/account`, { headers });
    expect([shown.status, shown.headers.get('location')]).toEqual([303, expect.stringContaining('/sign-in')]);

    const browser = host.browser();
    await browser.signIn(`${host.issuer}/account`, 'manager');
    expect((await browser.open(`${host.issuer}/account`, { headers })).text).toContain('manager@example.com');
  });
});

describe('a person who is turned away', () => {
  async function startWithBlocks() {
    const blocked = new Set<string | undefined>();
    @Hook('admit')
    class Block {
      run({ tokenInfo }: CallerInfo) {
        if (blocked.has(tokenInfo?.sub)) throw new ToolError('Blocked.');
      }
    }
    const plugins = [whoami, definePlugin({ name: 'block', hooks: [Block] })];
    return { blocked, ...(await start({}, { plugins })) };
  }
  const refusal = { error: 'access_denied', error_description: 'Blocked.' };

  it('gets no code, and the host keeps no token of theirs', async () => {
    const { host, idp, blocked } = await startWithBlocks();
    blocked.add('clerk');
    const { url } = await host
      .browser()
      .signIn(host.authorizeUrl((await host.register()).client_id), 'clerk');

    expect(Object.fromEntries(url.searchParams)).toEqual({
      ...refusal,
      state: 'the state',
      iss: host.issuer,
    });
    expect(idp.requests.at(-1)?.path).toBe('/token/revocation');
    expect(await host.status(await host.signIn('manager'))).toBe(200);
  });

  it('gets no tokens, and is still signed in when let in again', async () => {
    const { host, blocked } = await startWithBlocks();
    const tokens = await host.signIn();
    const code = await host.code(tokens.client_id);
    blocked.add('clerk');

    expect(await host.status(tokens)).toBe(403);
    expect(await host.token(code)).toMatchObject({ status: 400, ...refusal });
    expect(await host.refresh(tokens)).toMatchObject({ status: 400, ...refusal });
    blocked.clear();
    later(60_000);
    expect(await host.status(await host.refresh(tokens))).toBe(200);
  });

  it('is not one who only lacks requiredScopes, and is told which by the endpoint', async () => {
    const { host } = await start({ requiredScopes: ['admins'] });
    expect(await host.status(await host.refresh(await host.signIn()))).toBe(403);
  });
});

describe('a refresh token', () => {
  it('gives one successor to all who repeat it within 30 s, on any replica', async () => {
    const { a, b, idp } = await startReplicas();
    const first = await a.signIn();
    const answers = await Promise.all([a, b, a, b].map((host) => host.refresh(first)));
    later(25_000);
    // The provider takes until after the 30 s.
    idp.onAnswer = () => later(6000);
    answers.push(await b.refresh(first));

    expect(answers.map(({ status }) => status)).toEqual([200, 200, 200, 200, 200]);
    expect(new Set([first, ...answers].map(({ refresh_token }) => refresh_token)).size).toBe(2);
    later(60_000);
    expect(await b.status(await a.refresh(answers[4]))).toBe(200);
  });

  it.each(['after 30 s', 'after its successor'])(
    'that is used again %s ends that sign-in alone',
    async (when) => {
      const { host, idp } = await start();
      const [first, other] = [await host.signIn(), await host.signIn()];
      let latest = await host.refresh(first);
      if (when === 'after 30 s') later(31_000);
      else latest = await host.refresh(latest);
      idp.isDown = true;

      expect(await host.refresh(first)).toMatchObject(REFUSED);
      idp.isDown = false;
      expect(await host.refresh(latest)).toMatchObject(REFUSED);
      expect([await host.status(latest), await host.status(other)]).toEqual([401, 200]);
    },
  );

  it('fails once the provider stops refreshing, and the access token with it', async () => {
    const { host, idp } = await start();
    const tokens = await host.signIn();
    delete idp.users.clerk;

    expect(await host.refresh(tokens)).toMatchObject(REFUSED);
    expect(await host.status(tokens)).toBe(401);
  });

  it('gets 503 while the provider is down, and works afterwards', async () => {
    const { host, idp } = await start();
    const tokens = await host.signIn();
    idp.isDown = true;
    const refused = await host.refresh(tokens);

    expect(refused).toMatchObject({ status: 503, error: 'temporarily_unavailable' });
    expect(refused.headers.get('retry-after')).toBe('5');
    expect(await host.status(tokens)).toBe(200);
    idp.isDown = false;
    later(3_600_000);
    expect(await host.status(await host.refresh(tokens))).toBe(200);
  });

  it('lasts 30 days from its last use', async () => {
    const { host } = await start();
    let tokens = await host.signIn();
    for (let count = 0; count < 3; count++) {
      later(29 * DAY_MS);
      tokens = await host.refresh(tokens);
    }
    expect(await host.status(tokens)).toBe(200);
    later(31 * DAY_MS);
    expect(await host.refresh(tokens)).toMatchObject(REFUSED);
  });
});

describe('a sign-in', () => {
  it('may take each step on another replica, and outlives both, with no token or secret in the store', async () => {
    const { a, b, another, store, idp } = await startReplicas();
    const { client_id, client_secret } = await a.register({
      token_endpoint_auth_method: 'client_secret_post',
    });
    const browser = a.browser();
    browser.options.route = (url) => (/authorize|callback/.test(url.pathname) ? b : a).route(url);
    const code = (await browser.signIn(a.authorizeUrl(client_id), 'clerk')).url.searchParams.get(
      'code',
    ) as string;
    const tokens = await a.token({
      grant_type: 'authorization_code',
      client_id,
      client_secret,
      code,
      code_verifier: a.verifier,
    });
    await Promise.all([a.close(), b.close()]);

    const restarted = await another();
    expect(await restarted.status(tokens)).toBe(200);
    expect(await restarted.refresh({ client_id, ...tokens }, { client_secret })).toMatchObject({
      status: 200,
    });
    const stored = readFileSync(store, 'latin1');
    const theirs = idp.grants('refresh_token')[0]?.body.refresh_token;
    for (const secret of [code, client_secret, tokens.access_token, tokens.refresh_token, theirs])
      expect(stored).not.toContain(secret.slice(-40));
  });

  it("outlives a time without the store's file, in which every route answers 503 and makes no new one", async () => {
    const store = storeFile();
    const { host } = await start({}, { store });
    const tokens = await host.signIn();
    expect(await host.status(tokens)).toBe(200);
    renameSync(store, `${store}.away`);
    later(5000);

    const answers = [
      await host.refresh(tokens),
      await host.register(),
      await host.browser().open(`${host.issuer}/account`),
    ];
    expect([await host.status(tokens), ...answers.map(({ status }) => status)]).toEqual([503, 503, 503, 503]);
    expect(existsSync(store)).toBe(false);
    renameSync(`${store}.away`, store);
    expect(await host.status(await host.refresh(tokens))).toBe(200);
  });

  it('outlives a reload', async () => {
    const { idp } = await start();
    const { url, reload } = await startReloadable({ plugins: [whoami], store: storeFile(), auth: idp.auth });
    const host = new Front(url);
    const tokens = await host.signIn();
    await reload({ auth: { ...idp.auth, accessTokenMs: 5000 } });

    expect(await host.status(tokens)).toBe(200);
    expect(await host.refresh(tokens)).toMatchObject({ expires_in: 5 });
  });

  it.each(['access_token', 'refresh_token'])(
    "ends on every replica within five seconds when its own client revokes its %s, and the provider gets the provider's token",
    async (kind) => {
      const { a, b, idp } = await startReplicas();
      const tokens = await a.signIn();
      expect(await a.revoke((await a.register()).client_id, tokens[kind])).toMatchObject({ status: 200 });
      expect([await a.status(tokens), await b.status(tokens)]).toEqual([200, 200]);

      expect(await a.revoke(tokens.client_id, tokens[kind])).toMatchObject({ status: 200 });
      expect(await a.status(tokens)).toBe(401);
      later(3000);
      expect(await b.status(tokens)).toBe(401);
      expect(await b.refresh(tokens)).toMatchObject(REFUSED);
      const sent = idp.requests
        .filter(({ path }) => path.endsWith('revocation'))
        .map(({ params }) => params.token);
      expect(sent).toEqual([idp.grants('authorization_code')[0]?.body.refresh_token]);
    },
  );

  it('is listed to its person, who alone can end it', async () => {
    @Route({ method: 'POST', path: '/clients' })
    class Clients {
      constructor(@inject(SignIn) private readonly signIn: SignIn) {}

      async run(request: Request, ctx: RouteContext) {
        await this.signIn.revoke(ctx, await request.text());
        return Response.json({ clients: await this.signIn.clients(ctx) });
      }
    }
    const page = definePlugin({ name: 'page', dependsOn: ['flowforge-mcp/sign-in'], routes: [Clients] });
    const { host } = await start({}, { plugins: [whoami, page] });
    const [old, own, other] = [await host.signIn(), await host.signIn(), await host.signIn('manager')];
    const end = async ({ access_token }: typeof own, id = '') =>
      (await host.post('/clients', id, { authorization: `Bearer ${access_token}` })).clients;

    const [, oldest] = await end(own);
    expect(oldest).toMatchObject({ name: 'Notes', redirectUri: 'http://127.0.0.1/callback' });
    expect(await end(other, oldest.id)).toHaveLength(1);
    expect(await host.status(old)).toBe(200);
    expect(await end(own, oldest.id)).toHaveLength(1);
    expect(await host.status(old)).toBe(401);
  });
});

it('an access token is not taken for a managed key, though that method is listed first', async () => {
  const { idp, another } = await start();
  const host = await another({ auth: [{ type: 'api-key', managed: true }, idp.auth] });
  expect(await host.status(await host.signIn())).toBe(200);
});
