import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { type ConfigInput, type Context, definePlugin, jsonSchema, z } from 'flowforge-mcp';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import {
  connectFirst,
  connectSecond,
  type Message,
  messagesOf,
  modern,
  post,
  session,
  startHttp,
  textOf,
} from '../support/clients.js';
import { tool } from '../support/test-host.js';
import fixture from './fixture.js';

const EVERYTHING = { elicitation: {}, sampling: {}, roots: {} };
const accept = (content: unknown) => ({ action: 'accept', content });
const YES = accept({ confirm: true });
const INVALID_PARAMS = -32_602;

/** A host with the tools `ask` and `twin`, which both do `run`, and a 2026 client for it. */
async function serve(run: (ctx: Context) => unknown, config: ConfigInput = {}) {
  const asking = definePlugin({
    name: 'asking',
    tools: [tool('ask', { run: (_, ctx) => run(ctx) }), tool('twin', { run: (_, ctx) => run(ctx) })],
  });
  const { url } = await startHttp({ ...config, plugins: [fixture, asking] });
  const client = modern(url, EVERYTHING);
  const call = (params: Message = {}, headers?: Record<string, string>) =>
    client.ask('tools/call', { name: 'ask', ...params }, headers);
  return { url, client, call };
}

/** What a client adds to its call to give one answer to all that a response asks. */
function answering({ result }: Message, answer: unknown) {
  const inputResponses = Object.fromEntries(Object.keys(result.inputRequests).map((key) => [key, answer]));
  return { requestState: result.requestState, inputResponses };
}

const questionsOf = ({ result }: Message) =>
  Object.values<Message>(result.inputRequests ?? {}).map(({ method, params }) => params?.message ?? method);

const confirming = async (ctx: Context) => String(await ctx.confirm('Sure?'));

describe('an answer', () => {
  it('counts once with its state, which then expires', async () => {
    const { call } = await serve(confirming);
    const yes = answering(await call(), YES);
    expect(textOf((await call(yes)).result)).toBe('true');
    const askedAgain = await call(yes);
    expect(questionsOf(askedAgain)).toEqual(['Sure?']);
    expect(textOf((await call(answering(askedAgain, YES))).result)).toBe('true');
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 602_000 });
    onTestFinished(() => void vi.useRealTimers());
    expect((await call(yes)).error.code).toBe(INVALID_PARAMS);
  });

  it('is ignored without its state', async () => {
    const { call } = await serve(confirming);
    const { inputResponses } = answering(await call(), YES);
    expect(questionsOf(await call({ inputResponses }))).toEqual(['Sure?']);
  });

  it("is refused with tampered state, another host's, or for another tool", async () => {
    const { call } = await serve(confirming);
    const other = await serve(confirming);
    const yes = answering(await call(), YES);
    const { requestState } = yes;
    const flipped = `${requestState.slice(0, 20)}${requestState[20] === 'A' ? 'B' : 'A'}${requestState.slice(21)}`;
    for (const response of [
      await call({ ...yes, requestState: flipped }),
      await call({ ...yes, requestState: 'nonsense' }),
      await call({ ...yes, name: 'twin' }),
      await other.call(yes),
    ]) {
      expect(response.error?.code).toBe(INVALID_PARAMS);
    }
  });

  it('is refused for other arguments', async () => {
    const { call } = await serve(confirming);
    const about = (topic: string) => ({ name: 'interview', arguments: { topic } });
    const yes = answering(await call(about('cats')), YES);
    expect((await call({ ...yes, ...about('dogs') })).error.code).toBe(INVALID_PARAMS);
    expect(questionsOf(await call({ ...yes, ...about('cats') }))).toEqual(['Who are you?']);
  });

  it('is refused from another caller', async () => {
    const keys = ['ada', 'bob'].map((name) => ({ name, secret: name.repeat(12), scopes: ['*'] }));
    const { call } = await serve(confirming, { auth: { type: 'api-key', keys } });
    const as = (name: string) => ({ 'x-api-key': name.repeat(12) });
    const yes = answering(await call({}, as('ada')), YES);
    expect((await call(yes, as('bob'))).error.code).toBe(INVALID_PARAMS);
    expect(textOf((await call(yes, as('ada'))).result)).toBe('true');
  });

  it('does not count once the question has changed', async () => {
    let files = 3;
    const { call } = await serve((ctx) => ctx.confirm(`Delete ${files} files?`));
    const yes = answering(await call(), YES);
    files = 300;
    expect(questionsOf(await call(yes))).toEqual(['Delete 300 files?']);
  });

  it('cannot be given ahead of its question, even under the same key', async () => {
    const { call } = await serve(async (ctx) => [
      await ctx.confirm('Sure?', { key: 'sure' }),
      await ctx.confirm('Sure?', { key: 'sure' }),
    ]);
    const first = await call();
    const second = await call(answering(first, YES));
    expect(questionsOf(second)).toEqual(['Sure?']);
    const early = { ...answering(first, YES).inputResponses, ...answering(second, YES).inputResponses };
    expect(questionsOf(await call({ ...answering(first, YES), inputResponses: early }))).toEqual(['Sure?']);
    expect(textOf((await call(answering(second, { action: 'decline' }))).result)).toBe('[true,false]');
  });

  it('is a no when declined, cancelled or unticked', async () => {
    const { call } = await serve(confirming);
    const asked = await call();
    for (const no of [
      { ...YES, action: 'decline' },
      { ...YES, action: 'cancel' },
      accept({ confirm: false }),
    ]) {
      expect(textOf((await call(answering(asked, no))).result)).toBe('false');
    }
  });

  it('is asked for again when malformed', async () => {
    const { call } = await serve(confirming);
    const asked = await call();
    for (const bad of [
      accept({ confirm: 'true' }),
      accept({}),
      { action: 'accept' },
      { action: 'yes' },
      {},
    ]) {
      expect(questionsOf(await call(answering(asked, bad)))).toEqual(['Sure?']);
    }
  });

  it("has to pass this run's JSON Schema, not an earlier one with the same $id", async () => {
    let choice = 'a';
    const { call } = await serve((ctx) => {
      const properties = { pick: { type: 'string', enum: [choice] } };
      return ctx.elicit('Which?', jsonSchema({ $id: 'urn:test:form', type: 'object', properties }));
    });
    const pick = async (value: string) => call(answering(await call(), accept({ pick: value })));
    expect(textOf((await pick('a')).result)).toBe('{"pick":"a"}');
    choice = 'b';
    expect(questionsOf(await pick('a'))).toEqual(['Which?']);
    expect(textOf((await pick('b')).result)).toBe('{"pick":"b"}');
  });

  it("has to pass the form's schema, also where the form cannot show it", async () => {
    const form = z.object({ code: z.string().regex(/^\d+$/), copies: z.int().default(2) });
    const { call } = await serve(async (ctx) => (await ctx.elicit('Code?', form)) ?? 'none');
    const asked = await call();
    expect(questionsOf(await call(answering(asked, accept({ code: 'abc' }))))).toEqual(['Code?']);
    expect(textOf((await call(answering(asked, accept({ code: '42' })))).result)).toBe(
      '{"code":"42","copies":2}',
    );
    expect(textOf((await call(answering(asked, { action: 'cancel' }))).result)).toBe('none');
  });
});

describe("a 2025 client's answer", () => {
  it.each([
    ['declined', [{ action: 'decline' }]],
    ['cancelled', [{ action: 'cancel' }]],
    ['malformed', [accept({ confirm: 'yes' }), accept({}), accept({ confirm: false })]],
  ])('is no yes when %s', async (_, answers) => {
    const { url } = await serve(confirming);
    const client = await session(url, EVERYTHING);
    const stream = messagesOf(await client.send('tools/call', { name: 'ask' }));
    for (const result of answers) {
      const { id, method } = (await stream.next()).value;
      expect(method).toBe('elicitation/create');
      await post(url, { jsonrpc: '2.0', id, result }, client.headers);
    }
    expect(textOf((await stream.next()).value.result)).toBe('false');
  });
});

describe('a question', () => {
  it('ends the run, whatever the tool makes of the rejection', async () => {
    const { call } = await serve((ctx) => ctx.confirm('Sure?').catch(() => 'went ahead'));
    const { result } = await call();
    expect(result.resultType).toBe('input_required');
    expect(JSON.stringify(result)).not.toContain('went ahead');
  });

  it('goes out in one round with those awaited together', async () => {
    const { url, call } = await serve(async (ctx) => {
      const [sure, said, roots] = await Promise.all([
        ctx.confirm('Sure?'),
        ctx.sample({ messages: [{ role: 'user', content: { type: 'text', text: 'Hi' } }], maxTokens: 9 }),
        ctx.roots(),
      ]);
      return [sure, said.model, roots[0]?.uri];
    });
    expect(questionsOf(await call()).sort()).toEqual(['Sure?', 'roots/list', 'sampling/createMessage']);
    const client = await connectSecond(url, EVERYTHING);
    client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { confirm: true } }));
    client.setRequestHandler('roots/list', () => ({ roots: [{ uri: 'file:///home' }] }));
    client.setRequestHandler('sampling/createMessage', () => ({
      model: 'parrot',
      role: 'assistant',
      content: { type: 'text', text: 'Hi' },
    }));
    expect(textOf(await client.callTool({ name: 'ask' }))).toBe('[true,"parrot","file:///home"]');
  });

  it('repeats the call as it was sent, though the tool has changed its arguments', async () => {
    const { url } = await serve(confirming);
    const yes = async () => ({ action: 'accept' as const, content: { confirm: true } });
    const [first, second] = [await connectFirst(url, EVERYTHING), await connectSecond(url, EVERYTHING)];
    first.setRequestHandler(ElicitRequestSchema, yes);
    second.setRequestHandler('elicitation/create', yes);
    for (const client of [first, second]) {
      const result = await client.callTool({ name: 'append', arguments: { data: { list: [] } } });
      expect(textOf(result)).toBe('{"list":["added"]}');
    }
  });

  it('can come from a resource, and its answer is for that URI', async () => {
    const { client } = await serve(confirming);
    const read = (uri: string, params = {}) => client.ask('resources/read', { uri, ...params });
    const yes = answering(await read('files://private'), YES);
    expect((await read('files://private', yes)).result.contents[0].text).toBe('true');
    expect((await read('files://public', yes)).error.code).toBe(INVALID_PARAMS);
  });
});

describe('a client that cannot be asked', () => {
  it('gets -32021 in 2026 and isError in 2025', async () => {
    const { url } = await serve(confirming);
    expect((await modern(url).ask('tools/call', { name: 'ask' })).error.code).toBe(-32_021);
    expect(await (await connectFirst(url)).callTool({ name: 'ask' })).toMatchObject({ isError: true });
  });

  it.each([
    [{}, { elicit: false, sample: false, roots: false }],
    [EVERYTHING, { elicit: true, sample: true, roots: true }],
    [
      { elicitation: { url: {} }, roots: {} },
      { elicit: false, sample: false, roots: true },
    ],
  ])('is known by ctx.can: %j', async (declared, can) => {
    const { url } = await serve((ctx) => ctx.can);
    for (const client of [modern(url, declared), await session(url, declared)]) {
      expect(JSON.parse(textOf((await client.ask('tools/call', { name: 'ask' })).result))).toEqual(can);
    }
  });
});

describe('tools.confirmDestructive', () => {
  it('runs a destructive tool only on a yes, and a read-only one unasked', async () => {
    const run = vi.fn(() => 'deleted');
    const { url, call } = await serve(run, { tools: { confirmDestructive: true } });
    const asked = await call();
    expect(questionsOf(asked)[0]).toContain('Run ask?');
    expect((await call(answering(asked, { action: 'decline' }))).result.isError).toBe(true);
    expect((await modern(url).ask('tools/call', { name: 'ask' })).error.code).toBe(-32_021);
    expect((await (await session(url)).ask('tools/call', { name: 'ask' })).result.isError).toBe(true);
    expect(run).not.toHaveBeenCalled();
    expect(textOf((await call(answering(asked, YES))).result)).toBe('deleted');
    expect(textOf((await call({ name: 'echo', arguments: { text: 'hi' } })).result)).toBe('hi');
  });
});
