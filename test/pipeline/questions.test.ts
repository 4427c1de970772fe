import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { type Middleware, z } from 'flowforge-mcp';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { connectFirst, messagesOf, session, startHttp } from '../support/clients.js';
import { BOTH_ERAS, testHost, tool } from '../support/test-host.js';

const ASKABLE = { elicitation: {} };
const retry: Middleware = (_, next) => next().catch(next).catch(next);

describe.each(BOTH_ERAS)('for a client of %s', (era) => {
  it('middleware that retries on any error asks once, and its retries keep the answer', async () => {
    let attempts = 0;
    const flaky = tool('flaky', {
      async run(_, ctx) {
        if ((await ctx.confirm('Go?')) && ++attempts < 3) throw new Error('Not yet.');
        return attempts;
      },
    });
    const host = await testHost({ era, plugins: [flaky], middleware: [retry] });
    expect(await host.call('flaky', {}, { answers: [true] })).toMatchObject({ text: '3', asked: ['Go?'] });
  });

  it('answers that do not fit end the call at the third, with the reason', async () => {
    const run = (_, ctx) => ctx.elicit('How many?', z.object({ count: z.int().max(5) }));
    const host = await testHost({ era, plugins: [tool('asks', { run })] });
    const { text, asked } = await host.call('asks', {}, { answers: Array(9).fill({ count: 6 }) });
    expect([asked.length, text]).toEqual([3, expect.stringMatching(/3 answers that do not fit.*count/)]);
  });

  it('ctx.call lasts across the rounds, and aborts at the end', async () => {
    const seen: { id: string; signal: AbortSignal; wasAborted: boolean }[] = [];
    const run = (_, { call: { id, signal }, confirm }) => {
      seen.push({ id, signal, wasAborted: signal.aborted });
      return confirm('Go?');
    };
    await (await testHost({ era, plugins: [tool('asks', { run })] })).call('asks', {}, { answers: [true] });
    expect(seen).toMatchObject(Array(2).fill({ id: seen[0].id, wasAborted: false }));
    expect(seen[0].signal.aborted).toBe(true);
  });
});

it('ctx.call aborts when a 2025 client answers a question with an error', async () => {
  let signal: AbortSignal | undefined;
  const run = (_, ctx) => {
    signal = ctx.call.signal;
    return ctx.confirm('Go?');
  };
  const client = await connectFirst((await startHttp({ plugins: [[tool('asks', { run })]] })).url, ASKABLE);
  client.setRequestHandler(ElicitRequestSchema, () => Promise.reject(new Error('No window.')));
  expect((await client.callTool({ name: 'asks' })).isError).toBe(true);
  expect(signal?.aborted).toBe(true);
});

it('a form that comes again says what was wrong', async () => {
  const run = (_, ctx) =>
    ctx.elicit(
      'Order?',
      z.object({ item: z.string(), count: z.int().refine((n) => n % 2 === 0, 'Give an even number') }),
    );
  const client = await connectFirst((await startHttp({ plugins: [[tool('asks', { run })]] })).url, ASKABLE);
  const forms: object[] = [];
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => ({
    action: 'accept',
    content: { item: 'tea', count: forms.push(params.requestedSchema.properties) },
  }));
  expect((await client.callTool({ name: 'asks' })).content[0].text).toBe('{"item":"tea","count":2}');
  expect(forms[1]).toMatchObject({ count: { description: expect.stringContaining('Give an even number') } });
});

it.each([
  ['2025-11-25', false, /"name":.*"sizes":/],
  ['2025-06-18', false, /"properties":\{"name":\{"type":"string"\}\}/],
  ['2025-06-18', true, /sizes.* is a list, which a client of 2025-06-18 cannot show/],
])("a form's list for a client of %s (required: %s)", async (revision, isRequired, expected) => {
  const sizes = z.array(z.enum(['s', 'm']));
  const form = z.object({ name: z.string(), sizes: isRequired ? sizes : sizes.optional() });
  const { url } = await startHttp({
    plugins: [[tool('asks', { run: (_, ctx) => ctx.elicit('Order?', form) })]],
  });
  const messages = messagesOf(
    await (await session(url, ASKABLE, revision)).send('tools/call', { name: 'asks' }),
  );
  expect(JSON.stringify((await messages.next()).value)).toMatch(expected);
  await messages.return(undefined);
});

describe.each(BOTH_ERAS)('tools.confirmByToken, for a client of %s that cannot be asked', (era) => {
  async function start(tools: object = { confirmByToken: true }) {
    const deleted: unknown[] = [];
    const remove = tool('remove', {
      input: z.strictObject({ item: z.string().describe('What to take away.') }),
      run: async (args, ctx) => (await ctx.confirm(`Remove ${args.item}?`)) && deleted.push(args),
    });
    const form = tool('form', { run: (_, ctx) => ctx.elicit('Who?', z.object({ who: z.string() })) });
    const host = await testHost({ era, tools, plugins: [remove, form], caller: { scopes: [], sub: 'one' } });
    const call = async (args: object, by: Pick<typeof host, 'call'> = host) => {
      const { text } = await by.call('remove', { item: 'tea', ...args });
      return { text, confirmation_token: /confirmation_token: (\S+)$/.exec(text)?.[1] };
    };
    return { host, call, deleted };
  }

  it('is off by default, and the refusal names it', async () => {
    const { call } = await start({});
    expect(await call({}).then(({ text }) => text, String)).toMatch(
      /remove has a question for the user.*tools\.confirmByToken/,
    );
  });

  it('gives the question with a listed token, which goes ahead once', async () => {
    const { host, call, deleted } = await start();
    expect((await host.client.listTools()).tools[0].inputSchema.properties).toHaveProperty(
      'confirmation_token',
    );
    const { text, confirmation_token } = await call({});
    expect([text, deleted]).toEqual([expect.stringContaining('Remove tea?'), []]);
    const texts = (await Promise.all([1, 2, 3].map(() => call({ confirmation_token })))).map(
      ({ text }) => text,
    );
    expect(texts.filter((one) => one.includes('Remove tea?'))).toHaveLength(2);
    expect(deleted).toEqual([{ item: 'tea' }]);
  });

  it('asks again for other arguments, another caller, or a token that is changed or old', async () => {
    const { host, call, deleted } = await start();
    const { confirmation_token } = await call({});
    const again = [
      await call({ confirmation_token, item: 'gold' }),
      await call({ confirmation_token }, await host.as({ scopes: [], sub: 'two' })),
      await call({ confirmation_token: `x${confirmation_token}` }),
    ];
    vi.setSystemTime(Date.now() + 301_000);
    onTestFinished(() => void vi.useRealTimers());
    again.push(await call({ confirmation_token }));
    expect(again).toMatchObject(Array(4).fill({ confirmation_token: expect.any(String) }));
    expect(deleted).toEqual([]);
  });

  it("takes one token for the host's question and then one for the tool's", async () => {
    const { call, deleted } = await start({ confirmByToken: true, confirmDestructive: true });
    const first = await call({});
    const second = await call({ confirmation_token: first.confirmation_token });
    expect([first.text, second.text]).toEqual([
      expect.stringContaining('Run remove?'),
      expect.stringContaining('Remove tea?'),
    ]);
    await call({ confirmation_token: second.confirmation_token });
    expect(deleted).toHaveLength(1);
  });

  it('never stands for the answer to a form', async () => {
    const { host } = await start();
    expect(await host.call('form').then(({ text }) => text, String)).toMatch(/cannot be asked.*has it\.$/);
  });
});
