import { definePlugin, defineResource, defineTool, jsonSchema, Param, Tool, z } from 'flowforge-mcp';
import { expect, it } from 'vitest';
import { about, hostOf } from '../support/class-tool.js';
import { allOf, post, session, startHttp, textOf } from '../support/clients.js';
import { testHost, tool } from '../support/test-host.js';
import { holding } from './checking.js';

function echoing(input: z.ZodType | Record<string, unknown>) {
  return [
    definePlugin({ name: 'echo', tools: [defineTool({ ...about('echo'), input, run: (args) => args })] }),
  ];
}

it('repairs, transforms and refines a zod input, and refuses its unknown keys', async () => {
  const span = z
    .object({ from: z.int(), to: z.int().default(9) })
    .refine(({ from, to }) => from < to, 'Turn it round');
  const host = await hostOf(echoing(span.transform(({ from, to }) => ({ length: to - from }))));
  expect((await host.call('echo', { from: '2' })).text).toBe('{"length":7}');
  expect((await host.call('echo', { from: 10 })).text).toContain('arguments: Turn it round');
  expect((await host.call('echo', { from: 1, too: 2 })).text).toContain(
    'too: unknown parameter. Did you mean "to"?',
  );
});

it('refuses an integer that came over the wire with more digits than a number keeps', async () => {
  const { url } = await startHttp({ plugins: echoing(holding({ type: 'integer' })), preset: 'essential' });
  const params = '{"name":"echo","arguments":{"value":1234567890123456789}}';
  const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`;
  const [answer] = await allOf(post(url, body, (await session(url)).headers));
  expect(answer?.result.isError).toBe(true);
  expect(textOf(answer?.result)).toContain('value: this integer is too long to be exact');
});

it('cuts no character of a quoted value in half', async () => {
  const host = await hostOf(echoing(holding({ type: 'integer' }, { additionalProperties: false })));
  for (const text of ['😀'.repeat(200), `a${'😀'.repeat(200)}`]) {
    const answer = await host.call('echo', { value: text, [text]: 1 });
    expect(answer.text).toContain('😀…');
    expect(answer.text).not.toMatch(/\p{Surrogate}/u);
  }
});

it('reads a resource by any spelling of its URI, and by the narrowest template', async () => {
  const uris = ['shop://{aisle}/{item}', 'shop://{aisle}/totals', 'file:///read me.txt'];
  const resources = uris.map((uri, index) => defineResource({ ...about(`r${index}`), uri, run: () => uri }));
  const { client } = await hostOf([definePlugin({ name: 'shop', resources })]);
  const read = async (uri: string) => (await client.readResource({ uri })).contents[0];
  expect(await read('shop://fruit/pear')).toHaveProperty('text', uris[0]);
  expect(await read('SHOP://fruit/tot%61ls')).toHaveProperty('text', uris[1]);
  expect(await read('file:///read%20me.txt')).toHaveProperty('text', uris[2]);
});

it('stops the check of an input, a @Param or an output at limits.checkMs', async () => {
  const endless = { type: 'string', pattern: '^(a+)+$' };
  const value = `${'a'.repeat(60)}!`;
  @Tool(about('param'))
  class WithParam {
    @Param(jsonSchema(endless), 'The text to check.') value!: string;
    run() {}
  }
  const tools = [
    WithParam,
    tool('input', { input: holding(endless) }),
    tool('output', { input: holding({ type: 'string' }), output: holding(endless), run: (args) => args }),
  ];
  const plugins = [definePlugin({ name: 'slow', tools })];
  const host = await testHost({ plugins, preset: 'essential', limits: { checkMs: 900 } });
  for (const name of ['param', 'input', 'output'])
    expect((await host.call(name, { value })).text).toMatch(/takes over \d+ ms \(limits.checkMs is 900\)/);
});
