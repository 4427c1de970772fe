import {
  definePlugin,
  definePrompt,
  defineResource,
  defineTool,
  RpcError,
  reply,
  Tool,
  z,
} from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { DESCRIPTION } from '../support/shop.js';
import { BOTH_ERAS, testHost, tool, toolsOf } from '../support/test-host.js';

const icons = [{ src: 'https://example.test/icon.png', mimeType: 'image/png' }];
const _meta = { 'example.test/team': 'shop' };
const count = { type: 'integer', description: 'How many to take.' };

describe.each(BOTH_ERAS)('for a client of %s', (era) => {
  it('a zod input gives checked arguments, and an output a structured value', async () => {
    const double = defineTool({
      name: 'double',
      description: DESCRIPTION,
      input: z.object({ count: z.int().default(2).describe('How many to take.') }),
      output: z.object({ count: z.int() }),
      run: (args) => ({ count: args.count * 2 }),
    });
    const host = await testHost({ era, plugins: [double] });
    expect((await host.call('double')).structuredContent).toEqual({ count: 4 });
    expect((await host.call('double', { count: '5' })).structuredContent).toEqual({ count: 10 });
    expect(await host.call('double', { count: 'x' })).toMatchObject({
      isError: true,
      text: expect.stringContaining('count'),
    });
  });

  it('plain schemas are listed as written, and the output is enforced', async () => {
    const schema = { type: 'object', properties: { count }, required: ['count'], 'x-team': 'shop' };
    const plugins = [
      tool('echo', { input: schema, output: schema, run: (args) => (args.count ? args : {}) }),
    ];
    const host = await testHost({ era, plugins });
    const [listed] = await toolsOf(host);
    expect([listed.inputSchema, listed.outputSchema]).toEqual([schema, schema]);
    expect((await host.call('echo', { count: 1, more: null })).structuredContent).toEqual({
      count: 1,
      more: null,
    });
    expect((await host.call('echo', { count: 0 })).text).toContain('does not fit its output schema');
  });

  it('prompts and resources take arguments, and complete them', async () => {
    const complete = (typed: string, { name }) => [`${name}:${typed}`];
    const input = z.object({ who: z.string().describe('Whom to greet.') });
    const plugins = [
      definePrompt({ name: 'greet', input, complete, run: ({ who }) => `Hello, ${who}.` }),
      defineResource({ name: 'item', uri: 'shop://items/{id}', complete, run: (args) => args }),
      defineResource({ name: 'draft', uri: 'shop://draft', unlisted: true, run: () => 'unlisted' }),
    ];
    const { client } = await testHost({ era, plugins });
    expect((await client.listPrompts()).prompts).toEqual([
      { name: 'greet', arguments: [{ name: 'who', description: 'Whom to greet.', required: true }] },
    ]);
    const { messages } = await client.getPrompt({ name: 'greet', arguments: { who: 'you' } });
    expect(messages).toEqual([{ role: 'user', content: { type: 'text', text: 'Hello, you.' } }]);
    expect((await client.readResource({ uri: 'shop://items/a%20b' })).contents[0].text).toBe('{"id":"a b"}');
    expect((await client.listResources()).resources).toEqual([]);
    expect((await client.readResource({ uri: 'shop://draft' })).contents[0].text).toBe('unlisted');
    const ref = { type: 'ref/resource', uri: 'shop://items/{id}' } as const;
    const { completion } = await client.complete({ ref, argument: { name: 'id', value: '4' } });
    expect(completion.values).toEqual(['id:4']);
  });

  it('icons and _meta are listed, from a class or a definition', async () => {
    @Tool({ name: 'classy', description: DESCRIPTION, icons, _meta })
    class Classy {
      run() {}
    }
    const shared = { icons, _meta, run: () => '' };
    const plugins = [
      Classy,
      tool('plain', shared),
      definePrompt({ name: 'prompt', ...shared }),
      defineResource({ name: 'fixed', uri: 'shop://fixed', ...shared }),
      defineResource({ name: 'template', uri: 'shop://{id}', ...shared }),
    ];
    const { client } = await testHost({ era, plugins });
    expect([
      ...(await client.listTools()).tools,
      ...(await client.listPrompts()).prompts,
      ...(await client.listResources()).resources,
      ...(await client.listResourceTemplates()).resourceTemplates,
    ]).toMatchObject(Array(5).fill({ icons, _meta }));
  });

  it('reply() carries isError and _meta, and a failure need not fit the output', async () => {
    const run = () => reply({ text: 'Out of stock.', isError: true, _meta });
    const host = await testHost({
      era,
      plugins: [tool('fails', { output: z.object({ id: z.string() }), run })],
    });
    expect(await host.call('fails')).toMatchObject({ isError: true, text: 'Out of stock.', _meta });
  });

  it('reply.raw sends a result of any kind as it is', async () => {
    const results = {
      tool: {
        content: [{ type: 'text', text: 'a', _meta }],
        structuredContent: { a: 1 },
        isError: true,
        _meta,
      },
      prompt: {
        description: 'b',
        messages: [{ role: 'assistant', content: { type: 'text', text: 'b' } }],
        _meta,
      },
      resource: { contents: ['c', 'd'].map((text) => ({ uri: `shop://${text}`, text })), _meta },
    };
    const plugins = [
      tool('raw', { run: () => reply.raw(results.tool) }),
      tool('nonsense', { run: () => reply.raw({ content: 'text' }) }),
      definePrompt({ name: 'raw', run: () => reply.raw(results.prompt) }),
      defineResource({ name: 'raw', uri: 'shop://raw', run: () => reply.raw(results.resource) }),
    ];
    const { client, call } = await testHost({ era, plugins });
    expect(await call('raw')).toMatchObject(results.tool);
    expect(await client.getPrompt({ name: 'raw' })).toMatchObject(results.prompt);
    expect(await client.readResource({ uri: 'shop://raw' })).toMatchObject(results.resource);
    expect((await call('nonsense')).text).toContain('not the result of a tool');
  });

  it('an RpcError keeps its code, message and data', async () => {
    const run = () => Promise.reject(new RpcError(-31_999, 'Over quota.', { left: 0 }));
    const plugins = [tool('fails', { run }), definePrompt({ name: 'fails', run })];
    const { client, call } = await testHost({ era, plugins });
    const error = { code: -31_999, message: expect.stringContaining('Over quota.'), data: { left: 0 } };
    await expect(call('fails')).rejects.toMatchObject(error);
    await expect(client.getPrompt({ name: 'fails' })).rejects.toMatchObject(error);
  });

  it.each([[[]], [[(_, next) => next()]]])(
    'run may change its arguments (middleware: %#)',
    async (middleware) => {
      const take = tool('take', {
        input: { type: 'object', properties: { count } },
        async run(args, ctx) {
          args.count = Number(args.count) + 1;
          return (await ctx.confirm('Take them?')) && args.count;
        },
      });
      const host = await testHost({ era, middleware, plugins: [take] });
      expect((await host.call('take', { count: 1 }, { answers: [true] })).text).toBe('2');
    },
  );
});

it.each([
  [
    { tools: [tool('a', { scope: ['x'] } as never)] },
    /defineTool "a" \(.*test-host.ts:\d+\).*Did you mean "scopes"/,
  ],
  [{ tools: [tool('a', { run: undefined })] }, /run: Give a function/],
  [{ tools: [tool('a', { input: z.string() })] }, /object/],
  [{ tools: [tool('a', { description: 'Short.' })] }, /description-length/],
  [{ prompts: [tool('a')] }, /Move it to tools/],
  [
    { resources: [defineResource({ name: 'a', uri: 'a://{id}', input: z.object({}), run() {} })] },
    /\{id\} is not a property/,
  ],
])('a mistake in a declared definition rejects its plugin: %#', async (lists, message) => {
  await expect(testHost({ plugins: [definePlugin({ name: 'shop', ...lists } as never)] })).rejects.toThrow(
    message,
  );
});
