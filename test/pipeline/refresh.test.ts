import {
  type AuditLine,
  type Call,
  type Context,
  definePrompt,
  defineResource,
  type Publication,
  reply,
  ToolError,
  z,
} from 'flowforge-mcp';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { connectFirst, connectSecond, startReloadable } from '../support/clients.js';
import { composite, guard } from '../support/hooks.js';
import { remembering } from '../support/remembering.js';
import { DESCRIPTION } from '../support/shop.js';
import { BOTH_ERAS, gate, source, testHost, tool } from '../support/test-host.js';

type More = Parameters<typeof tool>[1];
const READS = { annotations: { readOnlyHint: true } };
const WRITES = { annotations: { readOnlyHint: false, destructiveHint: true } };
const selling = (text: string, more?: More): Publication => ({
  tools: [tool('shop_buy', { run: () => text, ...more })],
});
const [OLD, NEW] = [selling('old'), selling('new')];

function audited() {
  const lines: AuditLine[] = [];
  const audit = { to: (line: AuditLine) => void lines.push(line) };
  return { audit, lines, outcomes: () => lines.map(({ outcome }) => outcome) };
}

afterEach(() => void vi.useRealTimers());

describe.each(BOTH_ERAS)('for a client of %s', (era) => {
  it('the fresh tool runs, with one audit line and one token of the rate limit', async () => {
    const [shop, { audit, outcomes }] = [remembering(OLD, NEW), audited()];
    const host = await testHost({ era, plugins: [shop.plugin], audit, limits: { callsPerMinute: 2 } });
    await host.client.listTools();
    expect(shop.refresh).not.toHaveBeenCalled();
    expect([(await host.call('shop_buy')).text, (await host.call('shop_buy')).text]).toEqual(['new', 'new']);
    shop.goIdle();
    await expect(host.call('shop_buy')).rejects.toThrow('callsPerMinute');
    expect([outcomes(), shop.refresh.mock.calls.length]).toEqual([['ok', 'ok', 'rate_limited'], 1]);
  });

  it('prompts, reads, templates and completions use the fresh entry, once', async () => {
    const offering = (text: string): Publication => {
      const common = { description: DESCRIPTION, run: () => text, complete: () => [text] };
      const input = z.object({ id: z.string().describe('Which one it is.') });
      return {
        prompts: [definePrompt({ name: 'advice', input, ...common })],
        resources: [
          defineResource({ name: 'hours', uri: 'shop://hours', ...common }),
          defineResource({ name: 'item', uri: 'shop://items/{id}', input, ...common }),
        ],
      };
    };
    const [shop, { audit, outcomes }] = [remembering(offering('old'), offering('new')), audited()];
    const { client } = await testHost({ era, plugins: [shop.plugin], audit });
    const argument = { name: 'id', value: '' };
    for (const request of [
      () => client.getPrompt({ name: 'advice', arguments: { id: '1' } }),
      () => client.readResource({ uri: 'shop://hours' }),
      () => client.readResource({ uri: 'shop://items/1' }),
      () => client.complete({ ref: { type: 'ref/prompt', name: 'advice' }, argument }),
    ]) {
      shop.goIdle();
      expect(JSON.stringify(await request())).toContain('"new"');
    }
    expect([outcomes(), shop.refresh.mock.calls.length]).toEqual([Array(4).fill('ok'), 4]);
  });

  it('only the fresh resource is subscribed to', async () => {
    const subscribed: string[] = [];
    const hours = (text: string): Publication => {
      const subscribe = () => void subscribed.push(text);
      return {
        resources: [defineResource({ name: 'hours', uri: 'shop://hours', run: () => '', subscribe })],
      };
    };
    const { client } = await testHost({ era, plugins: [remembering(hours('old'), hours('new')).plugin] });
    if (era === '2026') await client.listen({ resourceSubscriptions: ['shop://hours'] });
    else await client.subscribeResource({ uri: 'shop://hours' });
    await expect.poll(() => subscribed).toEqual(['new']);
  });

  it('the client hears of the wait, which is not timed, and progress goes on increasing', async () => {
    const started = gate();
    const run = (_: unknown, ctx: Context) => {
      for (const step of [0, 1, 2]) ctx.progress(step, 2);
      return 'done';
    };
    const shop = remembering(selling('', { run, timeoutMs: 1000 }), undefined, () => started.opened);
    const host = await testHost({ era, plugins: [shop.plugin] });
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'] });
    const [reports, heard] = [[] as object[], gate()];
    const calling = host.call('shop_buy', {}, { onProgress: (one) => reports.push(one) && heard.open() });
    await heard.opened;
    await vi.advanceTimersByTimeAsync(3000);
    started.open();
    expect((await calling).text).toBe('done');
    expect(reports).toEqual([
      { progress: 0, message: 'Waiting for "shop" to start' },
      { progress: 0.001, message: 'Waiting for "shop" to start (3 s)' },
      ...[0.002, 1, 2].map((progress) => ({ progress, total: 2 })),
    ]);
  });

  it('a tool that has become destructive needs consent', async () => {
    const shop = remembering(selling('old', READS), selling('new', WRITES));
    const host = await testHost({ era, plugins: [shop.plugin], tools: { confirmDestructive: true } });
    const { asked, isError } = await host.call('shop_buy', {}, { answers: [false] });
    expect([asked.length, isError]).toEqual([1, true]);
  });
});

it('hooks see only the fresh listing, and its schema checks the arguments', async () => {
  const input = z.object({ id: z.string().describe('What to buy.') });
  const seen: unknown[] = [];
  const note = (call: Call) => void seen.push(call.listing.title);
  const shop = remembering(selling('old', { title: 'Old' }), selling('new', { title: 'New', input }));
  const hooks = (['beforeCall', 'beforeRun', 'afterCall'] as const).map((name) =>
    guard(name, note, name.toLowerCase()),
  );
  const host = await testHost({ plugins: [shop.plugin, ...hooks] });
  expect((await host.call('shop_buy', { id: 'a' })).text).toBe('new');
  expect(seen).toEqual(['New', 'New', 'New']);
  shop.goIdle();
  expect((await host.call('shop_buy')).text).toContain('Invalid arguments');
});

it.each([
  ['is gone', {}, 'Unknown tool', 'not_found'],
  ['breaks a rule', selling('new', { description: '' }), 'Unknown tool', 'not_found'],
  ['needs a scope', selling('new', { scopes: ['shop:admin'] }), 'shop:admin', 'forbidden'],
])('a tool that %s by then does not run', async (_, fresh, message, outcome) => {
  const { audit, outcomes } = audited();
  const host = await testHost({ plugins: [remembering(OLD, fresh).plugin], audit, caller: { scopes: [] } });
  await expect(host.call('shop_buy')).rejects.toThrow(message);
  expect(outcomes()).toEqual([outcome]);
});

it("a link and an App's page are read from the fresh entries", async () => {
  const offering = (text: string): Publication => {
    const run = () =>
      reply.raw({ content: [{ type: 'resource_link', name: 'receipt', uri: 'shop://receipt' }] });
    const reader = defineResource({
      name: 'linked',
      uri: 'shop://linked',
      readsLinks: true,
      run: () => text,
    });
    return { ...selling(text, { run, app: { html: `<p>${text}</p>` } }), resources: [reader] };
  };
  const shop = remembering(offering('old'), offering('new'));
  const host = await testHost({ plugins: [shop.plugin] });
  await host.call('shop_buy');
  for (const uri of ['shop://receipt', 'ui://shop/shop_buy']) {
    shop.goIdle();
    expect((await host.client.readResource({ uri })).contents).toMatchObject([
      { text: expect.stringContaining('new') },
    ]);
  }
});

it('a subscription whose source cannot start is refused, with one audit line', async () => {
  const resources = [defineResource({ name: 'hours', uri: 'shop://hours', run: () => '' })];
  const shop = remembering({ resources }, undefined, () =>
    Promise.reject(new ToolError('The shop is closed.')),
  );
  const { audit, outcomes } = audited();
  const { client } = await testHost({ plugins: [shop.plugin], audit });
  await expect(client.subscribeResource({ uri: 'shop://hours' })).rejects.toThrow('The shop is closed.');
  expect(outcomes()).toEqual(['error']);
});

it('a caller without the scopes starts nothing', async () => {
  const scopes = ['shop:admin'];
  const resources = [defineResource({ name: 'hours', uri: 'shop://hours', scopes, run: () => '' })];
  const shop = remembering({ ...selling('old', { scopes }), resources });
  const host = await testHost({ plugins: [shop.plugin], caller: { scopes: [] } });
  await expect(host.call('shop_buy')).rejects.toThrow('shop:admin');
  await expect(host.client.subscribeResource({ uri: 'shop://hours' })).rejects.toThrow('shop:admin');
  expect(shop.refresh).not.toHaveBeenCalled();
});

it("the plugin's declared tools start nothing", async () => {
  const shop = remembering(OLD, NEW, undefined, { tools: [tool('shop_help')] });
  const host = await testHost({ plugins: [shop.plugin] });
  expect([(await host.call('shop_help')).text, shop.refresh.mock.calls]).toEqual(['shop_help', []]);
});

it.each([
  [WRITES, READS, 'new'],
  [READS, WRITES, 'not marked read-only'],
])('a redirect is checked against the fresh listing', async (before, after, text) => {
  const shop = remembering(selling('old', before), selling('new', after));
  const host = await testHost({ plugins: [shop.plugin], search: true });
  expect((await host.call('call_read_only_tool', { name: 'shop_buy' })).text).toContain(text);
});

it("a nested call is checked against the fresh listing, and the outer call's client hears of the wait", async () => {
  const [heard, check, { audit, lines }] = [gate(), vi.fn(), audited()];
  const shop = remembering(OLD, selling('new', { title: 'New' }), () => heard.opened);
  const outer = composite(
    'outer',
    async (ctx, catalog) => (await catalog.call('shop_buy', {}, ctx, { check })).content,
  );
  const host = await testHost({ plugins: [shop.plugin, outer], audit });
  expect((await host.call('outer', {}, { onProgress: heard.open })).text).toContain('new');
  expect(check.mock.calls).toMatchObject([[{ title: 'New' }]]);
  expect(lines.map(({ tool }) => tool)).toEqual(['shop_buy', 'outer']);
});

it.each([
  [selling('new', { task: 'required' }), 'new'],
  [{}, 'no longer served'],
])('a task whose source has gone idle runs on the fresh listing', async (fresh, text) => {
  const task = selling('old', { task: 'required' });
  const shop = remembering(task, fresh);
  const idle = guard('beforeCall', (call: Call) => void (call.task === 'requested' && shop.goIdle()));
  const host = await testHost({ era: '2026', plugins: [shop.plugin, idle] });
  shop.publish(task);
  expect(await host.call('shop_buy').then((result) => result.text, String)).toContain(text);
});

it.each([
  [new ToolError('The shop is closed.'), /^The shop is closed\. The call did not run\.$/],
  [
    new Error('password'),
    /^shop_buy failed with an internal error\. (?!.*password).* The call did not run\.$/,
  ],
])('a failed start says that the call did not run, and the next call tries again', async (error, text) => {
  const [shop, { audit, lines }] = [remembering(OLD, NEW, vi.fn().mockRejectedValueOnce(error)), audited()];
  const host = await testHost({ plugins: [shop.plugin], audit });
  expect(await host.call('shop_buy')).toMatchObject({ isError: true, text: expect.stringMatching(text) });
  expect([lines.length, (await host.call('shop_buy')).text]).toEqual([1, 'new']);
});

it('a source that never publishes a fresh listing is asked only a few times', async () => {
  const refresh = vi.fn(async () => {});
  const host = await testHost({ plugins: [source('shop', { ...OLD, refresh }).plugin] });
  expect((await host.call('shop_buy')).text).toContain('did not run');
  expect(refresh).toHaveBeenCalledTimes(3);
});

it('a cancel ends the wait, and nothing runs', async () => {
  const [run, started, cancel, { audit, outcomes }] = [vi.fn(), gate(), new AbortController(), audited()];
  const shop = remembering(selling('', { run }), undefined, () => started.opened);
  const host = await testHost({ plugins: [shop.plugin], audit });
  const options = { signal: cancel.signal, onProgress: () => cancel.abort() };
  await expect(host.call('shop_buy', {}, options)).rejects.toThrow();
  await expect.poll(outcomes).toEqual(['cancelled']);
  started.open();
  await shop.refresh.mock.results[0]?.value;
  expect([shop.refresh.mock.calls[0]?.[0].aborted, run.mock.calls]).toEqual([true, []]);
});

it.each([
  [connectFirst, () => {}],
  [connectSecond, () => Promise.reject(new ToolError('No such command.'))],
])('over HTTP, a call that waits through a reload goes to the new plugin', async (connect, ending) => {
  const [waiting, started, { audit, outcomes }] = [gate(), gate(), audited()];
  const first = remembering(OLD, OLD, () => started.opened.then(ending));
  const limits = { callsPerMinute: 1, shutdownMs: 1 };
  const host = await startReloadable({ plugins: [first.plugin], audit, limits });
  const client = await connect(host.url);
  first.refresh.mockImplementationOnce((signal) => {
    waiting.open();
    return first.refresh(signal);
  });
  const calling = client.callTool({ name: 'shop_buy' });
  await waiting.opened;
  await host.reload({ plugins: [remembering(OLD, NEW).plugin] });
  started.open();
  expect([(await calling).content, outcomes()]).toEqual([[{ type: 'text', text: 'new' }], ['ok']]);
});
