import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { type Call, definePlugin, Hook, scopesOf, ToolError } from 'flowforge-mcp';
import { expect, it } from 'vitest';
import { bearer } from '../support/auth/guard.js';
import {
  connectFirst,
  connectSecond,
  modern,
  startHttp,
  startReloadable,
  textOf,
} from '../support/clients.js';
import { guard, hook } from '../support/hooks.js';
import { BOTH_ERAS, testHost, tool } from '../support/test-host.js';
import { TaskClient, YES } from '../tasks/client.js';

const FORMS = { elicitation: { form: {} } };

const asking = async ({ ctx }: Call) => {
  if (!(await ctx.confirm('Really?', { key: 'really' }))) throw new ToolError('Not really.');
};

it.each(BOTH_ERAS)('beforeRun comes after consent and before middleware, and may ask, in %s', async (era) => {
  const order: string[] = [];
  const note = (name: string) => (call: Call) => void order.push(`${name}${call.isRepeat ? ' again' : ''}`);
  const hooks = [hook('beforeRun', note('run')), hook('beforeRun', asking), hook('beforeCall', note('call'))];
  const host = await testHost({
    era,
    plugins: [tool('wipe'), definePlugin({ name: 'guard', hooks })],
    tools: { confirmDestructive: true },
    middleware: [(_, next) => order.push('middleware') && next()],
  });
  expect((await host.call('wipe', {}, { answers: [true, true] })).text).toBe('wipe');
  expect(order).toEqual(['call', 'call again', 'run', 'call again', 'run again', 'middleware']);
  expect((await host.call('wipe', {}, { answers: [true, false] })).text).toBe('Not really.');
});

it('beforeRun runs within a task, where it sees the call as new', async () => {
  const seen: unknown[] = [];
  const note = ({ task, isRepeat }: Call) => void seen.push([task, isRepeat]);
  const { url } = await startHttp({
    plugins: [[tool('build', { task: 'optional' })], guard('beforeRun', note)],
  });
  const client = new TaskClient(url);
  expect([await client.textOf(await client.start('build')), seen]).toEqual(['build', [['running', false]]]);
});

it.each([
  ['2025', connectFirst],
  ['2026', connectSecond],
] as const)(
  "beforeRun's question is answered after a reload that adds a hook before it, in %s",
  async (era, connect) => {
    const plugins = [[tool('wipe')], guard('beforeRun', asking)];
    const host = await startReloadable({ plugins });
    const client = await connect(host.url, FORMS);
    let questions = 0;
    const answer = async () => {
      questions++;
      await host.reload({ plugins: [guard('beforeCall', () => {}, 'added'), ...plugins] });
      return YES;
    };
    const method = era === '2025' ? ElicitRequestSchema : 'elicitation/create';
    client.setRequestHandler(method as never, answer as never);
    expect([textOf(await client.callTool({ name: 'wipe' })), questions]).toEqual(['wipe', 1]);
  },
);

it('a hook that skips its answer is denied, even if a reload has removed a hook before it', async () => {
  const plugins = [
    [tool('wipe')],
    guard('beforeRun', (call: Call) => (call.isRepeat ? undefined : asking(call))),
  ];
  const host = await startReloadable({ plugins: [guard('beforeCall', () => {}, 'removed'), ...plugins] });
  const client = modern(host.url, FORMS);
  const { requestState } = (await client.ask('tools/call', { name: 'wipe' })).result;
  await host.reload({ plugins });
  const inputResponses = { really: { action: 'decline' } };
  const { result } = await client.ask('tools/call', { name: 'wipe', requestState, inputResponses });
  expect(textOf(result)).toContain('did not ask again');
});

it('a hook that says `first` comes first, and sees the listing and whether the tool is a meta tool', async () => {
  const seen: unknown[] = [];
  @Hook('beforeCall', { first: true })
  class First {
    run({ listing, isMeta }: Call) {
      seen.push([listing.name, isMeta, Object.isFrozen(listing.inputSchema)]);
    }
  }
  const host = await testHost({
    plugins: [
      guard('beforeCall', () => void seen.push('other')),
      definePlugin({ name: 'first', hooks: [First], tools: [tool('wipe')], metaTools: [tool('meta')] }),
    ],
  });
  for (const name of ['wipe', 'meta']) await host.call(name, {});
  expect(seen).toEqual([['wipe', false, true], 'other', ['meta', true, true], 'other']);
});

it('scopesOf gives implied scopes, and `all` for a key with *, also within a task', async () => {
  const keys = [['admin'], ['*']].map((scopes, at) => ({
    name: `k${at}`,
    secret: `the-secret-of-key-${at}`,
    scopes,
  }));
  const { url } = await startHttp({
    auth: { type: 'api-key', keys, impliedScopes: { admin: ['read'] } },
    plugins: [[tool('scopes', { task: 'optional', run: (_, ctx) => String(scopesOf(ctx)) })]],
  });
  const texts = keys.map(async ({ secret }) => {
    const client = new TaskClient(url, bearer(secret));
    return client.textOf(await client.start('scopes'));
  });
  expect(await Promise.all(texts)).toEqual(['admin,read', 'all']);
});
