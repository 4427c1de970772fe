// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the config's placeholders
import { readFileSync, writeFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { type CredentialRequest, RpcError } from 'flowforge-mcp';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { optionsSchema } from '../../../plugins/mount/options-schema.js';
import { connectFirst, connectSecond, type Message, textOf } from '../../support/clients.js';
import { project } from '../../support/process.js';
import { Browser } from '../../support/sign-in/browser.js';
import { gate } from '../../support/test-host.js';
import { type Handlers, serve, startFake, text, tool } from './fake.js';
import { as, child, eventually, mount, TWO_KEYS } from './gateway.js';
import { linkFor, mountForPeople } from './people.js';

const [ANNS, ANNS_NEW, BOBS] = ['anns-first-secret', 'anns-second-secret', 'bobs-only-secret'];
const BY_SECRET = { headers: { Authorization: 'Bearer ${user:TOKEN}' } };
const PER_USER = { oauth: { perUser: true } };
const URI = 'notes://one';

/** A server that answers a call with its session. It refuses the tokens in `refusals` with the challenge given there. */
async function startGuarded(handlers: Handlers = {}) {
  const refusals = new Map<string, [status: number, challenge: string]>();
  const requests: string[] = [];
  const guard = ({ headers }: IncomingMessage, response: ServerResponse) => {
    const token = headers.authorization?.slice('Bearer '.length);
    const refusal = refusals.get(token ?? '');
    if (token) requests.push(token);
    return refusal && response.writeHead(refusal[0], { 'www-authenticate': `Bearer ${refusal[1]}` }).end();
  };
  const fake = await startFake(
    {
      'tools/call': (_, { session }) => text(session),
      'resources/list': () => ({ resources: [{ uri: URI, name: 'one' }] }),
      'resources/subscribe': () => ({}),
      'resources/unsubscribe': () => ({}),
      ...handlers,
    },
    guard,
  );
  const tokensOf = (method: string) => fake.got(method).map(({ headers }) => headers.authorization?.slice(7));
  const expire = (token: string) => refusals.set(token, [401, 'error="invalid_token"']);
  return { ...fake, refusals, requests, tokensOf, expire };
}

describe('a command', () => {
  test("runs with its caller's own secret and claims, and is replaced when one changes", async () => {
    const starts = join(project({}), 'starts');
    const stored: Record<string, string> = { ann: ANNS, bob: BOBS };
    const entry = child({ STARTS: starts, API_TOKEN: 'is ${user:TOKEN}', TEAM: '${caller:team}' });
    const host = await mountForPeople(entry, stored);
    const about = async (name: string, team: string) =>
      JSON.parse(await host.as(name, 'up_about', {}, { team }));
    const [ann, bob] = await Promise.all([about('ann', 'red'), about('bob', 'blue')]);

    expect([ann.env, bob.env]).toMatchObject([{ TEAM: 'red', API_TOKEN: 'is [redacted]' }, { TEAM: 'blue' }]);
    expect((await about('ann', 'red')).pid).toBe(ann.pid);
    stored.ann = ANNS_NEW;
    const { pid } = await about('ann', 'red');
    expect([ann.pid, bob.pid]).not.toContain(pid);
    expect(await about('ann', 'green')).toMatchObject({ count: 1, env: { TEAM: 'green' } });
    await eventually(() => expect(() => process.kill(pid, 0)).toThrow());

    const before = readFileSync(starts, 'utf8');
    expect(await host.as('eve', 'up_about', {}, { team: 'red' })).toBe(linkFor('eve'));
    expect(await host.as('bob', 'up_about')).toContain('"team"');
    expect(readFileSync(starts, 'utf8')).toBe(before);
  });

  test("has its envFile's newest secrets masked for all, and no claim", async () => {
    const envFile = join(project({ '.env': '' }), '.env');
    const host = await mountForPeople({ ...child({ SESSION_KEY: '${caller:sub}' }), envFile }, {});
    writeFileSync(envFile, 'API_TOKEN=one-for-all-callers');
    const { env } = JSON.parse(await host.as('a-long-subject', 'up_about'));

    expect(env).toMatchObject({ API_TOKEN: '[redacted]', SESSION_KEY: 'a-long-subject' });
  });

  test("from a client's file runs once its caller has followed the link and entered the secret", async () => {
    const mcpServers = { up: child({ API_TOKEN: '${user:TOKEN}' }) };
    const file = join(project({ '.mcp.json': JSON.stringify({ mcpServers }) }), '.mcp.json');
    const host = await mount({}, { ...TWO_KEYS, store: ':memory:', mount: [file] }, as('ann'));
    const [link = ''] = /http\S+/.exec(textOf(await host.call('up_about'))) ?? [];
    const browser = new Browser();
    const key = as('ann').authorization.slice('Bearer '.length);
    await browser.submit(await browser.submit(await browser.open(link), { key }), { value: ANNS });

    expect((await host.json('up_about')).env.API_TOKEN).toBe('[redacted]');
  });

  test("that fails for one person's secret is up for others, masks it, and starts at once with a new one", async () => {
    const folder = project({ [BOBS]: '', 'flowforge-mcp-listing': '' });
    const stored = { ann: ANNS, bob: BOBS };
    const entry = child({ NEEDS: join(folder, '${user:TOKEN}'), API_TOKEN: '${user:TOKEN}' });
    const host = await mountForPeople(entry, stored);

    expect(await host.as('ann', 'up_about')).toMatch(/exited with status 3.*did not run/);
    expect(host.log()).toContain('cannot open the database with [redacted]');
    expect(host.log()).not.toContain(ANNS);
    expect(JSON.parse(await host.as('bob', 'up_about')).count).toBe(1);
    writeFileSync(join(folder, ANNS_NEW), '');
    stored.ann = ANNS_NEW;
    expect(JSON.parse(await host.as('ann', 'up_about')).count).toBe(1);
  });
});

test.each([BY_SECRET, PER_USER, { oauth: { exchange: true, audience: 'wiki' } }])(
  "each request carries its own caller's credential, and none is sent for a caller without one: %j",
  async (entry) => {
    const fake = await startGuarded({
      initialize: () => ({
        protocolVersion: '2025-11-25',
        capabilities: { tools: {}, prompts: {}, resources: { subscribe: true }, completions: {} },
      }),
      'prompts/list': () => ({
        prompts: [{ name: 'ask', description: 'Asks.', arguments: [{ name: 'a' }] }],
      }),
      'prompts/get': () => ({ messages: [] }),
      'resources/read': () => ({ contents: [] }),
      'completion/complete': () => ({ completion: { values: [] } }),
    });
    const host = await mountForPeople({ url: fake.url, ...entry }, { ann: ANNS, bob: BOBS });
    const requests = {
      'tools/call': { name: 'up_work' },
      'prompts/get': { name: 'up_ask' },
      'resources/read': { uri: URI },
      'completion/complete': {
        ref: { type: 'ref/prompt', name: 'up_ask' },
        argument: { name: 'a', value: '' },
      },
    };

    for (const [method, params] of Object.entries(requests)) {
      for (const name of ['ann', 'bob']) await host.ask(name, method, params);
      expect(JSON.stringify(await host.ask('eve', method, params)), method).toContain(linkFor('eve'));
      expect(fake.tokensOf(method)).toEqual([ANNS, BOBS]);
    }
    const eve = await connectFirst(host.url, {}, await host.headersOf('eve'));
    await expect(eve.subscribeResource({ uri: URI })).rejects.toThrow(linkFor('eve'));
    expect(fake.got('resources/subscribe')).toEqual([]);
    expect(fake.tokensOf('initialize')).toEqual([undefined, ANNS, BOBS]);
  },
);

test("the entry's OAuth keys reach the credential hook, and its client secret gets no token of its own", async () => {
  const fake = await startGuarded();
  const keys = {
    clientId: 'host',
    clientSecret: 'shh-shh-shh',
    tokenUrl: fake.url,
    scope: 'a',
    audience: 'b',
  };
  const host = await mountForPeople({ url: fake.url, oauth: { exchange: true, ...keys } }, { ann: ANNS });
  await host.as('ann');

  expect(host.asked.at(-1)?.need).toEqual({
    kind: 'oauth',
    plugin: 'up',
    target: { mode: 'exchange', url: fake.url, ...keys },
  });
  expect(new Set(fake.requests)).toEqual(new Set([ANNS]));
});

test("one person's secret is masked for them alone, and their cookies are their own", async () => {
  const fake = await startGuarded({
    'tools/call': (_, { response, session }) => {
      response.setHeader('set-cookie', `who=${session}`);
      return text(ANNS);
    },
    'resources/subscribe': () => Promise.reject({ code: -32000, message: `not ${ANNS}`, data: [ANNS] }),
  });
  const host = await mountForPeople({ url: fake.url, ...BY_SECRET }, { ann: ANNS, bob: BOBS });
  const results = [await host.as('ann'), await host.as('bob'), await host.as('ann')];
  const ann = await connectFirst(host.url, {}, await host.headersOf('ann'));

  // If it were masked for another caller, that caller could test guesses at it.
  expect(results).toEqual(['[redacted]', ANNS, '[redacted]']);
  expect(fake.got('tools/call').map(({ headers }) => headers.cookie)).toEqual([
    undefined,
    undefined,
    'who=s2',
  ]);
  await expect(ann.subscribeResource({ uri: URI })).rejects.toMatchObject({
    message: expect.stringContaining('not [redacted]'),
    data: ['[redacted]'],
  });
});

test('a replaced secret ends the old session once its running call is over, and a removed one ends it too', async () => {
  const slow = gate();
  const fake = await startGuarded({
    'tools/call': async ({ arguments: { waits } }, { session }) => {
      if (waits) await slow.opened;
      return text(session);
    },
  });
  const stored = { ann: ANNS };
  const host = await mountForPeople({ url: fake.url, ...BY_SECRET }, stored);
  const running = host.as('ann', 'up_work', { waits: true });
  await eventually(() => expect(fake.got('tools/call')).toHaveLength(1));
  stored.ann = ANNS_NEW;

  expect([await host.as('ann'), fake.sessions.has('s2')]).toEqual(['s3', true]);
  slow.open();
  expect(await running).toBe('s2');
  stored.ann = '';
  expect(await host.as('ann')).toBe(linkFor('ann'));
  await eventually(() => expect(['s2', 's3'].filter((id) => fake.sessions.has(id))).toEqual([]));
});

describe('a token', () => {
  /** Gives the first token until it is refused, and then does what `next` says. */
  function refreshing(next: (request: CredentialRequest) => string | Promise<string>) {
    let token = ANNS;
    return async (request: CredentialRequest) => {
      if (request.refused?.token === token) token = await next(request);
      return token;
    };
  }

  test('that is refreshed keeps its session, and one from a new sign-in does not', async () => {
    const fake = await startGuarded();
    let [token, grant] = [ANNS, 'first'];
    const ann = ({ onGrant }: CredentialRequest) => {
      onGrant?.(grant);
      return token;
    };
    const host = await mountForPeople({ url: fake.url, ...PER_USER }, { ann });
    const sessions = [await host.as('ann')];
    token = ANNS_NEW;
    sessions.push(await host.as('ann'));
    [token, grant] = ['anns-other-account', 'second'];
    sessions.push(await host.as('ann'));

    expect(sessions).toEqual(['s2', 's2', 's3']);
    expect(fake.tokensOf('tools/call')).toEqual([ANNS, ANNS_NEW, 'anns-other-account']);
  });

  test.each(['the handshake', 'a call'])(
    'that is refused in %s is renewed, and the call runs once',
    async (at) => {
      const fake = await startGuarded();
      const host = await mountForPeople({ url: fake.url, ...PER_USER }, { ann: refreshing(() => ANNS_NEW) });
      const before = at === 'a call' ? [await host.as('ann')] : [];
      fake.expire(ANNS);

      expect(await host.as('ann')).toBe('s2');
      expect(fake.tokensOf('tools/call').slice(before.length)).toEqual([ANNS_NEW]);
    },
  );

  test.each([
    [401, 'error="invalid_token"', { token: ANNS }],
    [403, 'error="insufficient_scope", scope="write"', { token: ANNS, scope: 'write' }],
  ])(
    "that gets HTTP %i and cannot be renewed gives the hook's own error",
    async (status, challenge, refused) => {
      const fake = await startGuarded();
      const error = { code: 4001, message: 'Connect again.', data: { link: 'https://example.com' } };
      const ann = refreshing(() => Promise.reject(new RpcError(error.code, error.message, error.data)));
      const host = await mountForPeople({ url: fake.url, ...PER_USER }, { ann, bob: BOBS });
      const isRefused = async () => {
        fake.refusals.set(ANNS, [status, challenge]);
        expect((await host.ask('ann', 'tools/call', { name: 'up_work' })).error).toEqual(error);
        expect(host.asked.findLast(({ ctx }) => ctx)?.refused).toEqual(refused);
      };

      // First in the handshake, then in a session.
      await isRefused();
      fake.refusals.clear();
      expect(await host.as('ann')).toBe('s2');
      await isRefused();
      await host.as('bob');
      expect(fake.tokensOf('tools/call')).toEqual([ANNS, BOBS]);
    },
  );

  test('that is refused can be asked for in the middle of the call', async () => {
    const fake = await startGuarded();
    const ann = refreshing(async ({ ctx }) => ((await ctx?.confirm('Connected?')) ? ANNS_NEW : ''));
    const host = await mountForPeople({ url: fake.url, ...PER_USER }, { ann });
    const client = await connectSecond(host.url, { elicitation: {} }, await host.headersOf('ann'));
    client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { confirm: true } }));
    await host.as('ann');
    fake.refusals.set(ANNS, [403, 'error="insufficient_scope", scope="write"']);

    expect(textOf(await client.callTool({ name: 'up_work' }))).toBe('s2');
    expect(fake.tokensOf('tools/call')).toEqual([ANNS, ANNS_NEW]);
  });

  test('is renewed once for a server that refuses every one', async () => {
    const fake = await startGuarded();
    const host = await mountForPeople({ url: fake.url, ...PER_USER }, { ann: refreshing(() => ANNS_NEW) });
    for (const token of [ANNS, ANNS_NEW]) fake.expire(token);

    expect(await host.as('ann')).toMatch(/refused the caller's token.*did not run/);
    expect(fake.requests).toEqual([ANNS, ANNS_NEW]);
  });

  test('is not renewed for a 401 that may come from the tool itself', async () => {
    const fake = await startGuarded({
      'tools/call': (_, { response }) => {
        const error = { code: -32000, message: 'The tool was refused.' };
        response.writeHead(401).end(JSON.stringify({ id: fake.got('tools/call')[0]?.id, error }));
      },
    });
    const host = await mountForPeople({ url: fake.url, ...PER_USER }, { ann: refreshing(() => ANNS_NEW) });

    expect((await host.ask('ann', 'tools/call', { name: 'up_work' })).error.code).toBe(-32000);
    expect(fake.tokensOf('tools/call')).toEqual([ANNS]);
  });

  test("that expires during a question is renewed for the caller's answer", async () => {
    const fake = await startGuarded({
      'tools/call': async (_, peer) => {
        fake.expire(ANNS);
        const question = { message: 'Go?', requestedSchema: { type: 'object', properties: {} } };
        return text((await peer.ask('elicitation/create', question)).result.action);
      },
    });
    const host = await mountForPeople({ url: fake.url, ...PER_USER }, { ann: refreshing(() => ANNS_NEW) });
    const client = await connectSecond(host.url, { elicitation: {} }, await host.headersOf('ann'));
    client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: {} }));

    expect(textOf(await client.callTool({ name: 'up_work' }))).toBe('accept');
  });

  test("that expires during a server's task is renewed for its result", async () => {
    const fake = await startGuarded({
      'tools/list': () => ({ tools: [tool('work', { execution: { taskSupport: 'required' } })] }),
      'tools/call': () => {
        fake.expire(ANNS);
        return { task: { taskId: 'one', status: 'working' } };
      },
      'tasks/result': () => text('done'),
    });
    const host = await mountForPeople({ url: fake.url, ...PER_USER }, { ann: refreshing(() => ANNS_NEW) });

    expect(await host.as('ann')).toBe('done');
    expect(['tools/call', 'tasks/result'].map(fake.tokensOf)).toEqual([[ANNS], [ANNS_NEW]]);
  });

  test('is sent and renewed on HTTP+SSE', async () => {
    const streams: ServerResponse[] = [];
    let expired = '';
    const server = await serve(async (request, response) => {
      const { authorization = '' } = request.headers;
      if (authorization === `Bearer ${expired}`) return void response.writeHead(401).end();
      if (request.method === 'GET') {
        response.writeHead(200, { 'content-type': 'text/event-stream' });
        return void response.write(`event: endpoint\ndata: /${streams.push(response) - 1}\n\n`);
      }
      const { id, method } = (await json(request)) as Message;
      const results: Message = {
        initialize: { protocolVersion: '2024-11-05', capabilities: { tools: {} } },
        'tools/list': { tools: [tool('work')] },
        'tools/call': text([request.url, authorization === `Bearer ${ANNS_NEW}`]),
      };
      response.writeHead(202).end();
      const answer = JSON.stringify({ jsonrpc: '2.0', id, result: results[method] ?? {} });
      if (id) streams[Number(request.url?.slice(1))]?.write(`data: ${answer}\n\n`);
    });
    onTestFinished(server.stop);
    const entry = { url: server.url, type: 'sse', ...PER_USER };
    const host = await mountForPeople(entry, { ann: refreshing(() => ANNS_NEW) });

    expect(await host.as('ann')).toBe('["/1",false]');
    expired = ANNS;
    expect(await host.as('ann')).toBe('["/1",true]');
  });
});

describe('a subscription', () => {
  async function subscribed(stored: Record<string, string>, more: Message = {}) {
    const fake = await startGuarded();
    const host = await mountForPeople({ url: fake.url, ...BY_SECRET, ...more }, stored);
    const subscribe = async (name: string) => {
      const client = await connectFirst(host.url, {}, await host.headersOf(name));
      const heard: unknown[] = [];
      client.fallbackNotificationHandler = async ({ params }) => void (params?.uri && heard.push(params.uri));
      await client.subscribeResource({ uri: URI });
      return { heard, leave: () => client.unsubscribeResource({ uri: URI }) };
    };
    const update = (session: string) => {
      const notice = { jsonrpc: '2.0', method: 'notifications/resources/updated', params: { uri: URI } };
      fake.sessions.get(session)?.write(`data: ${JSON.stringify(notice)}\n\n`);
    };
    const hears = (session: string, heard: unknown[]) =>
      eventually(() => {
        update(session);
        expect(heard).toContain(URI);
      });
    return { fake, host, subscribe, hears };
  }

  test("hears only its own caller's session, and follows their credential", async () => {
    const stored = { ann: ANNS, bob: BOBS };
    const { fake, host, subscribe, hears } = await subscribed(stored);
    const [ann, bob] = [await subscribe('ann'), await subscribe('bob')];
    await hears('s2', ann.heard);

    stored.ann = '';
    await host.as('ann');
    await eventually(() => expect(fake.sessions.has('s2')).toBe(false));
    stored.ann = ANNS_NEW;
    ann.heard.length = 0;
    await hears(await host.as('ann'), ann.heard);
    expect(fake.tokensOf('resources/subscribe')).toEqual([ANNS, BOBS, ANNS_NEW]);
    expect(bob.heard).toEqual([]);
  });

  test('ends within a minute of a disconnect, though its caller makes no call', async () => {
    const stored = { ann: ANNS };
    const { fake, subscribe } = await subscribed(stored);
    const intervals = vi.spyOn(globalThis, 'setInterval');
    onTestFinished(() => intervals.mockRestore());
    await subscribe('ann');
    stored.ann = '';
    for (const [run, ms] of intervals.mock.calls) if (ms === 60_000) run();

    await eventually(() => expect(fake.sessions.has('s2')).toBe(false));
  });

  test('cannot take the slots that calls need', async () => {
    const { host, subscribe } = await subscribed({ ann: ANNS, bob: BOBS }, { maxCallers: 2 });
    const ann = await subscribe('ann');

    await expect(subscribe('bob')).rejects.toThrow('at most 1 callers may have subscriptions');
    expect(await host.as('bob')).toBe('s3');
    await ann.leave();
    await subscribe('bob');
  });
});

test('a burst of first calls is served in turn, with no more sessions than maxCallers', async () => {
  const names = Array.from({ length: 24 }, (_, index) => `person-${index}`);
  let most = 0;
  const fake = await startGuarded({
    'tools/call': () => {
      most = Math.max(most, [...fake.sessions.keys()].filter((id) => id !== 's1').length);
      return text('ran');
    },
  });
  const stored = Object.fromEntries(names.map((name) => [name, `${name}-secret`]));
  const host = await mountForPeople({ url: fake.url, ...BY_SECRET, maxCallers: 3 }, stored);

  expect(await Promise.all(names.map((name) => host.as(name)))).toEqual(names.map(() => 'ran'));
  expect(most).toBe(3);
});

test.each([
  [{ oauth: { perUser: true, exchange: true } }, 'either "oauth.perUser" or "oauth.exchange"'],
  [{ oauth: { perUser: true, audience: 'a' } }, '"oauth.audience" goes with'],
  [{ oauth: { perUser: true, authorizationUrl: 'https://example.com' } }, '"oauth.tokenUrl"'],
  [{ oauth: { perUser: true, clientId: 'a', clientSecret: 'b', grant: 'client_credentials' } }, 'grant'],
  [{ ...PER_USER, headers: { authorization: 'Bearer shared' } }, 'either "oauth" or an Authorization header'],
  [{ ...BY_SECRET, perCaller: false }, 'Remove "perCaller: false"'],
  [{ headers: { 'X-User': '${caller:sub}' }, oauth: { clientId: 'a' } }, 'the token of "login"'],
])('%j is refused', (entry, message) => {
  const { error } = optionsSchema.safeParse({ url: 'https://example.com/mcp', ...entry });

  expect(error?.issues[0]?.message).toContain(message);
});
