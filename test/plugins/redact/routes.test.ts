// Each way by which a call's text reaches a client.
import { createServer } from 'node:http';
import { join } from 'node:path';
import {
  Budget,
  type Context,
  definePlugin,
  definePrompt,
  defineResource,
  inject,
  RpcError,
  reply,
  Site,
  Tool,
  ToolError,
  z,
} from 'flowforge-mcp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listen } from '../../support/auth/sockets.js';
import {
  allOf,
  connectFirst,
  connectSecond,
  ERAS,
  type Message,
  modern,
  startHttp,
} from '../../support/clients.js';
import { guard } from '../../support/hooks.js';
import { project } from '../../support/process.js';
import { DESCRIPTION } from '../../support/shop.js';
import { testHost, tool } from '../../support/test-host.js';

const EMAIL = 'ada@example.com';
const TOKEN = `ghp_${'aB3d'.repeat(9)}`;
const redact = ['secrets', 'email', 'card'];
const quiet = { preset: 'essential', lock: 'off', store: ':memory:' } as const;
const base64 = (text: string, encoding?: BufferEncoding) => Buffer.from(text, encoding).toString('base64');
const giving = (result: object) => tool('give', { run: () => reply.raw(result) });

test('every part of a result is redacted, and media are left as they are', async () => {
  const image = { type: 'image', mimeType: 'image/png', data: `${TOKEN}`.replace('_', '/') };
  const resultWith = (email: string, card: unknown, inUri: string) => ({
    content: [
      { type: 'text', text: email, _meta: { by: email } },
      { type: 'resource_link', uri: `https://example.com/u/${inUri}`, name: email, size: 3 },
      { type: 'resource', resource: { uri: 'file:///a', text: email } },
      {
        type: 'resource',
        resource: { uri: 'file:///b', mimeType: 'text/csv', blob: base64(`é,${email}`, 'latin1') },
      },
      {
        type: 'resource',
        resource: { uri: 'file:///c', mimeType: 'text/plain', blob: base64(`\ufeff${email}`, 'utf16le') },
      },
      {
        type: 'resource',
        resource: { uri: 'file:///d', mimeType: 'application/zip', blob: base64(`PK\x03 ${EMAIL}`) },
      },
      {
        type: 'resource',
        resource: { uri: 'file:///e', mimeType: 'application/octet-stream', blob: base64(email) },
      },
      { type: 'image', mimeType: 'image/svg+xml', data: base64(`<text>${email}</text>`) },
      { type: 'resource', resource: { uri: 'file:///f', mimeType: `text/plain; name="${email}"`, text: '' } },
      image,
    ],
    structuredContent: { [email]: { type: email, id: email, card } },
    _meta: { owner: email, 'flowforge-mcp/approval': { id: email }, 'flowforge-mcp/card': card },
    ...{ id: email, type: email, role: { email }, toolUseId: email },
  });
  const host = await testHost({ redact, plugins: [giving(resultWith(EMAIL, 4111111111111111, EMAIL))] });
  expect(await host.call('give')).toMatchObject(resultWith('[redacted]', '[redacted]', '%5Bredacted%5D'));
});

test('a private key is found when each line is a block', async () => {
  const key = ['-----BEGIN PRIVATE KEY-----', 'MIIEvQ/k'.repeat(8), 'Ab==', '-----END PRIVATE KEY-----'];
  const blocks = (lines: string[]) => ['the key:', ...lines, ''].map((text) => ({ type: 'text', text }));
  const host = await testHost({ redact, plugins: [giving({ content: blocks(key) })] });
  expect((await host.call('give')).content).toEqual(blocks(key.map(() => '[redacted]')));
});

test('long texts among short ones keep their places', async () => {
  const resultWith = (email: string) => {
    const rows = { rows: Array.from({ length: 3000 }, (_, id) => ({ id, email })) };
    const texts = [email, JSON.stringify(rows), `${'x '.repeat(40_000)}${email}`, `to ${email}`];
    return { content: texts.map((text) => ({ type: 'text', text })), structuredContent: rows };
  };
  const host = await testHost({ redact, plugins: [giving(resultWith(EMAIL))] });
  const { content, structuredContent } = await host.call('give');
  expect({ content, structuredContent }).toEqual(resultWith('[redacted]'));
});

test('large results take turns, and one that memory has no room for is withheld', async () => {
  const texts = [1e6, 1e6, 1e5].map((length) => `${EMAIL} ${'. '.repeat(length)}`);
  const plugins = texts.map((text, index) => tool(`give_${index}`, { run: () => text }));
  const host = await testHost({ redact, plugins });
  const callAll = () =>
    Promise.all(texts.map(async (_, index) => (await host.call(`give_${index}`)).text.slice(0, 14)));
  let now = performance.now();
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now++);
  onTestFinished(() => clock.mockRestore());
  expect(await callAll()).toEqual(Array(3).fill('[redacted] . .'));

  const full = vi.spyOn(Budget.prototype, 'fits').mockImplementation((bytes) => bytes < 1e6);
  onTestFinished(() => full.mockRestore());
  expect(await callAll()).toEqual(['[redacted] . .', 'give_1 has run', '[redacted] . .']);
});

test('a pattern that matches everything leaves a valid result', async () => {
  const link = { type: 'resource_link', uri: 'https://example.com/a', name: 'a', mimeType: 'text/plain' };
  const host = await testHost({
    redact: [{ name: 'all', pattern: '.+' }],
    plugins: [giving({ content: [link] })],
  });
  expect((await host.call('give')).content).toEqual([
    { ...link, uri: 'redacted:%5Bredacted%5D', name: '[redacted]' },
  ]);
});

test.each(ERAS)(
  'errors, reads, prompts, completions, progress and logs are redacted in $era',
  async ({ era, open }) => {
    const failure = () => {
      throw new RpcError(-32050, `No ${EMAIL}`, { who: EMAIL });
    };
    const chatty = (_: unknown, ctx: Context) => {
      ctx.progress(1, 2, `At ${EMAIL}`);
      ctx.notify('error', { [EMAIL]: TOKEN }, EMAIL);
      throw new ToolError(`Not ${EMAIL}`);
    };
    const members = [
      tool('fail', { run: failure }),
      tool('chat', { run: chatty }),
      defineResource({
        name: 'card',
        uri: 'crm://card',
        description: DESCRIPTION,
        subscribe: failure,
        run: () => ({ to: EMAIL }),
      }),
      definePrompt({
        name: 'greet',
        description: DESCRIPTION,
        input: z.object({ who: z.string().optional().describe('Whom to greet.') }),
        complete: () => [EMAIL],
        run: () => `Greet ${EMAIL}`,
      }),
    ];
    const client = await open((await startHttp({ ...quiet, redact, plugins: [members] })).url);
    const { error } = await client.ask('tools/call', { name: 'fail' });
    expect(error).toEqual({ code: -32050, message: 'No [redacted]', data: { who: '[redacted]' } });
    const refused = await client.ask('resources/subscribe', { uri: 'crm://card' });
    expect(refused.error).toMatchObject(era === '2025' ? error : { code: -32601 });
    const read = await client.ask('resources/read', { uri: 'crm://card' });
    expect(read.result.contents[0].text).toBe('{"to":"[redacted]"}');
    const prompt = await client.ask('prompts/get', { name: 'greet' });
    expect(prompt.result.messages[0].content.text).toBe('Greet [redacted]');
    const argument = { name: 'who', value: '' };
    const completed = await client.ask('completion/complete', {
      ref: { type: 'ref/prompt', name: 'greet' },
      argument,
    });
    expect(completed.result.completion.values).toEqual(['[redacted]']);
    await client.ask('logging/setLevel', { level: 'debug' });
    const _meta = { progressToken: 1, 'io.modelcontextprotocol/logLevel': 'debug' };
    expect(await allOf(client.send('tools/call', { name: 'chat', _meta }))).toMatchObject([
      { params: { progress: 1, total: 2, message: 'At [redacted]' } },
      { params: { level: 'error', data: { '[redacted]': '[redacted]' }, logger: '[redacted]' } },
      { result: { isError: true, content: [{ text: 'Not [redacted]' }] } },
    ]);
  },
);

test('a sampling request and a form are redacted, and the form can still be answered', async () => {
  const form = z.object({
    to: z.enum([EMAIL, 'nobody']),
    cc: z.string().default(EMAIL).describe(`Or ${EMAIL}`),
  });
  const ask = async (_: unknown, ctx: Context) =>
    Promise.all([
      ctx.sample({ maxTokens: 9, messages: [{ role: 'user', content: { type: 'text', text: TOKEN } }] }),
      ctx.elicit(`Mail ${EMAIL}?`, form),
    ]);
  const { url } = await startHttp({ ...quiet, redact, plugins: [[tool('ask', { run: ask })]] });
  const { result } = await modern(url, { sampling: {}, elicitation: {} }).ask('tools/call', { name: 'ask' });
  const [sampling, elicitation] = Object.values<Message>(result.inputRequests).map(({ params }) => params);
  expect(sampling).toEqual({
    maxTokens: 9,
    messages: [{ role: 'user', content: { type: 'text', text: '[redacted]' } }],
  });
  expect(elicitation.message).toBe('Mail [redacted]?');
  expect(elicitation.requestedSchema.properties).toEqual({
    to: { type: 'string', enum: [EMAIL, 'nobody'] },
    cc: { type: 'string', description: 'Or [redacted]' },
  });
});

test.each(ERAS)('a page that the user is asked to open keeps its URL in $era', async ({ open }) => {
  const page = `https://example.com/login?hint=${EMAIL}`;
  const ask = tool('ask', { run: (_, ctx) => ctx.elicitUrl(`Sign in as ${EMAIL}.`, page) });
  const { url } = await startHttp({ ...quiet, redact, plugins: [[ask]] });
  const client = await open(url, { elicitation: { url: {} } });
  const { result, error } = await client.ask('tools/call', { name: 'ask' });
  const question = error?.data.elicitations[0] ?? result.inputRequests.question_1.params;
  expect(question).toMatchObject({ message: 'Sign in as [redacted].', url: page });
});

test('the user consents to the real arguments, also within a script', async () => {
  const send = tool('send', { input: z.object({ to: z.string().describe('To whom.') }) });
  const host = await testHost({ redact, code: true, tools: { confirmDestructive: true }, plugins: [send] });
  const code = `return await tools.send({ to: '${EMAIL}' })`;
  const { asked, text } = await host.call('run_code', { code }, { answers: [true] });
  expect([asked[0], text]).toEqual([expect.stringContaining(EMAIL), 'send']);
});

test('a question put through the model is redacted, and its token works whatever the patterns', async () => {
  const ask = tool('ask', { run: async (_, ctx) => `${await ctx.confirm(`Mail ${EMAIL}?`)}` });
  const long = { name: 'long', pattern: '[A-Za-z0-9_-]{20,}' };
  const host = await testHost({ redact: [...redact, long], tools: { confirmByToken: true }, plugins: [ask] });
  const { text } = await host.call('ask');
  expect(text).toContain('Mail [redacted]?');
  expect((await host.call('ask', { confirmation_token: text.split(' ').at(-1) })).text).toBe('true');
});

test("the host's own links are kept, and a server cannot exempt a text by calling it an approval's id", async () => {
  @Tool({ name: 'refuse', description: DESCRIPTION })
  class Refuse {
    constructor(@inject(Site) private readonly site: Site) {}

    run() {
      const message = `${this.site.baseUrl}/account/connect?plugin=crm&for=0123456789, not 123456789 at offset 123456.`;
      throw new ToolError(message, { _meta: { 'flowforge-mcp/approval': { id: '123456789' } } });
    }
  }
  const host = await testHost({ redact: [{ name: 'digits', pattern: '[0-9]{6,}' }], plugins: [Refuse] });
  expect((await host.call('refuse')).text).toMatch(
    /for=0123456789, not \[redacted\] at offset \[redacted\]\.$/,
  );
});

test("an approval's id is kept, also in a script's output", async () => {
  const host = await testHost({
    redact: [{ name: 'hex', pattern: '[0-9a-f]{12,}' }],
    policies: [{ tools: ['drop'], action: 'approve', by: 'lead' }],
    code: true,
    caller: { scopes: [] },
    plugins: [tool('drop')],
  });
  const { text, _meta } = await host.call('drop');
  const { id } = Object(_meta?.['flowforge-mcp/approval']);
  expect([id, text]).toEqual([expect.stringMatching(/^[0-9a-f]+$/), expect.stringContaining(id)]);
  expect((await host.call('run_code', { code: 'await tools.drop()' })).text).toContain(id);
});

test("a task's status and result are redacted before they are cut or stored", async () => {
  let finish = () => {};
  const slow = tool('slow', {
    task: 'optional',
    async run(_, ctx) {
      ctx.progress(1, 2, `${' '.repeat(980)}${TOKEN}`);
      await new Promise<void>((resolve) => (finish = resolve));
      return EMAIL;
    },
  });
  const { url } = await startHttp({ ...quiet, redact, plugins: [[slow]] });
  const client = modern(url, { extensions: { 'io.modelcontextprotocol/tasks': {} } });
  const { taskId } = (await client.ask('tools/call', { name: 'slow' })).result;
  const get = async () => (await client.ask('tasks/get', { taskId }, { 'mcp-name': taskId })).result;
  await expect
    .poll(async () => (await get()).statusMessage?.trim(), { interval: 5 })
    .toBe('[redacted] (1/2)');
  finish();
  await expect.poll(async () => (await get()).result?.content[0].text, { interval: 5 }).toBe('[redacted]');
});

test.each([TOKEN, EMAIL, '4111 1111 1111 1111'])(
  'an error that is cut within %s leaves none of it',
  async (secret) => {
    const text = `${' '.repeat(2003 - secret.length)}${secret}${' '.repeat(20_000)}`;
    const api = await listen(createServer((_, response) => response.writeHead(500).end(`.${text.slice(1)}`)));
    onTestFinished(api.close);
    const get = { operationId: 'fail', summary: DESCRIPTION, responses: {} };
    const document = { openapi: '3.0.0', info: { title: 'a', version: '1' }, paths: { '/': { get } } };
    const spec = join(project({ 'api.json': JSON.stringify(document) }), 'api.json');
    const fail = () => {
      throw new ToolError(text);
    };
    const host = await testHost({
      redact,
      limits: { resultBytes: 16_000 },
      apis: { api: { spec, baseUrl: `http://127.0.0.1:${api.port}` } },
      plugins: [tool('fail', { run: fail })],
    });
    for (const name of ['fail', 'api_fail'])
      expect((await host.call(name)).text).toContain('  [redacted]… (');
  },
);

test("a script's log that is cut within a match leaves none of it", async () => {
  const host = await testHost({ redact, code: true, results: false, plugins: [] });
  const code = `console.log(' '.repeat(1024 * 1024 - 12) + '${EMAIL}')`;
  expect((await host.call('run_code', { code })).text.slice(-50)).toContain('  [redacted]… (');
});

test("it runs after other plugins' hooks, and before a result is kept", async () => {
  const large = { content: [{ type: 'text', text: `${EMAIL}\n`.repeat(12_000) }] };
  const add = guard('afterCall', ({ isMeta }) => (isMeta ? undefined : large));
  const redact = ['email', { name: 'digits', pattern: '[0-9]{6}' }];
  const host = await testHost({ redact, results: true, plugins: [add, tool('give')] });
  const { id, chars } = Object((await host.call('give'))._meta?.['flowforge-mcp/result']);
  expect(chars).toBe('[redacted]\n'.length * 12_000);
  expect((await host.call('read_result', { id, grep: 'example' })).text).toContain('No line contains');
  const { content } = await host.call('read_result', { id, offset: 100_000 });
  expect(content[1]).toMatchObject({ text: expect.stringMatching(/Go on with offset \d{6}/) });
});

test.each([connectFirst, connectSecond])(
  'a client that checks output schemas takes the result',
  async (connect) => {
    const output = {
      type: 'object',
      properties: {
        email: { type: 'string', format: 'email', description: 'Their address.' },
        role: { enum: [EMAIL] },
        card: { type: 'integer', minimum: 1 },
        either: {
          oneOf: [
            { type: 'string', pattern: '@' },
            { type: 'string', pattern: '^x' },
          ],
        },
        all: { type: 'array', uniqueItems: true, items: { $ref: '#/$defs/address' } },
        again: { $ref: '#/properties/either/oneOf/0' },
        [EMAIL]: { type: 'boolean' },
      },
      required: ['email', EMAIL],
      additionalProperties: false,
      $defs: { address: { type: 'string', maxLength: 30, pattern: '@' } },
    } as const;
    const valueWith = (email: string, other: string, card: unknown) => ({
      ...{ email, role: email, card, either: email, again: email },
      all: [email, other],
      [email]: true,
    });
    const give = tool('give', { output, run: () => valueWith(EMAIL, `b${EMAIL}`, 4111111111111111) });
    const plugins = [definePlugin({ name: 'crm', tools: [give] })];
    const client = await connect((await startHttp({ ...quiet, redact, plugins })).url);
    const [listed] = (await client.listTools()).tools;
    expect(listed?.outputSchema?.properties).toMatchObject({
      email: { type: 'string', description: 'Their address.' },
    });
    const result: Message = await client.callTool({ name: 'give', arguments: {} });
    expect(result.structuredContent).toEqual(valueWith('[redacted]', '[redacted]', '[redacted]'));
    expect(JSON.parse(result.content[0].text)).toEqual(result.structuredContent);
  },
);
