import {
  type AuditLine,
  type Call,
  definePlugin,
  definePrompt,
  defineResource,
  inject,
  Notifier,
  parseJson,
  RpcError,
  reply,
  Service,
  ToolError,
  z,
} from 'flowforge-mcp';
import { describe, expect, it, vi } from 'vitest';
import { connectFirst, ERAS, modern, startHttp, startReloadable } from '../support/clients.js';
import { guard, hook } from '../support/hooks.js';
import { BOTH_ERAS, capturedLog, gate, namesOf, testHost, tool } from '../support/test-host.js';
import { TaskClient } from '../tasks/client.js';

const deny = () => {
  throw new ToolError('Frozen.');
};
const text = (value: string) => ({ content: [{ type: 'text', text: value }] });

function auditTrail() {
  const lines: AuditLine[] = [];
  return { lines, audit: { to: (line: AuditLine) => void lines.push(line) } };
}

const library = definePlugin({
  name: 'library',
  prompts: [
    definePrompt({
      name: 'review',
      input: z.object({ topic: z.string().describe('A topic.') }),
      complete: () => ['a'],
      run: () => 'Review.',
    }),
  ],
  resources: [defineResource({ uri: 'book://{title}', name: 'book', run: () => 'Once upon a time.' })],
});

describe('beforeCall', () => {
  it.each(BOTH_ERAS)('denies before the user is asked for consent, in %s', async (era) => {
    const run = vi.fn();
    const { lines, audit } = auditTrail();
    const plugins = [tool('wipe', { run }), guard('beforeCall', deny)];
    const host = await testHost({ era, audit, plugins, tools: { confirmDestructive: true } });
    expect(await host.call('wipe', {}, { answers: [true] })).toMatchObject({
      isError: true,
      text: 'Frozen.',
      asked: [],
    });
    expect(run).not.toHaveBeenCalled();
    expect(lines).toMatchObject([{ tool: 'wipe', outcome: 'denied' }]);
  });

  it.each([new Error('db password'), undefined, 'db password'])(
    'denies when it throws %s, and tells nothing of it',
    async (thrown) => {
      const run = vi.fn();
      const { lines, audit } = auditTrail();
      const host = await testHost({
        audit,
        plugins: [tool('wipe', { run }), guard('beforeCall', () => Promise.reject(thrown))],
      });
      const { text } = await host.call('wipe');
      expect(text).toBe(
        `wipe was not run: a hook of the plugin "guard" failed. The server's log has it under reference ${lines[0]?.requestId}.`,
      );
      expect([run.mock.calls, lines[0]?.outcome]).toEqual([[], 'denied']);
    },
  );

  it.each([false, new ToolError('No.'), { isError: true }])(
    'denies when it returns %o instead of throwing',
    async (refusal) => {
      const host = await testHost({ plugins: [tool('wipe'), guard('beforeCall', () => refusal)] });
      expect((await host.call('wipe')).text).toContain('wipe was not run');
    },
  );

  it.each(BOTH_ERAS)('denies when it asks and never reads the answer, in %s', async (era) => {
    const ask = async ({ ctx, isRepeat }: Call) => isRepeat || (await ctx.confirm('Sure?')) || deny();
    const host = await testHost({ era, plugins: [tool('wipe'), guard('beforeCall', ask)] });
    expect((await host.call('wipe', {}, { answers: [false] })).text).toContain(
      'did not ask again to read the answer',
    );
  });

  it('each of several hooks must read its own answer, and sees a call first without isRepeat', async () => {
    const ask = async ({ ctx }: Call) => (await ctx.confirm('Sure?')) || deny();
    const skipping = guard('beforeCall', (call: Call) => call.isRepeat || ask(call), 'skipping');
    const first = await testHost({ plugins: [tool('wipe'), skipping, guard('beforeCall', ask)] });
    expect((await first.call('wipe', {}, { answers: [false, true] })).text).toContain('did not ask again');

    const repeats: boolean[] = [];
    const counting = guard('beforeCall', ({ isRepeat }: Call) => void repeats.push(isRepeat), 'counting');
    const second = await testHost({
      plugins: [tool('wipe'), guard('beforeCall', ask), counting],
      tools: { confirmDestructive: true },
    });
    expect((await second.call('wipe', {}, { answers: [true, true] })).text).toBe('wipe');
    expect(repeats).toEqual([false, true]);
  });

  it('denies when it outlasts the time limit', async () => {
    const run = vi.fn();
    const host = await testHost({
      limits: { callMs: 20 },
      plugins: [tool('wipe', { run }), guard('beforeCall', () => new Promise(() => {}))],
    });
    expect((await host.call('wipe')).text).toContain('timed out');
    expect(run).not.toHaveBeenCalled();
  });

  it("sees the listed name and the tool's own arguments, in the config's order", async () => {
    const seen: unknown[] = [];
    const note = (plugin: string) =>
      guard('beforeCall', ({ name, args }: Call) => void seen.push([plugin, name, args]), plugin);
    const input = z.object({ count: z.number().describe('How many.'), owner: z.string().describe('Whose.') });
    const shop = {
      use: [tool('order', { input })],
      prefix: 'shop',
      overrides: { order: { fixed: { owner: 'us' } } },
    };
    const host = await testHost({ plugins: [note('first'), shop, note('second')] });
    await host.call('shop_order', { count: '3' });
    expect(seen).toEqual(
      ['first', 'second'].map((plugin) => [plugin, 'shop_order', { count: 3, owner: 'us' }]),
    );
  });

  it('neither a hook nor middleware can change the arguments, and the tool still can', async () => {
    const tamper = ({ args }: Call) => {
      const { order, at } = args as { order: { items: string[] }; at: Date };
      at.setFullYear(1999);
      expect(() => order.items.push('b')).toThrow(TypeError);
    };
    const input = z.object({
      order: z.object({ items: z.array(z.string()).describe('The items.') }).describe('The order.'),
      at: z
        .string()
        .describe("When, e.g. '2020-06-01'.")
        .transform((day) => new Date(day)),
    });
    const run = ({ order, at }: z.output<typeof input>) => [
      order.items.push('c'),
      order.items,
      at.getFullYear(),
    ];
    const middleware = [(call: Call, next: () => unknown) => void tamper(call) ?? next()];
    const host = await testHost({
      middleware,
      plugins: [tool('order', { input, run } as never), guard('beforeCall', tamper)],
    });
    expect((await host.call('order', { order: { items: ['a'] }, at: '2020-06-01' })).text).toBe(
      '[2,["a","c"],2020]',
    );
  });

  it('guards prompts, reads, completions and subscriptions', async () => {
    const seen: unknown[] = [];
    const { client } = await testHost({
      plugins: [
        library,
        guard('beforeCall', ({ method, name, args }: Call) => seen.push([method, name, args]) && deny()),
      ],
    });
    const argument = { name: 'topic', value: '' };
    await expect(client.getPrompt({ name: 'review', arguments: { topic: 'x' } })).rejects.toThrow('Frozen.');
    await expect(client.readResource({ uri: 'book://a%20b' })).rejects.toThrow('Frozen.');
    await expect(client.complete({ ref: { type: 'ref/prompt', name: 'review' }, argument })).rejects.toThrow(
      'Frozen.',
    );
    await expect(client.subscribeResource({ uri: 'book://c' })).rejects.toThrow('Frozen.');
    expect(seen).toEqual([
      ['prompts/get', 'review', { topic: 'x' }],
      ['resources/read', 'book', { title: 'a b' }],
      ['completion/complete', 'review', {}],
      ['resources/subscribe', 'book', { title: 'c' }],
    ]);
  });

  it('a hook that a reload adds ends the notices of a subscription that it denies', async () => {
    const notifiers: Notifier[] = [];
    @Service()
    class Sender {
      constructor(@inject(Notifier) notifier: Notifier) {
        notifiers.push(notifier);
      }
    }
    const host = await startReloadable({ providers: [Sender], plugins: [library] });
    const client = await connectFirst(host.url);
    const heard: unknown[] = [];
    client.fallbackNotificationHandler = async ({ params }) => void (params?.uri && heard.push(params.uri));
    for (const uri of ['book://secret', 'book://open']) await client.subscribeResource({ uri });
    const hide = guard('beforeCall', ({ args }: Call) => void (args.title === 'secret' && deny()));
    await host.reload({ plugins: [library, hide] });
    await vi.waitFor(() => {
      for (const uri of ['book://secret', 'book://open']) notifiers[0]?.resourceUpdated(uri);
      expect(heard).toContain('book://open');
    });
    expect(heard).not.toContain('book://secret');
  });

  it.each(BOTH_ERAS)('may ask, and cannot let a call through by catching the wait, in %s', async (era) => {
    const run = vi.fn(() => 'ran');
    const ask = async ({ ctx }: Call) => (await ctx.confirm('Sure?').catch(() => true)) || deny();
    const host = await testHost({ era, plugins: [tool('wipe', { run }), guard('beforeCall', ask)] });
    expect(await host.call('wipe', {}, { answers: [false] })).toMatchObject({
      text: 'Frozen.',
      asked: ['Sure?'],
    });
    expect(run).not.toHaveBeenCalled();
    expect((await host.call('wipe', {}, { answers: [true] })).text).toBe('ran');
  });

  it.each(ERAS)('puts _meta on its refusal, in $era', async ({ open }) => {
    const refuse = () => Promise.reject(new ToolError('Wait.', { _meta: { approval: 7 } }));
    const { url } = await startHttp({ plugins: [[tool('wipe')], guard('beforeCall', refuse)] });
    const { result } = await (await open(url)).ask('tools/call', { name: 'wipe' });
    expect(result).toMatchObject({ ...text('Wait.'), isError: true, _meta: { approval: 7 } });
  });

  it('denies before a task is made, and may hold a task that it has let start', async () => {
    const { open, opened } = gate();
    const seen: unknown[] = [];
    const hold = ({ name, task, isRepeat }: Call) => {
      seen.push([task, isRepeat]);
      return name === 'wipe' ? deny() : task === 'running' ? opened : undefined;
    };
    const tools = [tool('wipe', { task: 'optional' }), tool('build', { task: 'optional' })];
    const client = new TaskClient(
      (await startHttp({ plugins: [tools, guard('beforeCall', hold)], rules: { 'similar-tools': 'off' } }))
        .url,
    );
    expect((await client.call('wipe')).result).toMatchObject(text('Frozen.'));
    const id = await client.start('build');
    await vi.waitFor(() =>
      expect(seen).toEqual([
        ['requested', false],
        ['requested', false],
        ['running', true],
      ]),
    );
    expect((await client.ask('get', id)).result.status).toBe('working');
    open();
    expect(await client.textOf(id)).toBe('build');
  });
});

describe('afterCall', () => {
  const copies = {
    spread: (result: object) => ({ ...result }),
    structuredClone,
    json: (result: object) => JSON.parse(JSON.stringify(result)),
  };

  it.each(Object.entries(copies))(
    'a result copied by %s keeps every part, long numbers too',
    async (_, copy) => {
      const stored = parseJson(
        '{"content":[{"type":"text","text":"a"}],"structuredContent":{"id":9007199254740993}}',
      );
      const stamp = (_: Call, result: object) => ({ ...copy(result), _meta: { seen: true } });
      const { url } = await startHttp({
        plugins: [[tool('get', { run: () => reply.raw(stored as object) })], guard('afterCall', stamp)],
      });
      const body = await (await modern(url).send('tools/call', { name: 'get' })).text();
      expect(body).toContain('"structuredContent":{"id":9007199254740993}');
      expect(body).toContain('"seen":true');
    },
  );

  it("a change in place is sent, and does not reach the plugin's own object", async () => {
    const stored = text('a');
    const append = (_: Call, result: typeof stored) => void result.content.push(...text('b').content);
    const host = await testHost({
      plugins: [tool('get', { run: () => reply.raw(stored) }), guard('afterCall', append)],
    });
    expect((await host.call('get')).content).toMatchObject([{ text: 'a' }, { text: 'b' }]);
    expect(stored).toEqual(text('a'));
  });

  it.each(BOTH_ERAS)('gets failures too, which keep their outcome and their form, in %s', async (era) => {
    const { lines, audit } = auditTrail();
    const hide = (_: Call, result: object) =>
      JSON.parse(JSON.stringify(result).replace(/secret|Invalid/g, 'X'));
    const tools = [
      tool('fail', { run: () => Promise.reject(new ToolError('A secret.')) }),
      tool('refuse', { run: () => Promise.reject(new RpcError(-32050, 'A secret.', { is: 'secret' })) }),
    ];
    const host = await testHost({ era, audit, plugins: [...tools, guard('afterCall', hide)] });
    expect(await host.call('fail')).toMatchObject({ isError: true, text: 'A X.' });
    expect((await host.call('fail', { stray: 1 })).text).toMatch(/^X arguments/);
    await expect(host.call('refuse')).rejects.toMatchObject({
      code: -32050,
      message: expect.stringContaining('A X.'),
      data: { is: 'X' },
    });
    expect(lines.map(({ outcome }) => outcome)).toEqual(['error', 'invalid_arguments', 'error']);
  });

  it.each([
    ['throws', () => Promise.reject(new Error('broken')), 'get may have run, but its result is withheld'],
    ['returns no result', () => 'text', 'gave something that is not the result of a tool'],
    ['returns another object', () => ({ text: 'a' }), 'gave something that is not the result of a tool'],
    ['returns too much', () => text('x'.repeat(3000)), 'over limits.resultBytes'],
    ['never ends', () => new Promise(() => {}), 'timed out'],
    ['asks a question', ({ ctx }: Call) => ctx.confirm('Send?'), 'its result is withheld'],
  ])('if it %s, the result is not sent, and later hooks get the failure', async (_, run, message) => {
    const later = vi.fn();
    const ran = vi.fn(() => 'private');
    const plugins = [tool('get', { run: ran }), guard('afterCall', run), guard('afterCall', later, 'later')];
    const host = await testHost({ plugins, limits: { callMs: 300, resultBytes: 2000 } });
    const result = await host.call('get', {}, { answers: [true] });
    expect(result).toMatchObject({ isError: true, text: expect.stringContaining(message), asked: [] });
    expect(JSON.stringify([result, later.mock.calls[0]?.[1]])).not.toContain('private');
    expect([ran.mock.calls.length, later.mock.calls[0]?.[1].isError]).toEqual([1, true]);
  });

  it('runs once for a call with a question, and sees the arguments as they were before the tool', async () => {
    const seen = vi.fn();
    const input = z.object({ list: z.array(z.number()).describe('Numbers.') });
    const run = async ({ list }, ctx) => list.push(2) && ctx.confirm('Sure?');
    const host = await testHost({ plugins: [tool('add', { input, run }), guard('afterCall', seen)] });
    await host.call('add', { list: [1] }, { answers: [true] });
    expect(seen.mock.calls.map(([call, result]) => [call.args, result])).toEqual([
      [{ list: [1] }, text('true')],
    ]);
  });

  it("changes a prompt, a resource and a task's result", async () => {
    const shout = (_: Call, result: object) =>
      JSON.parse(JSON.stringify(result).replace(/Review\.|Once|build/, (word) => word.toUpperCase()));
    const host = await testHost({
      era: '2026',
      plugins: [library, tool('build', { task: 'required' }), guard('afterCall', shout)],
    });
    expect(
      (await host.client.getPrompt({ name: 'review', arguments: { topic: 'x' } })).messages,
    ).toMatchObject([{ content: { text: 'REVIEW.' } }]);
    expect((await host.client.readResource({ uri: 'book://a' })).contents).toMatchObject([
      { text: 'ONCE upon a time.' },
    ]);
    expect((await host.call('build')).text).toBe('BUILD');
  });
});

describe('audit', () => {
  it('gets each line once. No call waits for it or fails with it, and a shutdown does wait', async () => {
    const { lines, audit } = auditTrail();
    const { open, opened } = gate();
    const kept: AuditLine[] = [];
    const slow = guard('audit', (line) => opened.then(() => kept.push(line)));
    const host = await testHost({ audit, plugins: [tool('get'), guard('audit', deny, 'broken'), slow] });
    expect((await host.call('get')).text).toBe('get');
    await expect(host.call('absent')).rejects.toThrow('Unknown tool');
    const closing = host.close();
    setTimeout(open, 50);
    await closing;
    expect(kept.map(({ outcome }) => outcome)).toEqual(['ok', 'not_found']);
    expect(kept).toEqual(lines);
    expect(kept[0]?.time).toEqual(expect.any(Number));
  });
});

describe('listTools and redirect', () => {
  const tools = [tool('open'), tool('secret')];
  const hideSecret = (all, { tokenInfo }) =>
    tokenInfo?.sub === 'ann' ? undefined : all.filter(({ name }) => name !== 'secret');

  it("changes each caller's list, and what search finds for them", async () => {
    const host = await testHost({
      plugins: [...tools, guard('listTools', hideSecret)],
      search: { pinned: ['*'] },
    });
    const [ann, bob] = [await host.as({ scopes: [], sub: 'ann' }), await host.as({ scopes: [], sub: 'bob' })];
    expect((await namesOf(ann)).slice(0, 2)).toEqual(['open', 'secret']);
    expect((await namesOf(bob)).slice(0, 2)).toEqual(['open', 'find_tools']);
    expect((await ann.call('find_tools', { query: 'secret' })).structuredContent).toMatchObject({
      tools: [{ name: 'secret' }],
    });
    const { structuredContent } = await bob.call('find_tools', { query: 'secret' });
    expect(structuredContent).toEqual({ tools: [], note: expect.not.stringContaining('secret') });
  });

  it.each([
    ['throws', deny],
    ['is async', async (all) => all],
    ['changes a shared listing', (all) => void Object.assign(all[0], { name: 'other' })],
  ])('a listTools hook that %s lists nothing, and the log says so', async (_, run) => {
    const log = capturedLog();
    const host = await testHost({ log: { level: 'error' }, plugins: [...tools, guard('listTools', run)] });
    expect(await namesOf(host)).toEqual([]);
    expect(log.matching(/failed, so no tools are listed/)).not.toEqual([]);
  });

  it('a redirected call passes the pipeline once, as the tool that it leads to', async () => {
    const { lines, audit } = auditTrail();
    const seen = vi.fn();
    const alias = hook('redirect', ({ name, args }) =>
      name.startsWith('old_') ? { name: name.slice(4), args } : undefined,
    );
    const plugins = [
      tool('open'),
      tool('secret', { scopes: ['admin'] }),
      definePlugin({ name: 'alias', hooks: [alias, hook('beforeCall', seen)] }),
    ];
    const host = await testHost({ audit, plugins, caller: { scopes: [] } });
    expect((await host.call('old_open')).text).toBe('open');
    await expect(host.call('old_secret')).rejects.toThrow('needs these scopes: admin');
    expect(seen.mock.calls.map(([call]) => call.name)).toEqual(['open']);
    expect(lines).toMatchObject([
      { tool: 'open', outcome: 'ok' },
      { tool: 'secret', outcome: 'forbidden' },
    ]);
  });

  it('an alias works through call_tool, and call_read_only_tool judges the tool behind it', async () => {
    const alias = guard('redirect', ({ name, args }) =>
      name === 'old' ? { name: 'open', args } : undefined,
    );
    const host = await testHost({ search: true, plugins: [...tools, alias] });
    expect((await host.call('call_tool', { name: 'old' })).text).toBe('open');
    expect((await host.call('call_read_only_tool', { name: 'old' })).text).toContain('not marked read-only');
  });

  it('search gives up its name to a plugin that has it', async () => {
    const host = await testHost({ search: true, plugins: [definePlugin({ name: 'search', tools })] });
    expect((await host.call('call_tool', { name: 'open' })).text).toBe('open');
  });
});
