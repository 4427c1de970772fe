import { readFile } from 'node:fs/promises';
import { type Context, definePlugin, definePrompt, defineResource, ToolError, z } from 'flowforge-mcp';
import { describe, expect, test } from 'vitest';
import { bearer } from '../support/auth/guard.js';
import { AUDIENCE, SECRET, secretToken } from '../support/auth/issuer.js';
import { connectFirst, connectSecond, modern, startHttp } from '../support/clients.js';
import { composite, guard, route } from '../support/hooks.js';
import { DESCRIPTION } from '../support/shop.js';
import { capturedLog, testHost, tool } from '../support/test-host.js';
import { OPEN, recorder, TOKEN } from './support.js';

const KEY = 'the-secret-of-a-config-key';
const auth = {
  type: 'api-key',
  keys: [{ name: 'bot', secret: KEY, scopes: ['lead'], owner: 'lead@example.com' }],
  impliedScopes: { lead: ['read'] },
} as const;
const fail = (error: unknown) => () => Promise.reject(error);
const echo = tool('echo', { input: OPEN, run: (args) => JSON.stringify(args) });

describe('error', () => {
  test.each([
    ['a refusal', fail(new ToolError('404: token: expired')), '404: token: expired'],
    ['a missing file', () => readFile('no-such-file'), /^ENOENT: .*no-such-file/],
    [
      'a cause',
      fail(new Error('fetch failed', { cause: new AggregateError([new Error('ECONNREFUSED')]) })),
      'fetch failed: ECONNREFUSED',
    ],
    ['a secret argument', fail(new Error('Bad hunter22')), 'Bad [redacted]'],
    [
      'a token',
      fail(new ToolError(`Bad ${TOKEN} at https://me:pw@example.com`)),
      'Bad (hidden) at https://me:(hidden)@example.com',
    ],
    ['a long message', fail(new ToolError('x'.repeat(99_999))), /^x{2000}…$/],
  ])('tells of %s, with or without payloads', async (_, run, error) => {
    const { plugin, find } = recorder(false);
    const host = await testHost({ plugins: [tool('work', { input: OPEN, run }), plugin, recorder().plugin] });
    await host.call('work', { password: 'hunter22' });
    const details = await find();
    expect(details.error).toMatch(error);
    expect([details.arguments, details.result, details.line.error]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  test('is redacted, also where the client gets only a reference', async () => {
    const { plugin, find } = recorder();
    const said = 'No account for pat@example.com';
    const book = defineResource({
      name: 'book',
      uri: 'book://a',
      description: DESCRIPTION,
      run: () => '',
      subscribe: fail(new ToolError(said)),
    });
    const host = await testHost({
      plugins: [
        tool('told', { run: fail(new ToolError(said)) }),
        tool('bug', { run: fail(new Error(said)) }),
        definePlugin({ name: 'books', resources: [book] }),
        plugin,
      ],
      redact: ['email'],
      era: '2025',
    });
    await host.call('told', {});
    expect((await host.call('bug', {})).text).not.toContain('No account');
    await expect(host.client.subscribeResource({ uri: 'book://a' })).rejects.toThrow('No account');
    for (const fields of [{ tool: 'told' }, { tool: 'bug' }, { resource: 'book' }])
      expect((await find(fields)).error).toMatch(/^No account for [^@]+$/);
  });

  test("of a script leaves out its calls' arguments and its log", async () => {
    const { plugin, find } = recorder(false);
    const host = await testHost({ plugins: [echo, plugin], code: true });
    const code = 'console.log(await tools.echo({ salary: 9 })); throw new Error("No luck");';
    expect((await host.call('run_code', { code })).text).toContain('salary');
    expect((await find({ tool: 'run_code' })).error).toMatch(/^The script failed[^\n]*No luck$/);
  });

  test('names a hook that failed', async () => {
    const { plugin, find } = recorder();
    const host = await testHost({
      plugins: [echo, guard('beforeCall', fail(new Error('No database'))), plugin],
    });
    await host.call('echo', { id: 1 });
    expect(await find({ outcome: 'denied' })).toMatchObject({
      error: 'A hook of the plugin "guard" failed: No database',
      arguments: { value: { id: 1 } },
    });
  });

  test('is logged at debug, without any hook', async () => {
    const log = capturedLog();
    const plugins = [tool('work', { run: fail(new ToolError(`No such repository. ${TOKEN}`)) })];
    await (await testHost({ plugins, log: { level: 'debug' } })).call('work', {});
    const { requestId } = log.matching(/^audit$/)[0] ?? {};
    expect(log.matching(/^why a request failed/)).toMatchObject([
      { level: 20, requestId, error: 'No such repository. (hidden)' },
    ]);
  });

  test.each([
    [() => Response.json({ error: 'No such key.' }, { status: 404 }), 'HTTP 404: No such key.'],
    [() => new Response('Too late.', { status: 409 }), 'HTTP 409: Too late.'],
    [() => new Response('<p>No', { status: 400, headers: { 'content-type': 'text/html' } }), 'HTTP 400'],
    [fail(new Error('No database')), 'No database'],
  ])("is a route's reason, whose answer stays whole: %#", async (run, error) => {
    const { plugin, find } = recorder();
    const routes = [route({ method: 'POST', path: '/go' }, run)];
    const { url } = await startHttp({ plugins: [definePlugin({ name: 'web', routes }), plugin] });
    expect(await (await fetch(new URL('/go', url), { method: 'POST' })).text()).not.toBe('');
    expect((await find({ route: 'POST /go' })).error).toBe(error);
  });
});

describe('payloads', () => {
  test.each([connectFirst, connectSecond])(
    "are as sent and as received, without the caller's key: %#",
    async (connect) => {
      const { plugin, find } = recorder();
      const work = tool('work', {
        input: OPEN,
        run: (args, ctx) => {
          ctx.secrets.add('a-secret-of-the-call');
          return `${(args as { ids: number[] }).ids.pop()} ${KEY} hunter22`;
        },
      });
      const sign = guard('afterCall', (_, { content }) => ({
        content: [...content, { type: 'image', mimeType: 'image/png', data: 'AAAA' }],
      }));
      const { url } = await startHttp({ plugins: [[work], sign, plugin], auth });
      const client = await connect(url, {}, bearer(KEY));
      const args = { ids: [1, 2], note: `${KEY} a-secret-of-the-call`, password: 'hunter22' };
      await client.callTool({ name: 'work', arguments: args });
      expect(await find({ tool: 'work' })).toMatchObject({
        caller: {
          id: 'bot',
          isKey: true,
          name: 'lead@example.com',
          scopes: ['lead', 'read'],
          ownScopes: ['lead'],
        },
        arguments: {
          value: { ids: [1, 2], note: '[redacted] [redacted]', password: '(hidden)' },
          altered: [{ path: ['note'] }, { path: ['password'] }],
        },
        result: { value: { content: [{ text: '2 [redacted] [redacted]' }, { type: 'image', data: '…' }] } },
        resultChars: `2 ${KEY} hunter22AAAA`.length,
      });
    },
  );

  test('hide what the output schema marks, and are kept before an outer call changes them', async () => {
    const { plugin, find } = recorder();
    const output = z.object({ id: z.number(), phrase: z.string().meta({ writeOnly: true }) });
    const inner = tool('inner', { output, run: () => ({ id: 1, phrase: 'open sesame' }) });
    const outer = composite('outer', async (ctx: Context, catalog) => {
      Object.assign((await catalog.call('inner', {}, ctx)).structuredContent ?? {}, { id: 2 });
      return 'done';
    });
    await (await testHost({ plugins: [inner, outer, plugin] })).call('outer', {});
    expect((await find({ tool: 'inner' })).result?.value).toEqual({
      content: [{ type: 'text', text: '{"id":1,"phrase":"(hidden)"}' }],
      structuredContent: { id: 1, phrase: '(hidden)' },
    });
  });

  test('are there for a refusal and a prompt, but not where the schema is unknown', async () => {
    const { plugin, find } = recorder();
    const input = z.object({ id: z.number().describe('Its id, e.g. 7.') });
    const greet = definePrompt({ name: 'greet', description: DESCRIPTION, run: () => 'Hello' });
    const tools = [tool('closed', { input, scopes: ['admin'] }), tool('strict', { input })];
    const { url } = await startHttp({ plugins: [[...tools, greet], plugin], auth });
    for (const name of ['closed', 'strict', 'absent'])
      await modern(url).ask('tools/call', { name, arguments: { id: 'x' } }, bearer(KEY));
    await modern(url).ask('prompts/get', { name: 'greet' }, bearer(KEY));
    await modern(url).ask('tools/list', {}, bearer('wrong'));
    const refused = { caller: { id: 'bot' }, arguments: { value: { id: 'x' } } };
    expect(await find({ outcome: 'forbidden' })).toMatchObject({
      ...refused,
      error: expect.stringContaining('admin'),
    });
    expect(await find({ tool: 'strict' })).toMatchObject({
      ...refused,
      error: expect.stringContaining('Invalid'),
    });
    expect(await find({ asked: 'absent' })).toMatchObject({
      arguments: undefined,
      error: expect.stringContaining('absent'),
    });
    expect(await find({ prompt: 'greet' })).toMatchObject({ resultChars: 5 });
    expect(await find({ outcome: 'unauthenticated' })).toMatchObject({
      error: expect.stringContaining('not known'),
    });
  });

  test("a task's closing line has its result or its cause", async () => {
    const { plugin, find } = recorder();
    const tools = [
      tool('slow', { task: 'required', input: OPEN, run: () => 'Used hunter22' }),
      tool('bug', { task: 'required', run: fail(new Error('No disk')) }),
    ];
    const host = await testHost({ plugins: [...tools, plugin], era: '2026' });
    await Promise.all([host.call('slow', { password: 'hunter22' }), host.call('bug', {})]);
    expect(await find({ tool: 'slow' })).toMatchObject({ isRepeat: undefined, arguments: { value: {} } });
    expect(await find({ tool: 'slow', outcome: 'ok' })).toMatchObject({
      isRepeat: true,
      resultChars: 13,
      result: { value: { content: [{ text: 'Used [redacted]' }] } },
    });
    expect((await find({ outcome: 'internal_error' })).error).toBe('No disk');
  });
});

test("a schema's digest follows its rules, and not its wording", async () => {
  const { plugin, find } = recorder();
  const withTitle = (name: string, title: object) =>
    tool(name, {
      input: { type: 'object', properties: { title: { type: 'string', description: name, ...title } } },
    });
  const names = ['one', 'same', 'other'];
  const tools = names.map((name) => withTitle(name, name === 'other' ? { maxLength: 9 } : {}));
  const host = await testHost({ plugins: [...tools, plugin] });
  const [one, same, other] = await Promise.all(
    names.map(async (name) => (await host.call(name, {})) && (await find({ tool: name })).schemaDigest),
  );
  expect([one === same, one === other]).toEqual([true, false]);
});

test.each([
  ['caller.name == "x"', {}],
  ['"x" in caller.claims.groups || "team" in caller.claims', { groups: ['red'], team: null }],
  ['has(caller.claims.api_token)', {}],
  ['caller.claims[args.name] == "x"', { groups: ['red'], sub: 'u1', unread: 1 }],
])('the claims are those of audit.claims, and those that %s reads', async (when, read) => {
  const { plugin, find } = recorder();
  const { url } = await startHttp({
    plugins: [[echo], plugin],
    auth: { type: 'jwt', secret: SECRET, audience: AUDIENCE },
    audit: { to: () => {}, claims: ['email', 'org.id', 'absent'] },
    policies: [{ when, action: 'deny' }],
  });
  const [email, org] = ['pat@example.com', { id: 7 }];
  const token = await secretToken({ sub: 'u1', email, org, groups: ['red'], unread: 1, api_token: 'abc' });
  await modern(url).ask('tools/call', { name: 'echo', arguments: { name: 'sub' } }, bearer(token));
  const { line, caller } = await find();
  expect(line.claims).toEqual({ email, 'org.id': 7 });
  expect(caller).toMatchObject({ isKey: false, name: email, hasAllClaims: false });
  expect(caller?.claims).toMatchObject({ email, 'org.id': 7, absent: null, ...read });
  expect(['unread', 'api_token'].filter((name) => name in Object(caller?.claims))).toEqual(
    'unread' in read ? ['unread'] : [],
  );
});
