import { type Call, type Listing, z } from 'flowforge-mcp';
import { describe, expect, test } from 'vitest';
import { scopesOf } from '../../core/model/accepted-callers.js';
import { callerOf } from '../../core/tasks/request.js';
import { allOf, modern, post, rpc, session, startHttp, startReloadable, textOf } from '../support/clients.js';
import { guard } from '../support/hooks.js';
import { BOTH_ERAS, namesOf, source, tool, toolsOf } from '../support/test-host.js';
import { beforeCall, policyHost, READ_ONLY, withOwner } from './support.js';

const OWN_ORG = {
  name: 'own-org',
  tools: ['git_*'],
  when: 'has(args.owner) && !(args.owner in caller.claims.groups)',
  action: 'deny',
  message: 'Use a repository of your own team.',
};
const DENIED =
  'git_get was not run: the policy "own-org" denies this call. Use a repository of your own team.';
const caller = { claims: { groups: ['red'] } };
const plugins = [withOwner('git_get', READ_ONLY), withOwner('crm_get')];
const script = (name: string, args = {}) => ({
  code: `return await tools.${name}(${JSON.stringify(args)});`,
});

describe('deny', () => {
  test.each(BOTH_ERAS)("refuses in the operator's words, before other hooks, in %s", async (era) => {
    const seen: unknown[] = [];
    const earlier = beforeCall((call) => seen.push(call.args.owner));
    const host = await policyHost([OWN_ORG], { plugins: [earlier, ...plugins], caller, era });
    expect(await host.call('git_get', { owner: 'blue' })).toMatchObject({ isError: true, text: DENIED });
    expect((await host.call('git_get', { owner: 'red' })).text).toBe('git_get');
    expect((await host.call('crm_get', { owner: 'green' })).text).toBe('crm_get');
    expect(seen).toEqual(['red', 'green']);
    await expect
      .poll(() => host.lines.map(({ outcome, policy }) => [outcome, policy]))
      .toEqual([
        ['denied', 'own-org'],
        ['ok', undefined],
        ['ok', undefined],
      ]);
  });

  test('holds through search, in a script and for a task', async () => {
    const host = await policyHost([OWN_ORG], {
      plugins: [...plugins, withOwner('git_clone', { task: 'required' })],
      caller,
      search: true,
      code: true,
      era: '2026',
    });
    const args = { owner: 'blue' };
    expect((await host.call('call_tool', { name: 'git_get', arguments: args })).text).toBe(DENIED);
    expect((await host.call('run_code', script('git_get', args))).text).toContain(DENIED);
    expect((await host.call('git_clone', args)).text).toContain('denies this call');
    expect((await host.call('git_clone', { owner: 'red' })).text).toBe('git_clone');
  });

  test('holds for each call of a batch', async () => {
    const policies = [{ when: 'args.owner == "blue"', action: 'deny' }];
    const { url } = await startHttp({ plugins: [[withOwner('git_get')]], policies });
    const { headers } = await session(url, {}, '2025-03-26');
    const calls = ['blue', 'red'].map((owner, id) =>
      rpc('tools/call', { name: 'git_get', arguments: { owner } }, id),
    );
    const answers = (await allOf(post(url, calls, headers))).flat().sort((a, b) => a.id - b.id);
    expect(answers.map(({ result }) => textOf(result))).toEqual([
      expect.stringContaining('denies'),
      'git_get',
    ]);
  });

  test('wins over the other policies, and the audit names them all', async () => {
    const host = await policyHost([
      { name: 'watch', action: 'deny', mode: 'warn' },
      { name: 'ask', action: 'confirm' },
      { when: 'true', action: 'deny' },
    ]);
    expect(await host.call('anything', {}, { answers: [true] })).toMatchObject({ isError: true, asked: [] });
    await expect
      .poll(() => host.lines)
      .toMatchObject([
        { policy: 'policies[2]', policyEffect: 'deny', policies: ['policies[2]', 'ask', 'watch'] },
      ]);
  });

  test('covers a meta tool only by its exact name', async () => {
    const policies = [
      { tools: ['*', 'find_*'], when: '!has(args.owner)', action: 'deny' },
      { tools: ['run_code'], action: 'deny' },
    ];
    const host = await policyHost(policies, { plugins, search: true, code: true });
    expect((await host.call('find_tools', { query: 'git get' })).text).toContain('git_get');
    expect((await host.call('run_code', { code: 'return 1;' })).text).toContain('"policies[1]" denies');
    expect(await namesOf(host)).not.toContain('run_code');
  });

  test('leaves out the tools of a !glob', async () => {
    const host = await policyHost([{ tools: ['*_get', '!crm_*'], action: 'deny' }], {
      plugins: [...plugins, tool('put')],
    });
    expect(await namesOf(host)).toEqual(['crm_get', 'put']);
  });
});

test('a stand-in is not judged, and the call that it stood in for is', async () => {
  const connect = tool('connect', { standsIn: true, run: () => git.publish({ tools: [withOwner('get')] }) });
  const git = source('git', { tools: [connect] }, { foreign: true });
  const policies = [
    { tools: ['git_*'], when: 'args.owner != "red"', action: 'deny', message: 'Only red.' },
    { tools: ['git_*', '!git_get'], action: 'deny' },
  ];
  const host = await policyHost(policies, { plugins: [git.plugin] });
  expect(await namesOf(host)).toEqual(['git_connect']);
  expect((await host.call('git_get', { owner: 'blue' })).text).toBe(
    'git_get was not run: the policy "policies[0]" denies this call. Only red.',
  );
  expect((await host.call('git_get', { owner: 'red' })).text).toBe('get');
});

test('the routes of approvals are there only while a policy asks for one', async () => {
  const host = await startReloadable({ plugins: [plugins], policies: [OWN_ORG], store: ':memory:' });
  const status = async () => (await fetch(new URL('/approvals', host.url))).status;
  expect(await status()).toBe(404);
  await host.reload({ policies: [{ action: 'approve', by: 'lead' }] });
  expect(await status()).toBe(403);
});

test('mode: warn only records, even an error', async () => {
  const host = await policyHost([
    { name: 'all', action: 'deny', mode: 'warn' },
    { name: 'broken', when: 'args.a', action: 'confirm', mode: 'warn' },
  ]);
  expect((await host.call('anything')).text).toBe('anything');
  expect(await namesOf(host)).toEqual(['anything']);
  await expect
    .poll(() => host.lines)
    .toMatchObject([
      { outcome: 'ok', policy: 'all', policyEffect: 'warn', policyError: 'broken: args.a is missing' },
    ]);
});

describe('the caller', () => {
  test("has a key's name and its implied scopes, and with * every scope", async () => {
    const keys = Object.entries({ reader: ['read'], lead: ['lead'], root: ['*'] }).map(([name, scopes]) => ({
      name,
      scopes,
      secret: `${name}-0123456789abcdef0123456789abcdef`,
    }));
    const { url } = await startHttp({
      plugins: [[withOwner('git_get')]],
      auth: { type: 'api-key', keys, impliedScopes: { lead: ['team:red'] } },
      policies: [
        { when: '!("team:" + args.owner in caller.scopes) || caller.name == "reader"', action: 'deny' },
      ],
    });
    const params = { name: 'git_get', arguments: { owner: 'red' } };
    const answers = keys.map(({ secret }) =>
      modern(url).ask('tools/call', params, { authorization: `Bearer ${secret}` }),
    );
    expect((await Promise.all(answers)).map(({ result }) => textOf(result))).toEqual([
      expect.stringContaining('denies'),
      'git_get',
      'git_get',
    ]);
  });

  test('keeps its implied scopes in a task that was read from the store', () => {
    const stored = { id: 'a', scopes: ['lead', 'team:red'], tokenInfo: { scopes: ['lead'], claims: {} } };
    const { tokenInfo } = callerOf({ caller: stored } as never) ?? {};
    expect(scopesOf({ callerId: 'a', tokenInfo })).toEqual(['lead', 'team:red']);
  });
});

describe('a tool that is always denied', () => {
  const policies = [{ tools: ['git_*'], action: 'deny', message: 'Git is closed.' }];

  test('is not listed or suggested, and a call of it gets the message', async () => {
    const lists: (readonly Listing[])[] = [];
    const later = guard('listTools', (tools: Listing[]) => void lists.push(tools));
    const host = await policyHost(policies, { plugins: [later, ...plugins] });
    expect([await namesOf(host), await namesOf(host)]).toEqual([['crm_get'], ['crm_get']]);
    expect(new Set(lists).size).toBe(1);
    await expect(host.call('git_gett')).rejects.not.toThrow('Did you mean "git_get"');
    expect((await host.call('git_get')).text).toContain('Git is closed.');
  });

  test('is not found by search, nor suggested to a script', async () => {
    const host = await policyHost(policies, { plugins, search: true, code: true });
    expect(JSON.stringify(await host.call('find_tools', { query: 'get' }))).not.toContain('git_get');
    expect(JSON.stringify(await toolsOf(host))).not.toContain('git_get');
    const { text } = await host.call('run_code', script('git_gett'));
    expect(text).toContain('git_gett');
    expect(text).not.toMatch(/git_get\b/);
  });
});

describe('confirm', () => {
  const policies = [{ tools: ['git_*'], action: 'confirm', message: 'This reads private code.' }];

  test.each(BOTH_ERAS)('asks once, after the other hooks, with secrets hidden, in %s', async (era) => {
    const input = z.object({ password: z.string().describe('The password, e.g. abc.') });
    const other = beforeCall(async (call) => void (await call.ctx.confirm('First?')));
    const host = await policyHost([...policies, { name: 'second', action: 'confirm' }], {
      plugins: [tool('git_login', { input }), other],
      tools: { confirmDestructive: true },
      era,
    });
    const call = (answer: boolean) =>
      host.call('git_login', { password: 'hush' }, { answers: [true, answer] });
    expect(await call(true)).toMatchObject({
      text: 'git_login',
      asked: [
        'First?',
        'Run git_login? This reads private code. The policy "second" asks for your consent. It may change or delete data.\npassword: (hidden)',
      ],
    });
    expect((await call(false)).text).toBe('The user did not agree, so git_login was not run.');
    await expect.poll(() => host.lines.at(-1)).toMatchObject({ outcome: 'denied', policyEffect: 'confirm' });
  });

  test('refuses a client that cannot be asked', async () => {
    const host = await policyHost(policies, { plugins });
    expect((await host.call('git_get')).text).toMatch(
      /^git_get was not run: it needs the user's consent, but this client cannot be asked/,
    );
  });

  test('asks once for a task, and for a script and each of its calls', async () => {
    const host = await policyHost([...policies, { tools: ['run_code'], action: 'confirm' }], {
      plugins: [...plugins, tool('git_clone', { task: 'required' })],
      code: true,
      era: '2026',
    });
    expect(await host.call('git_clone', {}, { answers: [true] })).toMatchObject({
      text: 'git_clone',
      asked: { length: 1 },
    });
    const run = (answers: boolean[]) => host.call('run_code', script('git_get'), { answers });
    expect(await run([true, true])).toMatchObject({
      text: expect.stringContaining('git_get'),
      asked: [expect.stringContaining('Run run_code?'), expect.stringContaining('Run git_get?')],
    });
    expect((await run([true, false])).text).toContain('did not agree');
  });

  test('works by token, which even a read-only tool then lists', async () => {
    const host = await policyHost(policies, {
      plugins: [...plugins, tool('crm_peek', READ_ONLY)],
      tools: { confirmByToken: true },
      code: true,
      search: false,
    });
    const listing = async (name: string) =>
      JSON.stringify((await toolsOf(host)).find((one) => one.name === name));
    expect(await listing('crm_peek')).not.toContain('confirmation_token');
    for (const [name, args] of [
      ['git_get', {}],
      ['run_read_only_code', script('git_get')],
    ] as const) {
      expect(await listing(name)).toContain('confirmation_token');
      const { text } = await host.call(name, args);
      expect(text).toContain('This reads private code.');
      const result = await host.call(name, { ...args, confirmation_token: text.split(' ').at(-1) });
      expect([result.isError ?? false, result.text]).toEqual([false, expect.stringContaining('git_get')]);
    }
  });

  test('cannot be required once it is too late to ask', async () => {
    const late = guard('beforeRun', (call: Call) => call.requireConsent('Late.'));
    const host = await policyHost([], { plugins: [tool('ping'), late] });
    expect((await host.call('ping', {}, { answers: [true] })).text).toContain('ping was not run');
  });
});
