// The guide's recipe for Gitea, on a real one: it is both the identity provider and the API.
import type { Client } from '@modelcontextprotocol/client';
import { UrlElicitationRequiredError } from '@modelcontextprotocol/sdk/types.js';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFailed, test } from 'vitest';
import { freePort } from '../support/auth/sockets.js';
import { type Message, textOf } from '../support/clients.js';
import { App, type AppOptions, SDKS, statusOf } from './app.js';
import { Gitea, type Recipe } from './gitea.js';
import { Host, leaked } from './host.js';
import { Person } from './person.js';

const USERS = ['ann', 'bob', 'cat', 'dan', 'eve', 'fay', 'gus', 'hal', 'ida', 'jon', 'root'];
const WHOAMI = 'gitea_user_get_current';
const SOON = { timeout: 30_000, interval: 200 };

let gitea: Gitea;
let port: number;
let base: string;
let recipe: Recipe;
let host: Host;
const apps: App[] = [];

beforeAll(async () => {
  gitea = await Gitea.start(USERS);
  port = await freePort();
  base = `http://localhost:${port}`;
  recipe = await gitea.recipe(base);
  await gitea.as('tester', 'POST', '/user/repos', { name: 'shared' });
  for (const user of ['ann', 'bob'])
    await gitea.as(user, 'POST', '/user/repos', { name: 'diary', private: true });
  await gitea.as('tester', 'POST', '/orgs', { username: 'Company', visibility: 'private' });
  const team = { name: 'Finance', permission: 'read', units: ['repo.code'] };
  const { id } = await gitea.as('tester', 'POST', '/orgs/company/teams', team);
  await gitea.as('tester', 'PUT', `/teams/${id}/members/ann`);
});
afterAll(() => gitea?.stop());
beforeEach(() => onTestFailed(() => console.error(host.log.slice(-6000))));

function serve(config: () => Message): void {
  beforeAll(async () => {
    host = new Host(port, base, config(), recipe.env);
    await host.start();
  });
  afterAll(() => host?.remove());
}

async function signIn(name: string, options?: AppOptions) {
  const person = await Person.named(name);
  const app = await App.signIn(`${base}/mcp`, person, options);
  apps.push(app);
  return { name, person, app };
}

async function expectOwnRepository(app: App, name: string, other: string): Promise<void> {
  const { data } = await app.json('gitea_repo_search', { q: 'diary' });
  expect(data.map((repository: Message) => repository.full_name)).toEqual([`${name}/diary`]);
  const refused = await app.call('gitea_repo_get', { owner: other, repo: 'diary' });
  expect(refused).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('404') }] });
}

describe('oauth.perUser', () => {
  serve(() => {
    const { config } = recipe;
    return { ...config, auth: { ...config.auth, impliedScopes: { 'Company:finance': ['finance'] } } };
  });

  test('two people each follow a link, see only their own private repository, and are the author of their own issue', async () => {
    const ann = await signIn('ann', { sdk: '1.x' });
    const bob = await signIn('bob', { sdk: '2.x' });
    expect(await ann.app.tools()).toContain('desk_get_balance');
    expect(await bob.app.tools()).not.toContain('desk_get_balance');

    for (const { name, person, app } of [ann, bob]) {
      const issue = { owner: 'tester', repo: 'shared', body: { title: `From ${name}` } };
      const before = gitea.apiCalls.length;
      const link = await app.link('gitea_issue_create_issue', issue);
      expect(gitea.apiCalls).toHaveLength(before);
      expect(await person.follow(link)).toContain('gitea is connected');
      await app.json('gitea_issue_create_issue', issue);
    }
    const issues = await gitea.as('tester', 'GET', '/repos/tester/shared/issues');
    expect(issues.map(({ title, user }: Message) => [title, user.login]).sort()).toEqual([
      ['From ann', 'ann'],
      ['From bob', 'bob'],
    ]);
    await Promise.all([
      expectOwnRepository(ann.app, 'ann', 'bob'),
      expectOwnRepository(bob.app, 'bob', 'ann'),
    ]);
  });

  test("a forwarded link is useless to someone else, as is Gitea's own page that it leads to", async () => {
    const [cat, dan] = [await signIn('cat'), await signIn('dan')];
    const link = await cat.app.link(WHOAMI);
    const statuses: number[] = [];
    dan.person.page.on('response', (response) => {
      if (response.request().isNavigationRequest()) statuses.push(response.status());
    });
    await dan.person.follow(link);
    expect(statuses.at(-1)).toBe(403);

    await cat.person.page.goto(link);
    await cat.person.step();
    const atGitea = cat.person.page.url();
    expect(atGitea).toContain(`${gitea.url}/login/oauth/authorize`);
    await dan.person.follow(atGitea);
    expect(dan.person.page.url()).toContain(`${base}/account/callback`);
    expect(statuses.at(-1)).toBeOneOf([400, 403]);
    expect(await cat.app.link(WHOAMI)).toBe(link);
    expect(await dan.app.link(WHOAMI)).not.toBe(link);

    await cat.person.follow(link);
    expect(await cat.app.json(WHOAMI)).toMatchObject({ login: 'cat' });
  });

  const opensLinks = { elicitation: { url: {} } };

  test('a 1.x client that opens links gets one in an error, and again once its user has disconnected', async () => {
    const { person, app } = await signIn('eve', { sdk: '1.x', capabilities: opensLinks });
    const refusal = await app.call(WHOAMI).catch((error) => error);
    expect(refusal).toBeInstanceOf(UrlElicitationRequiredError);
    await person.follow(refusal.elicitations[0].url);
    expect(await app.json(WHOAMI)).toMatchObject({ login: 'eve' });

    await person.follow(`${base}/account`);
    await person.press('Disconnect gitea');
    expect(await person.text()).toContain('Not connected');
    const before = gitea.apiCalls.length;
    await expect(app.call(WHOAMI)).rejects.toThrow(UrlElicitationRequiredError);
    expect(gitea.apiCalls).toHaveLength(before);
  });

  test('a 2.x client that opens links finishes the same call', async () => {
    const { person, app } = await signIn('fay', { capabilities: opensLinks });
    const visits: Promise<string>[] = [];
    (app.client as Client).setRequestHandler('elicitation/create', ({ params }: Message) => {
      // A client answers when the browser has opened, and not when its user is done.
      visits.push(person.follow(params.url));
      return { action: 'accept' };
    });
    expect(await app.json(WHOAMI)).toMatchObject({ login: 'fay' });
    expect(await Promise.all(visits)).toEqual([expect.stringContaining('gitea is connected')]);
  });

  test('a refresh token that Gitea calls unauthorized_client ends the connection or the sign-in, as any other', async () => {
    const { person, app } = await signIn('hal');
    const link = await app.link(WHOAMI);
    await person.follow(link);
    const { API_ID, API_SECRET, OIDC_ID, OIDC_SECRET } = recipe.env;

    /** Uses up the host's refresh token. Gitea answers the same to one that has expired. */
    async function spend(client_id: string, client_secret: string): Promise<void> {
      const { refresh_token, access_token } =
        gitea.issued.findLast(({ client }) => client === client_id)?.tokens ?? {};
      const body = new URLSearchParams({
        grant_type: 'refresh_token',
        refresh_token,
        client_id,
        client_secret,
      });
      const refresh = async () =>
        (await fetch(`${gitea.url}/login/oauth/access_token`, { method: 'POST', body })).json();
      await refresh();
      expect(await refresh()).toMatchObject({ error: 'unauthorized_client' });
      gitea.expired.add(access_token);
    }
    await spend(API_ID, API_SECRET);
    expect(await app.link(WHOAMI)).toBe(link);
    await spend(OIDC_ID, OIDC_SECRET);
    await app.expectSignIn(app.refresh());
  });

  test('someone who revokes the applications at Gitea gets a new link, and then must sign in again', async () => {
    const { person, app } = await signIn('gus');
    const link = await app.link(WHOAMI);
    await person.follow(link);
    await app.refresh();
    expect(await app.json(WHOAMI)).toMatchObject({ login: 'gus' });

    /** Gitea's button for this needs a script, which posts the same. */
    async function revoke(application: string): Promise<void> {
      const { page } = person;
      await page.goto(`${gitea.url}/user/settings/applications`);
      const button = page.locator('.flex-item', { hasText: application }).locator('[data-url*="/revoke/"]');
      const _csrf = await page.locator('[name=_csrf]').first().inputValue();
      const response = await page.request.post(gitea.url + (await button.getAttribute('data-url')), {
        form: { _csrf },
      });
      expect(response.status()).toBe(200);
    }
    await revoke('/account/callback');
    expect(await app.link(WHOAMI)).toBe(link);

    const { headers } = app;
    await revoke('/oauth/callback');
    await app.expectSignIn(app.refresh());
    await expect.poll(() => statusOf(host.url, headers), SOON).toBe(401);
  });

  test.each([
    ['ida', { prohibit_login: true }],
    ['jon', { active: false }],
  ])(
    '%s has no access while disabled by %o, for which userinfo answers with a web page',
    async (name, change) => {
      const { person, app } = await signIn(name);
      const edit = (fields: object) =>
        gitea.as('root', 'PATCH', `/admin/users/${name}`, { login_name: name, ...fields });
      expect(await person.follow(`${base}/account`)).toContain('Your credentials');
      const { headers } = app;
      await edit(change);
      await expect(app.refresh()).rejects.toThrow();
      expect((await person.page.goto(`${base}/account`))?.status()).toBe(503);
      await expect.poll(() => statusOf(host.url, headers), SOON).toBe(503);

      await edit({ prohibit_login: false, active: true });
      await app.refresh();
      expect(await statusOf(host.url, headers)).toBe(200);
    },
  );

  test('no token is in the log, the audit trail or the store, and no app had its own sent to Gitea', () => {
    const own = apps.flatMap((app) => app.secrets);
    const { OIDC_SECRET, API_SECRET } = recipe.env;
    expect(gitea.secrets.length).toBeGreaterThan(10);
    expect(leaked([...own, ...gitea.secrets, OIDC_SECRET, API_SECRET], host.written)).toEqual([]);
    expect(leaked(own, gitea.apiCalls.join())).toEqual([]);
  });
});

describe('a personal access token', () => {
  serve(() => ({ ...recipe.config, ...recipe.withTokens }));

  test('each person enters their own once, and can replace it', async () => {
    const tokens: string[] = [];
    async function enter(person: Person, scopes: string[]): Promise<void> {
      const token = { name: `token ${tokens.length}`, scopes };
      const { sha1 } = await gitea.as(person.username, 'POST', `/users/${person.username}/tokens`, token);
      tokens.push(sha1);
      await person.page.getByLabel('GITEA_TOKEN').and(person.page.locator('input')).fill(sha1);
      await person.press('Save GITEA_TOKEN');
      expect(await person.page.content()).not.toContain(sha1);
    }
    const [ann, bob] = [await signIn('ann'), await signIn('bob', { sdk: '1.x' })];
    for (const { person, app } of [ann, bob]) {
      await person.follow(await app.link('gitea_repo_search', { q: 'diary' }));
      await enter(person, ['read:repository']);
    }
    await Promise.all([
      expectOwnRepository(ann.app, 'ann', 'bob'),
      expectOwnRepository(bob.app, 'bob', 'ann'),
    ]);

    expect(textOf(await ann.app.call(WHOAMI))).toContain('403');
    await ann.person.follow(`${base}/account`);
    await ann.person.page.getByText('Replace GITEA_TOKEN').click();
    await enter(ann.person, ['read:user']);
    expect(await ann.app.json(WHOAMI)).toMatchObject({ login: 'ann' });
    expect(leaked(tokens, host.written)).toEqual([]);
  });
});

describe('type: oauth', () => {
  let desktop: Message;
  beforeAll(async () => {
    desktop = await gitea.addApplication('http://127.0.0.1/callback', false);
  });
  serve(() => ({
    auth: {
      type: 'oauth',
      issuer: gitea.url,
      audience: desktop.client_id,
      introspection: { clientId: desktop.client_id, clientSecret: desktop.client_secret },
    },
  }));

  test.each(SDKS)(
    "Gitea's tokens are JWTs that name no issuer, so the %s client's is introspected",
    async (sdk) => {
      const { app } = await signIn('ann', {
        sdk,
        known: { client_id: desktop.client_id, issuer: gitea.url },
      });
      const { id } = await gitea.as('ann', 'GET', '/user');
      expect(await app.json('desk_get_caller')).toMatchObject({ sub: `${id}` });
    },
  );
});
