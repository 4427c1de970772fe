import { definePrompt, defineResource, RpcError, reply, ToolError, z } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { capturedLog, testHost, tool } from '../support/test-host.js';

const fail = () => {
  throw new Error('the password is hunter2');
};
const trap = (error: object, key: string) => Object.defineProperty(error, key, { get: fail });
const throwing = (thrown: unknown) => tool('fails', { run: () => Promise.reject(thrown) });

describe('whatever is thrown', () => {
  const circle = new Error('hunter2');
  circle.cause = circle;
  it.each([
    ['a frozen error', Object.freeze(new Error('hunter2'))],
    ['an error whose message throws', trap(new Error(), 'message')],
    ['an error whose stack throws', trap(new Error('hunter2'), 'stack')],
    ['a ToolError whose message throws', trap(new ToolError(), 'message')],
    ['an error that is its own cause', circle],
    ['an object that only looks like an RpcError', { code: -32_602, message: 'hunter2' }],
    ['an RpcError without a whole code', new RpcError(1.5, 'hunter2')],
    ['a proxy that throws', new Proxy({}, { has: fail, get: fail, getPrototypeOf: fail })],
    ['an object without a prototype', Object.create(null)],
    ['a symbol', Symbol('hunter2')],
    ['undefined', undefined],
    ['a megabyte of text', 'hunter2'.repeat(150_000)],
  ])('%s gives only a reference, and one short line in the log', async (_, thrown) => {
    const log = capturedLog();
    const host = await testHost({ plugins: [throwing(thrown)], log: { level: 'error' } });
    const { text, isError } = await host.call('fails');
    const [, reference] =
      /^fails failed with an internal error\. [\w' ]+ reference ([\w-]+)\.$/.exec(text) ?? [];
    expect([isError, log.lines]).toMatchObject([true, [{ reference, msg: 'a call failed' }]]);
    expect(JSON.stringify(log.lines).length).toBeLessThan(40_000);
  });

  it('a frozen ToolError reaches the model', async () => {
    const host = await testHost({ plugins: [throwing(Object.freeze(new ToolError('Try later.')))] });
    expect((await host.call('fails')).text).toBe('Try later.');
  });

  it.each(['', 'x'])('a ToolError of 30 MB is cut between characters (%#)', async (start) => {
    const host = await testHost({ plugins: [throwing(new ToolError(start + '😀'.repeat(7_500_000)))] });
    expect((await host.call('fails')).text).toMatch(
      /^x?😀{999,1000}… \(.*limits\.resultBytes, 8388608\.\)$/u,
    );
  });

  it("an RpcError's data is left out when it is over the limit", async () => {
    const plugins = [throwing(new RpcError(-31_000, 'No.', 'x'.repeat(2000)))];
    const host = await testHost({ plugins, limits: { resultBytes: 1000 } });
    await expect(host.call('fails')).rejects.toMatchObject({ code: -31_000, data: undefined });
  });

  it.each([
    ['NaN', Number.NaN],
    ['Set', new Set([1])],
  ])("an RpcError's data that holds %s is left out, and the message and the log say so", async (word, n) => {
    const log = capturedLog();
    const plugins = [throwing(new RpcError(-31_000, 'No.', { n }))];
    const host = await testHost({ plugins, log: { level: 'error' } });
    await expect(host.call('fails')).rejects.toMatchObject({
      code: -31_000,
      message: expect.stringMatching(new RegExp(`No\\. .*left out.*"n" is .*${word}`)),
      data: undefined,
    });
    expect(log.matching(/left out/)).toMatchObject([{ tool: 'fails' }]);
  });
});

it("the host's own messages keep a client's emoji whole", async () => {
  const input = z.object({ count: z.int().describe('How many to take.') });
  const host = await testHost({ plugins: [tool('take', { input })] });
  for (const text of ['', 'x'].map((start) => start + '😀'.repeat(2000))) {
    for (const message of [
      (await host.call('take', { count: text })).text,
      (await host.call('take', { count: 1, [text]: 1 })).text,
      await host.call(text).catch((error) => error.message),
      await host.client.readResource({ uri: `x://${text}` }).catch((error) => error.message),
    ]) {
      expect(message).toMatch(/😀…/u);
      expect(message).not.toMatch(/[\p{Surrogate}\uFFFD]|\\ud/u);
    }
  }
});

describe.each([
  ['NaN', Number.NaN],
  ['Infinity', Number.POSITIVE_INFINITY],
  ['Set', new Set([1])],
  ['Map', new Map([['a', 1]])],
  ['Promise', Promise.resolve(1)],
  ['invalid Date', new Date(Number.NaN)],
  ['BigInt', 1n],
  ['Uint8Array', new Uint8Array([1, 2])],
  ['Float32Array', new Float32Array()],
  ['function', [1, () => 1]],
  ['symbol', [Symbol('a')]],
])('a result that holds %s', (word, value) => {
  it('fails the call, however it is returned', async () => {
    const run = () => ({ rows: [{ total: value }] });
    const tools = [
      tool('plain', { run }),
      tool('zod_output', { run, output: z.object({ rows: z.array(z.any()) }) }),
      tool('plain_output', { run, output: { type: 'object' } }),
      tool('structured', { run: () => reply({ text: 'Fine.', structured: run() }) }),
      tool('meta', { run: () => reply({ text: 'Fine.', _meta: run() }) }),
      tool('raw', { run: () => reply.raw({ content: [], structuredContent: run() }) }),
    ];
    const host = await testHost({
      plugins: [...tools, defineResource({ name: 'rows', uri: 'x://rows', run })],
    });
    for (const { data } of tools) {
      const text = expect.stringMatching(new RegExp(`^${data.name} ran.*${word}`, 'i'));
      expect(await host.call(data.name)).toMatchObject({ isError: true, text });
    }
    await expect(host.client.readResource({ uri: 'x://rows' })).rejects.toThrow(word);
  });
});

it('null, {} and a Date are sent', async () => {
  const host = await testHost({ plugins: [tool('fine', { run: () => [null, {}, new Date(0)] })] });
  expect((await host.call('fine')).text).toBe('[null,{},"1970-01-01T00:00:00.000Z"]');
});

it('a missing item is sent as null, and a Buffer and an object with numbered keys as JSON has them', async () => {
  const run = () => [undefined, new Array(1), Buffer.from([1]), { 0: 1, method() {} }];
  const host = await testHost({ plugins: [tool('fine', { run })] });
  expect((await host.call('fine')).text).toBe('[null,[null],{"type":"Buffer","data":[1]},{"0":1}]');
});

it("a prompt's message keeps its other fields only in reply.raw", async () => {
  const message = { role: 'user', content: { type: 'text', text: 'Hello.' } } as const;
  const messages = [{ ...message, _meta: { turn: 1 } }];
  const plugins = [
    definePrompt({ name: 'raw', description: 'Greets.', run: () => reply.raw({ messages }) }),
    definePrompt({ name: 'plain', description: 'Greets.', run: () => messages }),
  ];
  const { client } = await testHost({ plugins });
  // The client's own schema would drop them.
  const get = (name: string) =>
    client.request({ method: 'prompts/get', params: { name } }, z.looseObject({}));
  expect((await get('raw')).messages).toEqual(messages);
  expect((await get('plain')).messages).toEqual([message]);
});

it('a plain { content, isError } is sent as data, with one warning that names reply.raw', async () => {
  const log = capturedLog();
  const result = { content: [{ type: 'text', text: 'No.' }], isError: true };
  const plugins = [
    tool('plain', { run: () => result }),
    tool('page', { run: () => ({ content: ['a line'] }) }),
  ];
  const host = await testHost({ plugins, log: { level: 'warn' } });
  for (const name of ['plain', 'page']) await host.call(name);
  expect(JSON.parse((await host.call('plain')).text)).toEqual(result);
  expect(log.matching(/reply\.raw/)).toMatchObject([{ tool: 'plain' }]);
});
