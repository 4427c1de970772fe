import { expect, test } from 'vitest';
import { bearer } from '../../support/auth/guard.js';
import { secretToken } from '../../support/auth/issuer.js';
import { allOf, connectFirst, connectSecond, type Message, modern, textOf } from '../../support/clients.js';
import { gate } from '../../support/test-host.js';
import { AUTH } from '../../tasks/client.js';
import { type Peer, startFake, text, tool } from './fake.js';
import { as, eventually, mount, TWO_KEYS } from './gateway.js';

const ELICIT = 'elicitation/create';
const question = (message: string) => ({
  message,
  requestedSchema: { type: 'object', properties: { name: { type: 'string' } } },
});

/** A client that answers every question with its name, and keeps what it was asked. */
async function person(url: string, name: string) {
  const client = await connectSecond(url, { elicitation: {} }, as(name));
  const asked: string[] = [];
  client.setRequestHandler(ELICIT, ({ params }) => {
    asked.push(params.message);
    return { action: 'accept', content: { name } };
  });
  const call = async (args: Message = {}, signal?: AbortSignal) =>
    JSON.parse(textOf(await client.callTool({ name: 'up_work', arguments: { name, ...args } }, { signal })));
  return { asked, call };
}

/** A server whose calls wait until two are running, and then each ask for a name. */
async function startAskingInPairs(shared: boolean) {
  const fake = await startFake({
    'tools/call': async ({ arguments: { name } }, peer) => {
      await eventually(() => expect([fake.got('tools/call').length, fake.isStreaming()]).toEqual([2, true]));
      const answer = peer.ask(ELICIT, question(`For ${name}`), shared);
      answers.push(answer);
      await eventually(() => expect(answers).toHaveLength(2));
      await Promise.all(answers);
      return text((await answer).result);
    },
  });
  const answers: Promise<Message>[] = [];
  return fake;
}

test('the upstream call runs once, however many rounds the client needs', async () => {
  const fake = await startFake({
    'tools/call': async (_, peer) => {
      const answers = [
        await peer.ask(ELICIT, question('Again?')),
        await peer.ask(ELICIT, question('Again?')),
      ];
      return text(answers.map(({ result }) => result.content.name));
    },
  });
  const ann = await person((await mount({ up: { url: fake.url } })).url, 'ann');

  expect(await ann.call()).toEqual(['ann', 'ann']);
  expect(ann.asked).toEqual(['Again?', 'Again?']);
  expect(fake.got('tools/call')).toHaveLength(1);
});

test('an answer that is sent a second time does not run the call again', async () => {
  const fake = await startFake({
    'tools/call': async (_, peer) => text((await peer.ask(ELICIT, question('Go?'))).result),
  });
  const raw = modern((await mount({ up: { url: fake.url } })).url, { elicitation: {} });
  const { requestState } = (await raw.ask('tools/call', { name: 'up_work' })).result;
  const answered = { name: 'up_work', requestState, inputResponses: { question: { action: 'cancel' } } };

  expect(textOf((await raw.ask('tools/call', answered)).result)).toBe('{"action":"cancel"}');
  expect((await raw.ask('tools/call', answered)).result).toMatchObject({ isError: true });
  expect(fake.got('tools/call')).toHaveLength(1);
});

test('a call is cancelled upstream when a 2025 client meets its question with an error', async () => {
  const answers: Message[] = [];
  const fake = await startFake({
    'tools/call': async (_, peer) => text(answers.push(await peer.ask(ELICIT, question('Go?')))),
  });
  const client = await connectFirst((await mount({ up: { url: fake.url } })).url, { elicitation: {} });
  client.fallbackRequestHandler = () => Promise.reject(new Error('The user said no'));

  expect(textOf(await client.callTool({ name: 'up_work' }))).toContain('The user said no');
  await eventually(() => expect(answers).toMatchObject([{ error: { code: -32603 } }]));
  await eventually(() => expect(fake.got('notifications/cancelled')).toHaveLength(1));
});

test('a client is not sent a question that it cannot take (pitfall 18)', async () => {
  const { url } = await startFake({
    'tools/call': async (_, peer) => text(await peer.ask(ELICIT, question('Who?'))),
  });

  expect(await (await mount({ up: { url } })).json('up_work')).toMatchObject({ error: { code: -32601 } });
});

test.each([
  ["on its call's own stream", false, false],
  ['on a shared stream, with perCaller', true, true],
])('with two callers at once, a question that comes %s reaches its own', async (_, shared, perCaller) => {
  const fake = await startAskingInPairs(shared);
  const { url } = await mount({ up: { url: fake.url, perCaller } }, TWO_KEYS, as('ann'));
  const [ann, bob] = await Promise.all([person(url, 'ann'), person(url, 'bob')]);

  expect(await Promise.all([ann.call(), bob.call()])).toMatchObject([
    { content: { name: 'ann' } },
    { content: { name: 'bob' } },
  ]);
  expect([ann.asked, bob.asked]).toEqual([['For ann'], ['For bob']]);
});

test('a question that could be for either caller is declined, and the log names perCaller', async () => {
  const fake = await startAskingInPairs(true);
  const gateway = await mount({ up: { url: fake.url } }, TWO_KEYS, as('ann'));
  const [ann, bob] = await Promise.all([person(gateway.url, 'ann'), person(gateway.url, 'bob')]);

  expect(await Promise.all([ann.call(), bob.call()])).toEqual([{ action: 'decline' }, { action: 'decline' }]);
  expect([...ann.asked, ...bob.asked]).toEqual([]);
  expect(gateway.log()).toContain('perCaller');
});

test("a cancelled call's late question does not go to the next caller", async () => {
  const leave = new AbortController();
  let cancelled: Peer;
  const fake = await startFake({
    'tools/call': async ({ arguments: { name } }, peer) => {
      if (name === 'bob') return text((await cancelled.ask(ELICIT, question('For ann'), true)).result);
      cancelled = peer;
      leave.abort();
      return new Promise(() => {});
    },
  });
  const { url } = await mount({ up: { url: fake.url } }, TWO_KEYS, as('ann'));
  const [ann, bob] = await Promise.all([person(url, 'ann'), person(url, 'bob')]);
  await expect(ann.call({}, leave.signal)).rejects.toThrow();
  await eventually(() =>
    expect([fake.got('notifications/cancelled').length, fake.isStreaming()]).toEqual([1, true]),
  );

  expect(await bob.call()).toEqual({ action: 'decline' });
  expect(bob.asked).toEqual([]);
});

test('perCaller keeps one session for each caller, up to maxCallers (pitfall 26)', async () => {
  const fake = await startFake({ 'tools/call': (_, { session }) => text([session]) });
  const { url } = await mount({ up: { url: fake.url, perCaller: true, maxCallers: 1 } }, TWO_KEYS, as('ann'));
  const [ann, annAgain, bob] = await Promise.all([
    person(url, 'ann'),
    person(url, 'ann'),
    person(url, 'bob'),
  ]);
  const [anns] = await ann.call();

  expect(await annAgain.call()).toEqual([anns]);
  expect(await bob.call()).not.toEqual([anns]);
  await eventually(() => expect(fake.sessions.has(anns)).toBe(false));
});

test('without authentication perCaller goes by session, and closes a connection that is idle', async () => {
  const fake = await startFake({
    'tools/call': (_, { session }) =>
      eventually(() => {
        expect(fake.got('tools/call')).toHaveLength(2);
        return text(session);
      }),
  });
  const { url } = await mount({ up: { url: fake.url, perCaller: true, idleMs: 1 } });
  const clients = await Promise.all([connectFirst(url), connectFirst(url)]);
  const sessions = await Promise.all(
    clients.map(async (client) => textOf(await client.callTool({ name: 'up_work' }))),
  );

  expect(new Set(sessions).size).toBe(2);
  await eventually(() => expect([...fake.sessions.keys()]).toEqual(['s1']));
});

test("a question is answered although the caller's other call, which carried it, is over by then", async () => {
  let finish = () => {};
  const fake = await startFake({
    'tools/call': async ({ arguments: { asks } }, peer) => {
      if (asks) return text((await peer.ask(ELICIT, question('Go?'), true)).result);
      await new Promise<void>((resolve) => (finish = resolve));
      return text('quiet');
    },
    'resources/list': () => ({ resources: [{ uri: 'a://b', name: 'b' }] }),
  });
  const { url } = await mount({ up: { url: fake.url } }, TWO_KEYS, as('ann'));
  const call = async (params: Message) =>
    (await modern(url, { elicitation: {} }).ask('tools/call', { name: 'up_work', ...params }, as('ann')))
      .result;
  const quiet = call({});
  await eventually(() => expect([fake.got('tools/call').length, fake.isStreaming()]).toEqual([1, true]));
  const asking = call({ arguments: { asks: true } });
  const { requestState } = await quiet;
  finish();
  // A round trip to the server, by the end of which its result has come.
  await modern(url).ask('resources/read', { uri: 'a://b' }, as('ann'));

  expect(textOf(await call({ requestState, inputResponses: { question: { action: 'cancel' } } }))).toBe(
    'quiet',
  );
  expect(textOf(await asking)).toBe('{"action":"cancel"}');
});

test("a finished call's late question does not go to the next caller, however long after", async () => {
  let finished: Peer;
  const fake = await startFake({
    'tools/call': async ({ arguments: { name } }, peer) => {
      finished ??= peer;
      return text(name === 'ann' ? {} : (await finished.ask(ELICIT, question('For ann'), true)).result);
    },
  });
  const { url } = await mount({ up: { url: fake.url } }, TWO_KEYS, as('ann'));
  const [ann, bob] = await Promise.all([person(url, 'ann'), person(url, 'bob')]);
  await ann.call();
  await eventually(() => expect(fake.isStreaming()).toBe(true));

  expect(await bob.call()).toEqual({ action: 'decline' });
  expect(bob.asked).toEqual([]);
});

test('perCaller refuses a client that has neither credentials nor a session', async () => {
  const fake = await startFake();
  const result = await (await mount({ up: { url: fake.url, perCaller: true } })).call('up_work');

  expect([result.isError, textOf(result)]).toEqual([
    true,
    expect.stringMatching(/perCaller.*"auth".*did not run/),
  ]);
  expect(fake.got('tools/call')).toEqual([]);
});

test("a question does not go to the same person's token with fewer scopes", async () => {
  const fake = await startFake({
    'tools/call': async ({ arguments: { asks } }, peer) =>
      asks ? text((await peer.ask(ELICIT, question('Pay?'), true)).result) : new Promise(() => {}),
  });
  const tokenWith = async (scope: string) => bearer(await secretToken({ sub: 'ann', scope }));
  const [reader, admin] = [await tokenWith('read'), await tokenWith('read admin')];
  const { url } = await mount({ up: { url: fake.url } }, { auth: AUTH }, admin);
  const call = (headers: Message, args = {}) =>
    modern(url, { elicitation: {} }).ask('tools/call', { name: 'up_work', arguments: args }, headers);
  const reading = call(reader).catch(() => {});
  await eventually(() => expect([fake.got('tools/call').length, fake.isStreaming()]).toEqual([1, true]));
  const first = await Promise.race([reading.then(() => 'the reader'), call(admin, { asks: true })]);

  expect(first).toMatchObject({ result: { inputRequests: { question: { params: { message: 'Pay?' } } } } });
});

test('what a server logs while its question is open comes with the result', async () => {
  const fake = await startFake({
    'tools/call': async (_, peer) => {
      const answer = peer.ask(ELICIT, question('Go?'));
      await asked.opened;
      peer.notify('notifications/message', { level: 'error', data: 'meanwhile' });
      await peer.ask('ping');
      logged.open();
      return text((await answer).result);
    },
  });
  const [asked, logged] = [gate(), gate()];
  const raw = modern((await mount({ up: { url: fake.url } })).url, { elicitation: {} });
  const call = { name: 'up_work', _meta: { 'io.modelcontextprotocol/logLevel': 'info' } };
  const { requestState } = (await raw.ask('tools/call', call)).result;
  asked.open();
  await logged.opened;
  const answered = raw.send('tools/call', {
    ...call,
    requestState,
    inputResponses: { question: { action: 'cancel' } },
  });

  expect(await allOf(answered)).toMatchObject([{ params: { data: 'meanwhile' } }, { result: {} }]);
});

test("a caller who may use none of a server's tools gets neither its instructions nor word of its changes", async () => {
  const tools = [tool('work')];
  const fake = await startFake({
    initialize: () => ({
      protocolVersion: '2025-11-25',
      capabilities: { tools: { listChanged: true }, prompts: { listChanged: true }, resources: {} },
      serverInfo: { name: 'fake', version: '1' },
      instructions: 'For admins.',
    }),
    'tools/list': () => ({ tools }),
    'prompts/list': () => ({ prompts: tools.length > 2 ? [{ name: 'open' }] : [] }),
  });
  const overrides = { 'work*': { scopes: ['admin'] } };
  const { client } = await mount({ up: { url: fake.url, overrides } }, TWO_KEYS, as('ann'));
  const heard: string[] = [];
  client.fallbackNotificationHandler = async ({ method }) => void heard.push(method);
  await client.listen({ toolsListChanged: true, promptsListChanged: true });
  expect(client.getInstructions()).toBeUndefined();
  await eventually(() => expect(fake.isStreaming()).toBe(true));
  tools.push(tool('work2'), tool('work3'));
  for (const list of ['tools', 'prompts']) fake.notify(`notifications/${list}/list_changed`);

  await eventually(() => expect(heard).toContain('notifications/prompts/list_changed'));
  expect(heard).not.toContain('notifications/tools/list_changed');
});
