import {
  type CallerInfo,
  type Context,
  Credentials,
  definePlugin,
  defineResource,
  inject,
  LOGGER,
  type Logger,
  Publisher,
  Route,
  type RouteContext,
  RpcError,
  Secrets,
  Service,
  Tool,
  ToolError,
  z,
} from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { allOf, connectFirst, modern, startHttp } from '../support/clients.js';
import { composite, guard } from '../support/hooks.js';
import { DESCRIPTION } from '../support/shop.js';
import { BOTH_ERAS, capturedLog, testHost } from '../support/test-host.js';
import { claim, personal, user } from './support.js';

const KEY = 'Ann5ecret-value';
const caller = { sub: 'ann', secrets: { KEY } };
const own = (ctx: Context, credentials: Credentials) => credentials.fill(user('KEY'), ctx);

describe("a caller's secret is masked", () => {
  it.each<[string, (key: string) => unknown]>([
    ['a result', (key) => ({ key })],
    ['an error', (key) => Promise.reject(new ToolError(`bad ${key}`, { _meta: { key } }))],
    ['a protocol error', (key) => Promise.reject(new RpcError(-32000, key, { key }))],
  ])('in %s, also of a nested call', async (_, end) => {
    const use = personal('crm', async (ctx, credentials) => end(await own(ctx, credentials)));
    const outer = composite('outer', async (ctx, catalog) =>
      JSON.stringify(await catalog.call('crm_use', {}, ctx)),
    );
    const host = await testHost({ plugins: [use, outer], caller });
    for (const name of ['crm_use', 'outer']) {
      const said = JSON.stringify(await host.call(name).catch(({ message, data }) => ({ message, data })));
      expect(said).toContain('[redacted]');
      expect(said).not.toContain(KEY);
    }
  });

  it("in progress, the client's log and the server's", async () => {
    const log = capturedLog();
    const use = personal('crm', async (ctx, credentials) => {
      const { log: takenBefore } = ctx;
      const key = await own(ctx, credentials);
      takenBefore.warn(`with ${key}`);
      ctx.progress(1, 2, key);
      ctx.notify('error', { key });
      throw new Error(`failed with ${key}`);
    });
    const secret = 'a-key-that-is-long-enough-0123456789';
    const { url } = await startHttp({
      plugins: [use, guard('credential', () => KEY)],
      auth: { type: 'api-key', secret },
      store: ':memory:',
      log: { level: 'warn' },
    });
    const _meta = { progressToken: 1, 'io.modelcontextprotocol/logLevel': 'debug' };
    const sent = await allOf(
      modern(url).send('tools/call', { name: 'crm_use', _meta }, { authorization: `Bearer ${secret}` }),
    );
    expect(sent.map(({ params }) => params?.message ?? params?.data.key)).toEqual([
      '[redacted]',
      '[redacted]',
      undefined,
    ]);
    expect(log.matching(/^with \[redacted\]$/)).toHaveLength(1);
    expect(JSON.stringify(log.lines)).toContain('failed with [redacted]');
    expect(JSON.stringify(log.lines)).not.toContain(KEY);
  });

  it.each(BOTH_ERAS)('in a question, and in what a suspended call gives after it (%s)', async (era) => {
    const use = personal('crm', async (ctx, credentials) => {
      ctx.waitForAnswers();
      const key = await own(ctx, credentials);
      await ctx.confirm(`Use ${key}?`);
      return key;
    });
    const host = await testHost({ plugins: [use], caller, era });
    expect(await host.call('crm_use', {}, { answers: [true] })).toMatchObject({
      asked: ['Use [redacted]?'],
      text: '[redacted]',
    });
  });

  it("in its plugin's own log, and in the log and errors of a route and a subscription", async () => {
    const log = capturedLog();
    @Service()
    class Source {
      constructor(
        @inject(Credentials) private readonly credentials: Credentials,
        @inject(LOGGER) private readonly log: Logger,
        @inject(Publisher) private readonly publisher: Publisher,
      ) {}

      init() {
        const resources = ['told', 'logged'].map((name) =>
          defineResource({
            name,
            uri: `crm://${name}`,
            description: DESCRIPTION,
            run: () => '',
            subscribe: (subscription) => this.fail(subscription, name === 'told'),
          }),
        );
        this.publisher.publish({ resources });
      }

      async fail(caller: CallerInfo, isTold: boolean): Promise<never> {
        const key = await this.credentials.fill(user('KEY'), caller);
        this.log.warn(`with ${key}`);
        throw new (isTold ? ToolError : Error)(`failed with ${key}`);
      }
    }
    @Route({ method: 'GET', path: '/crm' })
    class Page {
      constructor(@inject(Source) private readonly source: Source) {}

      run(request: Request, ctx: RouteContext) {
        return this.source.fail(ctx, request.url.endsWith('told'));
      }
    }
    const secret = 'a-key-that-is-long-enough-0123456789';
    const headers = { authorization: `Bearer ${secret}` };
    const { url } = await startHttp({
      plugins: [
        definePlugin({ name: 'crm', sources: [Source], routes: [Page] }),
        guard('credential', () => KEY),
      ],
      auth: { type: 'api-key', secret },
      store: ':memory:',
      log: { level: 'warn' },
    });
    const client = await connectFirst(url, {}, headers);
    for (const name of ['told', 'logged']) {
      const answer = await fetch(new URL(`/crm?${name}`, url), { headers });
      const refusal = await client.subscribeResource({ uri: `crm://${name}` }).catch(String);
      for (const said of [await answer.text(), refusal])
        expect(said).toContain(name === 'told' ? 'failed with [redacted]' : 'under reference');
    }
    expect(log.matching(/^with \[redacted\]$/)).toHaveLength(4);
    expect(JSON.stringify(log.lines)).not.toContain(KEY);
  });

  it('in what a task stores', async () => {
    const host = await testHost({ plugins: [personal('crm', own, {}, { task: 'required' })], caller });
    expect((await host.call('crm_use')).text).toBe('[redacted]');
  });
});

it("a secret masks nothing in another call, and a claim or a placeholder's own text is not masked", async () => {
  const text = `${KEY} ${user('KEY')} Bearer`;
  const use = personal(
    'crm',
    async (ctx, credentials) => {
      await own(ctx, credentials);
      return `${text} ${await credentials.fill(claim('sub'), ctx)}`;
    },
    { foreign: true },
  );
  const options = { apiKey: user('KEY'), authorization: `Bearer ${user('KEY')}` };
  const host = await testHost({ plugins: [{ use, options, prefix: '' }], caller });
  expect((await host.call('crm_use')).text).toBe(`[redacted] ${user('KEY')} Bearer ann`);
  const other = await host.as({ sub: 'subject-of-bob', secrets: { KEY: 'B0b-other-value' } });
  expect((await other.call('crm_use')).text).toBe(`${text} subject-of-bob`);
});

it("a caller's secret that is a part of the operator's or another's leaves none of that unmasked", async () => {
  const log = capturedLog();
  const [part, shared, others] = ['crm_live_', 'crm_live_of-the-operator', 'crm_live_of-another'];
  @Tool({ name: 'crm_use', description: DESCRIPTION })
  class Use {
    constructor(
      @inject(Credentials) private readonly credentials: Credentials,
      @inject(Secrets) private readonly secrets: Secrets,
      @inject(LOGGER) private readonly log: Logger,
    ) {}

    async run(ctx: Context) {
      this.secrets.add(shared);
      const text = `with ${await own(ctx, this.credentials)} ${shared}`;
      for (const one of [this.log, ctx.log]) one.warn(text);
      return `${text}, ${ctx.secrets.mask(text)}`;
    }
  }
  const host = await testHost({
    plugins: [definePlugin({ name: 'crm', tools: [Use] })],
    caller: { sub: 'ann', secrets: { KEY: part } },
    log: { level: 'warn' },
  });
  const masked = 'with [redacted] [redacted]';
  for (const one of [host, await host.as({ sub: 'bob', secrets: { KEY: others } })])
    expect((await one.call('crm_use')).text).toBe(`${masked}, ${masked}`);
  expect(log.matching(/^with /).map(({ msg }) => msg)).toEqual(Array(4).fill(masked));
});

it.each(['<crm_live_of the-operator>', '<crm%5Flive%5Fof%20the-operator>'])(
  "a right guess at the start or end of the operator's secret looks like a wrong one: %s",
  (text) => {
    const operators = new Secrets().add('crm_live_of the-operator');
    const guesses = [text.slice(0, 12), '<crm_live_XX', text.slice(-9), 'Xperator>'];
    for (const guess of guesses) expect(operators.child().add(guess).mask(text)).toBe('<[redacted]>');
    // A caller's own secret may hold all of the operator's.
    expect(operators.child().add(text).mask(`a ${text} b`)).toBe('a [redacted] b');
  },
);

it("in a log, a caller's secret that overlaps the start of the operator's option leaves none of that unmasked", async () => {
  const log = capturedLog();
  const apiKey = 'crm_live_of-the-operator';
  @Tool({ name: 'crm_use', description: DESCRIPTION })
  class Use {
    constructor(
      @inject(Credentials) private readonly credentials: Credentials,
      @inject(LOGGER) private readonly log: Logger,
    ) {}

    async run(ctx: Context) {
      await own(ctx, this.credentials);
      for (const one of [this.log, ctx.log]) one.warn(`with <${apiKey}>`);
      return 'Logged.';
    }
  }
  const use = definePlugin({ name: 'crm', options: z.object({ apiKey: z.string() }), tools: [Use] });
  const caller = { secrets: { KEY: '<crm_live_' } };
  await (await testHost({ plugins: [{ use, options: { apiKey } }], caller, log: { level: 'warn' } })).call(
    'crm_use',
  );
  expect(log.matching(/^with /).map(({ msg }) => msg)).toEqual(Array(2).fill('with [redacted]>'));
});

it("a right guess at the end of the operator's secret does not unmask the guess where it follows", () => {
  const operators = new Secrets().add('crm_live_of-the-operator');
  for (const ending of ['operator', 'operatoX']) {
    const guess = `${ending}> <${ending}`;
    expect(operators.child().add(guess).mask(`<crm_live_of-the-operator> <${guess}>`)).toBe(
      '<[redacted]> <[redacted]>',
    );
  }
});
