// Two replicas on one PostgreSQL, behind https and a path prefix, with Gitea as the identity provider and the API.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, expect, onTestFailed, onTestFinished, test, vi } from 'vitest';
import { createPostgres, type Postgres } from '../examples/postgres.js';
import { freePort } from '../support/auth/sockets.js';
import { type Message, modern, textOf } from '../support/clients.js';
import { App, type AppOptions, statusOf } from './app.js';
import { type Balancer, startBalancer } from './balancer.js';
import { Gitea, type Recipe } from './gitea.js';
import { Host, leaked } from './host.js';
import { Person } from './person.js';

const WHOAMI = 'gitea_user_get_current';
const SOON = { timeout: 30_000, interval: 200 };

let database: Postgres;
let gitea: Gitea;
let front: Balancer;
let replicas: [Host, Host];
let env: Recipe['env'];
const apps: App[] = [];
/** Keys and cookies. */
const secrets: string[] = [];

beforeAll(async () => {
  database = await createPostgres('');
  await database.start();
  gitea = await Gitea.start(['ann', 'bob', 'cat', 'dan', 'eve', 'fay']);
  const ports = [await freePort(), await freePort()] as const;
  front = await startBalancer([...ports]);
  const { config, ...recipe } = await gitea.recipe(front.baseUrl);
  env = recipe.env;
  const settings = {
    ...config,
    auth: [config.auth, { type: 'api-key', managed: true }],
    http: { stateless: true },
    cluster: { secret: 'a secret that the two replicas share' },
    store: database.url,
    storeKey: 'a key for the store that the two replicas share',
  };
  replicas = [
    new Host(ports[0], front.baseUrl, settings, env),
    new Host(ports[1], front.baseUrl, settings, env),
  ];
  await Promise.all(replicas.map((replica) => replica.start()));
});
afterAll(async () => {
  await front?.close();
  for (const replica of replicas ?? []) await replica.remove();
  await gitea?.stop();
  await database?.remove();
});
beforeEach(() => onTestFailed(() => console.error(replicas.map(({ log }) => log.slice(-4000)).join('\n'))));

async function begin(name: string, options?: AppOptions) {
  const app = await App.refused(`${front.baseUrl}/mcp`, { ...options, fetch: front.fetch });
  apps.push(app);
  return { person: await Person.named(name), app };
}

async function signIn(name: string, options?: AppOptions) {
  const { person, app } = await begin(name, options);
  await app.signIn(person);
  return { person, app };
}

const statuses = (headers: Record<string, string>) =>
  Promise.all(replicas.map(({ url }) => statusOf(url, headers)));

/** Who Gitea says the caller is, through one replica. */
async function loginAt({ url }: Host, app: App): Promise<string> {
  const { result } = await modern(url).ask('tools/call', { name: WHOAMI, arguments: {} }, app.headers);
  return result.isError ? textOf(result) : JSON.parse(textOf(result)).login;
}

/** The last requests of these kinds must have gone to one replica and then the other, in turn. */
function expectTurns(...requests: string[]): void {
  const served = requests.map((one) => front.hops.findLast(({ request }) => request === one)?.replica);
  const first = served[0] ?? 0;
  expect(served, JSON.stringify(front.hops.slice(-20))).toEqual(requests.map((_, hop) => (first + hop) % 2));
}

const refreshesBy = (clientId: string) =>
  gitea.issued.filter(({ form, client }) => form.has('refresh_token') && client === clientId).length;

test.each([
  ['1.x', 'ann'],
  ['2.x', 'bob'],
] as const)(
  'the %s client signs in and connects an API, with each hop on the other replica',
  async (sdk, name) => {
    const { person, app } = await begin(name, { sdk });
    await person.follow(app.authorizationUrl);
    expectTurns('POST /oauth/register', 'GET /oauth/authorize', 'POST /oauth/consent', 'GET /oauth/callback');
    await app.finish();
    expectTurns('GET /oauth/callback', 'POST /oauth/token');
    expect(await statuses(app.headers)).toEqual([200, 200]);

    const link = await app.link(WHOAMI);
    expect(link).toContain(`${front.baseUrl}/account/`);
    expect(await person.follow(link)).toContain('gitea is connected');
    expectTurns('POST /account/connect', 'GET /account/callback');
    for (const replica of replicas) expect(await loginAt(replica, app)).toBe(name);

    const cookies = await person.page.context().cookies(`${front.baseUrl}/account`);
    expect(cookies.length).toBeGreaterThan(0);
    for (const cookie of cookies) {
      expect(cookie).toMatchObject({ name: expect.stringMatching(/^__Host-/), secure: true, httpOnly: true });
      secrets.push(cookie.value);
    }
  },
);

test("calls on both that meet an API's expired token cause one refresh", async () => {
  const { person, app } = await signIn('cat');
  await person.follow(await app.link(WHOAMI));
  for (const replica of replicas) expect(await loginAt(replica, app)).toBe('cat');
  const token = gitea.issued.at(-1)?.tokens.access_token;
  // Within the same second, Gitea would give the same token again.
  await sleep(1000);
  gitea.expired.add(token);

  const calls = [...replicas, ...replicas, ...replicas];
  const [refreshes, sent] = [refreshesBy(env.API_ID), gitea.apiCalls.length];
  // The refresh is held until each replica has had a call refused. One replica has only half the calls.
  gitea.beforeToken = () => vi.waitUntil(() => gitea.apiCalls.length - sent > calls.length / 2, SOON);
  onTestFinished(() => (gitea.beforeToken = undefined));
  expect(await Promise.all(calls.map((replica) => loginAt(replica, app)))).toEqual(calls.map(() => 'cat'));
  expect(refreshesBy(env.API_ID) - refreshes).toBe(1);
});

test('an app that refreshes on both at once causes one refresh at the provider, and stays signed in', async () => {
  const { app } = await signIn('dan');
  const { tokens, client } = app.saved;
  const body = new URLSearchParams({
    grant_type: 'refresh_token',
    refresh_token: tokens.refresh_token,
    client_id: client.client_id,
  });
  const refreshes = refreshesBy(env.OIDC_ID);
  const answers = await Promise.all(
    [...replicas, ...replicas].map(async ({ url }) => {
      const response = await fetch(new URL('/oauth/token', url), { method: 'POST', body });
      return (await response.json()) as Message;
    }),
  );
  expect(refreshesBy(env.OIDC_ID) - refreshes).toBe(1);
  expect(answers).toMatchObject(answers.map(() => ({ access_token: expect.any(String) })));
  expect(new Set(answers.map((answer) => answer.refresh_token)).size).toBe(1);
  for (const answer of answers) {
    secrets.push(answer.access_token, answer.refresh_token);
    Object.assign(app.saved.tokens, answer);
    expect(await statuses(app.headers)).toEqual([200, 200]);
  }
  // Gitea takes each of its own refresh tokens once, so this fails if the replicas have lost its last.
  await app.refresh();
  expect(await statuses(app.headers)).toEqual([200, 200]);
});

test('block, revocation and keys revoke reach both', async () => {
  const { app } = await signIn('eve');
  const key = await replicas[0].command('keys', 'add', 'nightly', '--scopes', 'finance');
  secrets.push(key);
  const withKey = { 'x-api-key': key };
  await expect.poll(() => statuses(withKey), SOON).toEqual([200, 200]);
  expect(await statuses(app.headers)).toEqual([200, 200]);

  await replicas[0].command('block', 'eve@example.test');
  await expect.poll(() => statuses(app.headers), SOON).toEqual([403, 403]);
  await replicas[1].command('unblock', 'eve@example.test');
  await expect.poll(() => statuses(app.headers), SOON).toEqual([200, 200]);

  await app.revoke();
  await expect.poll(() => statuses(app.headers), SOON).toEqual([401, 401]);
  await replicas[1].command('keys', 'revoke', 'nightly');
  await expect.poll(() => statuses(withKey), SOON).toEqual([401, 401]);
});

test('a sign-in and a connection each go on when the replica that began it is killed', async () => {
  /** While the person is at Gitea. */
  async function killLast(person: Person): Promise<Host> {
    expect(person.page.url()).toContain(gitea.url);
    const replica = replicas[front.hops.at(-1)?.replica ?? 0] as Host;
    await replica.stop('SIGKILL');
    return replica;
  }
  const { person, app } = await begin('fay');
  await person.page.goto(app.authorizationUrl);
  await person.step();
  const first = await killLast(person);
  await person.goOn();
  await app.finish();
  await first.start();
  expect(await statuses(app.headers)).toEqual([200, 200]);

  await person.page.goto(await app.link(WHOAMI));
  await person.step();
  const second = await killLast(person);
  expect(await person.goOn()).toContain('gitea is connected');
  await second.start();
  for (const replica of replicas) expect(await loginAt(replica, app)).toBe('fay');
});

test('no token, code, key or cookie is in a log, an audit line or a row', async () => {
  const tables = await database.query("select tablename from pg_tables where schemaname = 'public'");
  const rows = await Promise.all(
    tables.map(({ tablename }) => database.query(`select t::text from "${tablename}" t`)),
  );
  expect(rows.flat().length).toBeGreaterThan(10);
  for (const { audit } of replicas) expect(audit.length).toBeGreaterThan(0);

  const all = [
    ...secrets,
    ...apps.flatMap((app) => app.secrets),
    ...gitea.secrets,
    env.OIDC_SECRET,
    env.API_SECRET,
  ];
  expect(leaked(all, JSON.stringify(rows) + replicas.map(({ written }) => written).join())).toEqual([]);
});
