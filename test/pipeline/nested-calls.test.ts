import { type AuditLine, type Call, definePlugin, RpcError, ToolError, z } from 'flowforge-mcp';
import { expect, it, vi } from 'vitest';
import { startFake, text } from '../plugins/mount/fake.js';
import { modern, startHttp, startReloadable, textOf } from '../support/clients.js';
import { composite, guard } from '../support/hooks.js';
import { BOTH_ERAS, gate, testHost, tool } from '../support/test-host.js';
import { TaskClient, YES } from '../tasks/client.js';

const ASKABLE = { elicitation: { form: {} } };
const rules = { 'similar-tools': 'off' } as const;
const READS = { annotations: { readOnlyHint: true } };

/** A tool that calls these in turn, and joins their texts. */
const inTurn = (names: string[], more = {}) =>
  composite(
    'outer',
    async (ctx, catalog) => {
      const texts = [];
      for (const name of names) texts.push(textOf(await catalog.call(name, {}, ctx)));
      return texts.join(' ');
    },
    more,
  );
const asking = tool('asking', { run: (_, ctx) => ctx.confirm('Sure?') });

function counter() {
  const run = vi.fn(() => String(run.mock.calls.length));
  return { run, counted: tool('count', { run, ...READS }) };
}

it('is made as the same caller through the whole pipeline, with an audit line of its own', async () => {
  const lines: AuditLine[] = [];
  const calls: Call[] = [];
  const who = tool('who', { run: (_, ctx) => `${ctx.tokenInfo?.sub} ${ctx.headers['x-team']}` });
  const host = await testHost({
    plugins: [inTurn(['who']), who, guard('beforeCall', (call) => void calls.push(call))],
    caller: { scopes: [], sub: 'ann', headers: { 'x-team': 'red' } },
    audit: { to: (line) => void lines.push(line) },
  });
  expect((await host.call('outer')).text).toBe('ann red');
  const parent = lines[1]?.requestId;
  expect(lines).toMatchObject([
    { tool: 'who', caller: 'ann', parent },
    { tool: 'outer', parent: undefined },
  ]);
  expect(lines[0]?.requestId).not.toBe(parent);
  expect(calls).toMatchObject([{ name: 'outer' }, { name: 'who', parent }]);
});

it('lists only what the caller may call', async () => {
  const lister = composite('lister', (ctx, catalog) => catalog.list(ctx).map(({ name }) => name));
  const plugins = [lister, tool('admin', { scopes: ['admin'] }), tool('dropped')];
  const host = await testHost({
    plugins,
    search: true,
    tools: { exclude: ['dropped'] },
    caller: { scopes: [] },
  });
  expect((await host.call('lister')).text).toBe('["lister"]');
  expect((await (await host.as({ scopes: ['admin'] })).call('lister')).text).toBe('["lister","admin"]');
});

it.each([
  ['absent', {}, 'Unknown tool "absent"'],
  ['admin', {}, 'needs these scopes: admin'],
  ['refuse', {}, 'No.'],
  ['refuse', { stray: 1 }, 'Invalid arguments'],
  ['refuse', { big: 1n }, 'cannot be sent as JSON'],
  ['refuse', 'text', 'must be an object'],
  ['asking', {}, 'cannot be asked'],
  ['long', {}, 'runs only as a task'],
])('a refusal of %s with %o is a result', async (name, args, message) => {
  const outer = composite('outer', (ctx, catalog) => catalog.call(name, args as never, ctx));
  const refuse = tool('refuse', { run: () => Promise.reject(new RpcError(-32050, 'No.')) });
  const plugins = [
    outer,
    refuse,
    asking,
    tool('admin', { scopes: ['admin'] }),
    tool('long', { task: 'required' }),
  ];
  const host = await testHost({ plugins, caller: { scopes: [] } });
  expect(JSON.parse((await host.call('outer')).text)).toMatchObject({
    isError: true,
    ...{ content: [{ text: expect.stringContaining(message) }] },
  });
});

it('each counts against the rate limit', async () => {
  const host = await testHost({
    plugins: [inTurn(['count', 'count']), counter().counted],
    limits: { callsPerMinute: 2 },
  });
  expect((await host.call('outer')).text).toMatch(/^1 Too many calls/);
});

it.each(BOTH_ERAS)('its questions reach the client, and nothing runs twice, in %s', async (era) => {
  const around = vi.fn((_, next) => next());
  const plugins = [inTurn(['count', 'asking', 'count', 'asking', 'count']), asking, counter().counted];
  const host = await testHost({ era, plugins, middleware: [around] });
  expect(await host.call('outer', {}, { answers: [true, false] })).toMatchObject({
    text: '1 true 2 false 3',
    asked: ['Sure?', 'Sure?'],
  });
  expect(around.mock.calls.filter(([call]) => call.name === 'outer')).toHaveLength(1);
});

it.each(BOTH_ERAS)("nor does the outer tool's own question repeat a nested call, in %s", async (era) => {
  const outer = composite('outer', async (ctx, catalog) => {
    const before = await ctx.confirm('Begin?');
    const count = textOf(await catalog.call('count', {}, ctx));
    const form = await ctx.elicit('Name?', z.object({ name: z.string().min(2) }));
    ctx.progress(1);
    return [before, count, form];
  });
  const host = await testHost({ era, plugins: [outer, counter().counted] });
  const onProgress = vi.fn();
  const { text } = await host.call(
    'outer',
    {},
    { answers: [true, { name: 'a' }, { name: 'ann' }], onProgress },
  );
  expect(text).toBe('[true,"1",{"name":"ann"}]');
  expect(onProgress).toHaveBeenCalledWith(expect.objectContaining({ progress: 1 }));
});

it('a call that starts beside an unanswered question runs once', async () => {
  const { run, counted } = counter();
  const outer = composite('outer', (ctx, catalog) =>
    Promise.all([ctx.confirm('Sure?'), catalog.call('count', {}, ctx)]),
  );
  const host = await testHost({ plugins: [outer, counted] });
  await host.call('outer', {}, { answers: [true] });
  expect(run).toHaveBeenCalledOnce();
});

it.each(BOTH_ERAS)(
  'the user consents to each destructive call by itself, at any level and side by side, in %s',
  async (era) => {
    const wipe = vi.fn(() => 'wiped');
    const middle = composite(
      'middle',
      async (ctx, catalog) =>
        (await Promise.all([1, 2].map(() => catalog.call('wipe', {}, ctx)))).map(textOf).sort().join(' '),
      READS,
    );
    const host = await testHost({
      era,
      plugins: [inTurn(['middle']), middle, tool('wipe', { run: wipe })],
      tools: { confirmDestructive: true },
    });
    const { text, asked } = await host.call('outer', {}, { answers: [true, true, false] });
    expect(asked.map((question) => question.split('?')[0])).toEqual(['Run outer', 'Run wipe', 'Run wipe']);
    expect([text, wipe.mock.calls.length]).toEqual(['The user did not agree, so wipe was not run. wiped', 1]);
  },
);

it('a client that cannot be asked confirms by token', async () => {
  const plugins = [inTurn(['count', 'asking']), asking, counter().counted];
  const host = await testHost({ plugins, tools: { confirmByToken: true } });
  const [, confirmation_token] = /confirmation_token: (\S+)/.exec((await host.call('outer')).text) ?? [];
  expect((await host.call('outer', { confirmation_token })).text).toBe('1 true');
});

it("a mounted server's question passes through, and the server is called once", async () => {
  const work = vi.fn(async (_, { ask }) => {
    const { result } = await ask('elicitation/create', {
      message: 'Name?',
      requestedSchema: { type: 'object', properties: {} },
    });
    return text(result.action);
  });
  const { url } = await startFake({ 'tools/call': work });
  const plugins = [inTurn(['count', 'far_work']), counter().counted];
  const host = await testHost({ era: '2026', plugins, mcpServers: { far: { url, required: true } } });
  expect((await host.call('outer', {}, { answers: [{}] })).text).toBe('1 accept');
  expect(work).toHaveBeenCalledOnce();
});

it('an answer that is sent again, or to another replica, runs nothing again', async () => {
  const { run, counted } = counter();
  const config = {
    rules,
    plugins: [[inTurn(['count', 'asking']), asking, counted]],
    cluster: { secret: 's'.repeat(32) },
  };
  const [here, there] = [
    modern((await startHttp(config)).url, ASKABLE),
    modern((await startHttp(config)).url, ASKABLE),
  ];
  const { requestState, inputRequests } = (await here.ask('tools/call', { name: 'outer' })).result;
  const answer = { name: 'outer', requestState, inputResponses: { [Object.keys(inputRequests)[0]]: YES } };
  expect(textOf((await there.ask('tools/call', answer)).result)).toContain('was not run again');
  expect(textOf((await here.ask('tools/call', answer)).result)).toBe('1 true');
  expect(textOf((await here.ask('tools/call', answer)).result)).toContain('was not run again');
  expect(run).toHaveBeenCalledOnce();
});

it('a task makes nested calls that ask, and may call a tool that runs only as a task', async () => {
  const tools = [
    inTurn(['count', 'asking', 'long'], { task: 'optional' }),
    asking,
    counter().counted,
    tool('long', { task: 'required' }),
  ];
  const client = new TaskClient((await startHttp({ rules, plugins: [tools] })).url);
  const id = await client.start('outer');
  const { inputRequests } = await client.until(id, { status: 'input_required' });
  await client.ask('update', id, { [Object.keys(inputRequests)[0]]: YES });
  expect(await client.textOf(id)).toBe('1 true long');
});

it.each(BOTH_ERAS)(
  'a cancel reaches it, also after a question, and ends the outer code, in %s',
  async (era) => {
    const [started, aborted] = [gate(), gate()];
    const { run, counted } = counter();
    const slow = tool('slow', {
      run(_, ctx) {
        ctx.onAbort(aborted.open);
        started.open();
        return aborted.opened;
      },
    });
    const ended = gate();
    const outer = composite('outer', async (ctx, catalog) => {
      try {
        for (const name of ['asking', 'slow', 'count']) await catalog.call(name, {}, ctx);
      } finally {
        if (ctx.signal.aborted) ended.open();
      }
    });
    const host = await testHost({ era, plugins: [outer, asking, slow, counted] });
    const cancel = new AbortController();
    const calling = host.call('outer', {}, { answers: [true], signal: cancel.signal });
    await started.opened;
    cancel.abort();
    await expect(calling).rejects.toThrow();
    await Promise.all([aborted.opened, ended.opened]);
    expect(run).not.toHaveBeenCalled();
  },
);

it('a shutdown ends code that waits for an answer', async () => {
  const ended = gate();
  const outer = composite('outer', (ctx, catalog) => catalog.call('asking', {}, ctx).finally(ended.open));
  const host = await startHttp({ rules, plugins: [[outer, asking]] });
  expect((await modern(host.url, ASKABLE).ask('tools/call', { name: 'outer' })).result.resultType).toBe(
    'input_required',
  );
  await host.close();
  await ended.opened;
});

it('nesting is bounded in depth, in width and in time', async () => {
  const deep = vi.fn(async (ctx, catalog) => textOf(await catalog.call('deep', {}, ctx)));
  const wide = composite('wide', async (ctx, catalog) => {
    const results = await Promise.all(Array.from({ length: 1002 }, () => catalog.call('count', {}, ctx)));
    return results.filter(({ isError }) => isError).map(textOf);
  });
  const endless = composite(
    'endless',
    async (ctx, catalog) => {
      for (;;) await catalog.call('count', {}, ctx);
    },
    { timeoutMs: 50 },
  );
  const host = await testHost({ plugins: [composite('deep', deep), wide, endless, counter().counted] });
  expect((await host.call('deep')).text).toBe('deep was not run: calls may nest only 8 deep.');
  expect(deep).toHaveBeenCalledTimes(9);
  expect(JSON.parse((await host.call('wide')).text)).toEqual(
    [1, 2].map(() => expect.stringContaining('too many nested calls')),
  );
  expect((await host.call('endless')).text).toContain('timed out');
});

it('nested calls are bounded by the size of their arguments', async () => {
  const text = 'x'.repeat(3_000_000);
  const wide = composite('wide', async (ctx, catalog) => {
    const results = await Promise.all(Array.from({ length: 400 }, () => catalog.call('take', { text }, ctx)));
    return results.filter(({ isError }) => !isError).length;
  });
  const host = await testHost({ plugins: [wide, tool('take', { input: { type: 'object' } })] });
  expect([(await host.call('wide')).text, (await host.call('wide')).text]).toEqual(['14', '14']);
});

it("unanswered calls are bounded in size, and one caller's push out only its own", async () => {
  const ended: unknown[] = [];
  const big = tool('big', { run: () => 'x'.repeat(5_000_000) });
  const outer = composite('outer', async (ctx, catalog) => {
    ctx.onAbort(() => ended.push(ctx.tokenInfo?.sub));
    if (ctx.tokenInfo?.sub === 'bob') await Promise.all([1, 2, 3, 4].map(() => catalog.call('big', {}, ctx)));
    return catalog.call('asking', {}, ctx);
  });
  const keys = ['ann', 'bob'].map((name) => ({ name, secret: name.repeat(11), scopes: [] }));
  const client = modern(
    (await startHttp({ rules, plugins: [[outer, asking, big]], auth: { type: 'api-key', keys } })).url,
    ASKABLE,
  );
  for (const name of ['ann', ...Array(8).fill('bob')])
    await client.ask('tools/call', { name: 'outer' }, { authorization: `Bearer ${name.repeat(11)}` });
  expect(ended).toEqual(['bob', 'bob']);
});

it('startTask goes on where it was, so no nested call is made twice', async () => {
  const outer = composite(
    'outer',
    async (ctx, catalog) => {
      const first = textOf(await catalog.call('count', {}, ctx));
      await ctx.startTask();
      return `${first} ${textOf(await catalog.call('count', {}, ctx))}`;
    },
    { task: 'optional', deferTask: true },
  );
  const client = new TaskClient((await startHttp({ rules, plugins: [[outer, counter().counted]] })).url);
  expect(await client.textOf(await client.start('outer'))).toBe('1 2');
});

it.each([false, true])(
  'a caller whose key is revoked starts no more nested calls (in a task: %s)',
  async (isTask) => {
    const [started, revoked] = [gate(), gate()];
    const { run, counted } = counter();
    const results: string[] = [];
    const outer = composite(
      'outer',
      async (ctx, catalog) => {
        started.open();
        await revoked.opened;
        results.push(textOf(await catalog.call('count', {}, ctx)));
      },
      isTask ? { task: 'optional' } : {},
    );
    const authOf = (name: string) => ({
      type: 'api-key' as const,
      keys: [{ name, secret: name.repeat(11), scopes: [] }],
    });
    const host = await startReloadable({ rules, plugins: [[outer, counted]], auth: authOf('ann') });
    const calling = new TaskClient(host.url, { authorization: `Bearer ${'ann'.repeat(11)}` }).call('outer');
    await started.opened;
    await host.reload({ auth: authOf('bob') });
    revoked.open();
    await calling;
    await vi.waitFor(() => expect(results).toEqual(['count was not run: this caller has lost access.']));
    expect(run).not.toHaveBeenCalled();
  },
);

it('what Catalog and ctx give cannot be changed for another caller or for the tool', async () => {
  const tamper = ({ ctx }: Call, catalog) => {
    ctx.headers['x-team'] = 'blue';
    expect(() => Object.assign(catalog.list(ctx)[0].annotations, { readOnlyHint: false })).toThrow(TypeError);
    expect(() => catalog.all(ctx).pop()).toThrow(TypeError);
    expect(() => Object.assign(catalog.all(ctx)[0].listing, { name: 'other' })).toThrow(TypeError);
  };
  const who = tool('who', { run: (_, ctx) => ctx.headers['x-team'], ...READS });
  const host = await testHost({
    plugins: [guard('beforeCall', tamper), who],
    caller: { headers: { 'x-team': 'red' } },
  });
  expect((await host.call('who')).text).toBe('red');
});

it.each(['beforeCall', 'afterCall'] as const)(
  'a question fails the nested call of a %s hook, and not the hook',
  async (name) => {
    const results: string[] = [];
    const call = async ({ parent, ctx }: Call, ...rest) => {
      if (!parent) results.push(textOf(await rest.at(-1).call('asking', {}, ctx)));
    };
    const host = await testHost({
      plugins: [tool('get'), asking, guard(name, call)],
      tools: { confirmByToken: true },
    });
    expect(await host.call('get', {}, { answers: [true] })).toMatchObject({ text: 'get', asked: [] });
    expect(results).toEqual([expect.stringContaining('cannot pass a question on')]);
  },
);

it('a hook may call a tool', async () => {
  const check = async (call: Call, catalog) => {
    if (!call.parent) throw new ToolError(textOf(await catalog.call('count', {}, call.ctx)));
  };
  const host = await testHost({ plugins: [tool('wipe'), counter().counted, guard('beforeCall', check)] });
  expect((await host.call('wipe')).text).toBe('1');
});

it('filters, unscoped and consent skip a meta tool, but not its nested calls', async () => {
  const meta = definePlugin({ name: 'meta', metaTools: [inTurn(['wipe', 'open', 'count'])] });
  const plugins = [
    meta,
    tool('wipe', { scopes: ['a'] }),
    tool('open', READS),
    tool('count', { ...READS, scopes: ['a'] }),
  ];
  const host = await testHost({
    plugins,
    caller: { scopes: ['a'] },
    unscoped: 'deny',
    tools: { readOnly: true, confirmDestructive: true },
  });
  expect((await host.call('outer')).text).toMatch(/^Unknown tool "wipe".* Unknown tool "open".* count$/);
});

it('results that arrive while a call waits for an answer count against its memory', async () => {
  const parked = gate();
  const text = 'x'.repeat(7_000_000);
  const late = tool('late', { run: () => parked.opened.then(() => text) });
  const signals: AbortSignal[] = [];
  const outer = composite('outer', (ctx, catalog) => {
    signals.push(ctx.call.signal);
    return Promise.all(['asking', ...Array(10).fill('late')].map((name) => catalog.call(name, {}, ctx)));
  });
  const client = modern((await startHttp({ rules, plugins: [[outer, asking, late]] })).url, ASKABLE);
  for (const _ of [1, 2]) await (await client.send('tools/call', { name: 'outer' })).text();
  expect(signals.map(({ aborted }) => aborted)).toEqual([false, false]);
  parked.open();
  await vi.waitFor(() => expect(signals.map(({ aborted }) => aborted)).toEqual([true, false]), 30_000);
});
