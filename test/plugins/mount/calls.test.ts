import { createTestHost } from 'flowforge-mcp/testing';
import { expect, onTestFinished, test } from 'vitest';
import { connectFirst, modern, textOf } from '../../support/clients.js';
import { type Peer, serve, startFake, text, tool } from './fake.js';
import { as, eventually, mount, TWO_KEYS } from './gateway.js';

const never = () => new Promise(() => {});
const failed = (pattern: RegExp) => ({ isError: true, content: [{ text: expect.stringMatching(pattern) }] });

test('a call that times out is cancelled upstream (pitfall 15)', async () => {
  const fake = await startFake({ 'tools/call': never });
  const gateway = await mount({ up: { url: fake.url, timeoutMs: 1000 } });

  expect(await gateway.call('up_work')).toMatchObject({ isError: true });
  await eventually(() =>
    expect(fake.got('notifications/cancelled')).toMatchObject([
      { params: { requestId: fake.got('tools/call')[0]?.id } },
    ]),
  );
});

test('progress renews the timeout, up to a ceiling, though the client asked for none (pitfall 15)', async () => {
  const { url } = await startFake({
    'tools/call': ({ _meta: { progressToken } }, { notify, response }) => {
      let progress = 0;
      const reports = setInterval(
        () => notify('notifications/progress', { progressToken, progress: progress++ }),
        50,
      );
      response.on('close', () => clearInterval(reports));
      return never();
    },
  });
  const gateway = await mount({ up: { url, timeoutMs: 1500, maxTimeoutMs: 1600 } });

  expect(await gateway.call('up_work')).toMatchObject(failed(/maxTimeoutMs/));
});

test("a silent call outlasts the limits of Node's own fetch (pitfall 15)", async () => {
  const hung = await serve((request, response) => request.url?.endsWith('body') && response.write(' '));
  onTestFinished(hung.stop);
  const causeOf = (url: string) =>
    fetch(url)
      .then((response) => response.text())
      .catch(({ cause }) => cause.code);
  const causes: string[] = [];
  const { url } = await startFake({
    'tools/call': async (_, peer) => {
      causes.push(await causeOf(hung.url));
      peer.notify('notifications/message', { level: 'debug', data: 'working' });
      causes.push(await causeOf(`${hung.url}/body`));
      return text('done');
    },
  });
  const host = await createTestHost({ mcpServers: { up: { url, required: true } } });
  onTestFinished(() => host.close());
  const shared = Symbol.for('undici.globalDispatcher.1');
  const usual = Reflect.get(globalThis, shared);
  Reflect.set(globalThis, shared, new usual.constructor({ headersTimeout: 1, bodyTimeout: 1 }));
  onTestFinished(() => void Reflect.set(globalThis, shared, usual));

  expect((await host.call('up_work')).text).toBe('done');
  expect(causes).toEqual(['UND_ERR_HEADERS_TIMEOUT', 'UND_ERR_BODY_TIMEOUT']);
});

test.each([
  [
    'answers with a null _meta',
    () => ({ content: [], _meta: null }),
    /up_work ran.*not the result of a tool/,
  ],
  ['answers HTTP 500', ({ response }: Peer) => response.writeHead(500).end('secret stack'), /"up".*HTTP 500/],
  ['hangs up', ({ response }: Peer) => response.destroy(), /"up".*may have run/],
  [
    'ends its stream early',
    (peer: Peer) => {
      peer.notify('notifications/message', { level: 'debug', data: 'working' });
      peer.response.end();
    },
    /"up".*may have run/,
  ],
])(
  'a server that %s is named, and the call is not repeated (pitfalls 16, 17)',
  async (_, misbehave, message) => {
    const fake = await startFake({
      'tools/call': ({ arguments: args }, peer) => (args.bad ? misbehave(peer) : text('ok')),
    });
    const gateway = await mount({ up: { url: fake.url } });
    const result = await gateway.call('up_work', { bad: true });

    expect(result).toMatchObject(failed(message));
    expect(textOf(result)).not.toContain('secret stack');
    expect(textOf(await gateway.call('up_work'))).toBe('ok');
    expect(fake.got('tools/call')).toHaveLength(2);
  },
);

test('clients that use the same request id each get their own answer (pitfall 19)', async () => {
  const waiting: (() => void)[] = [];
  const fake = await startFake({
    'tools/call': ({ arguments: args }) =>
      new Promise((resolve) => {
        waiting.unshift(() => resolve(text(args.who)));
        if (waiting.length === 2) for (const answer of waiting) answer();
      }),
  });
  const { url } = await mount({ up: { url: fake.url } });
  const answers = await Promise.all(
    ['ann', 'bob'].map((who) => modern(url).ask('tools/call', { name: 'up_work', arguments: { who } })),
  );

  expect(answers.map(({ result }) => textOf(result))).toEqual(['ann', 'bob']);
  expect(new Set(fake.got('tools/call').map(({ id }) => id)).size).toBe(2);
});

test('a server that is down at the start joins later, and holds up no other (pitfalls 21, 22)', async () => {
  const [late, fine, hung] = await Promise.all([startFake(), startFake(), startFake({ initialize: never })]);
  await late.stop();
  const servers = {
    late: { url: late.url },
    fine: { url: fine.url, required: true },
    hung: { url: hung.url },
  };
  const gateway = await mount(servers, { limits: { joinMs: 0 } });

  expect(await gateway.names()).toEqual(['fine_work']);
  await eventually(() => expect(gateway.log()).toMatch(/late is down.*ECONNREFUSED/));
  await late.start();
  await eventually(async () => expect(await gateway.names()).toContain('late_work'));
});

test('a required server that is down stops the start', async () => {
  const { url, stop } = await startFake();
  await stop();

  await expect(mount({ up: { url, required: true } })).rejects.toThrow(/ECONNREFUSED/);
});

test('a server that never finishes starting is given up on, and tried again', async () => {
  let isStuck = true;
  const { url } = await startFake({ 'tools/list': () => (isStuck ? never() : { tools: [tool('work')] }) });
  const gateway = await mount({ up: { url, startMs: 1500 } });
  expect(gateway.log()).toContain('startMs');

  isStuck = false;
  await eventually(async () => expect(await gateway.names()).toEqual(['up_work']));
});

test('while a server is down its tools stay listed and fail with the cause', async () => {
  const fake = await startFake();
  const gateway = await mount({ up: { url: fake.url } });
  await fake.stop();

  await eventually(async () =>
    expect(await gateway.call('up_work')).toMatchObject(failed(/"up".*ECONNREFUSED.*did not run/)),
  );
  expect(await gateway.names()).toEqual(['up_work']);
  await fake.start();
  await eventually(async () => expect(textOf(await gateway.call('up_work'))).toBe('ran work'));
});

test('a required server whose proxy answers 503 makes the host unready, until it is back', async () => {
  let isAway = false;
  const fake = await startFake({}, (_, response) => isAway && response.writeHead(503).end());
  const gateway = await mount({ up: { url: fake.url, required: true } });
  const readiness = async () => (await fetch(new URL('/ready', gateway.url))).status;
  isAway = true;

  expect(await gateway.call('up_work')).toMatchObject(failed(/HTTP 503/));
  await eventually(async () => expect(await readiness()).toBe(503));
  isAway = false;
  await eventually(async () => expect(await readiness()).toBe(200));
});

test('a forgotten session is replaced once, with its subscriptions, and each call runs once (pitfall 24)', async () => {
  const fake = await startFake({
    'resources/list': () => ({ resources: [{ uri: 'a://b', name: 'b' }] }),
    'resources/subscribe': () => ({}),
    'resources/unsubscribe': () => ({}),
  });
  const gateway = await mount({ up: { url: fake.url } });
  const clients = await Promise.all([connectFirst(gateway.url), connectFirst(gateway.url)]);
  for (const client of clients) await client.subscribeResource({ uri: 'a://b' });
  fake.sessions.clear();

  const results = await Promise.all([gateway.call('up_work'), gateway.call('up_work')]);
  expect(results.map(textOf)).toEqual(['ran work', 'ran work']);
  expect(fake.got('tools/call')).toHaveLength(2);
  expect(fake.got('initialize')).toHaveLength(2);
  await eventually(() => expect(fake.got('resources/subscribe')).toHaveLength(2));

  for (const client of clients) await client.unsubscribeResource({ uri: 'a://b' });
  await eventually(() => expect(fake.got('resources/unsubscribe')).toHaveLength(1));
});

test('an answer over HTTP that is too large fails only its own call (pitfall 28)', async () => {
  const { url } = await startFake({ 'tools/call': ({ arguments: args }) => text('x'.repeat(args.bytes)) });
  const gateway = await mount({ up: { url } });

  expect(await gateway.call('up_work', { bytes: 33 * 2 ** 20 })).toMatchObject(
    failed(/"up".*more than \d+ bytes/),
  );
  expect(textOf(await gateway.call('up_work', { bytes: 1 }))).toBe('x');
});

test("only the entry's own headers go upstream (pitfall 30)", async () => {
  const fake = await startFake();
  const up = { url: fake.url.replace('//', '//me:p%40ss@'), headers: { 'X-Team': 'core' } };
  const gateway = await mount({ up }, TWO_KEYS, { ...as('ann'), cookie: 'mine', 'x-other': 'mine' });
  await gateway.call('up_work');
  const { headers } = fake.got('tools/call')[0] ?? {};

  expect(headers).toMatchObject({ 'x-team': 'core', authorization: `Basic ${btoa('me:p@ss')}` });
  expect(JSON.stringify(headers)).not.toMatch(/mine|ann-/);
});

test('a redirect is followed within the origin, and no header goes to another', async () => {
  const reached: unknown[] = [];
  const other = await startFake({}, ({ method }) => void reached.push(method));
  const { url } = await startFake({}, (request, response) => {
    const location = { '/mcp/near': '/mcp', '/mcp/far': other.url }[String(request.url)];
    return location && response.writeHead(307, { location }).end();
  });
  const far = { url: `${url}/far`, headers: { 'X-Key': 'sesame' } };
  const gateway = await mount({ near: { url: `${url}/near` }, far, old: { ...far, type: 'sse' } });

  expect(await gateway.names()).toEqual(['near_work']);
  expect(gateway.log()).toMatch(/far is down.*307/);
  expect(reached).toEqual([]);
});

test('a tool that runs only as a 2025 task is waited for, and listed as a plain one', async () => {
  const { url } = await startFake({
    'tools/list': () => ({ tools: [tool('work', { execution: { taskSupport: 'required' } })] }),
    'tools/call': ({ task }) => (task ? { task: { taskId: 't1', status: 'working' } } : text('no task')),
    'tasks/result': ({ taskId }) => text(`result of ${taskId}`),
  });
  const gateway = await mount({ up: { url } });
  const client = await connectFirst(gateway.url);
  await client.listTools();

  expect(textOf(await client.callTool({ name: 'up_work' }))).toBe('result of t1');
  expect(textOf(await gateway.call('up_work'))).toBe('result of t1');
});
