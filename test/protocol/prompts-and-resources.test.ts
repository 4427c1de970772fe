import { describe, expect, it } from 'vitest';
import { ERAS, type Message, session, startHttp } from '../support/clients.js';
import { tool } from '../support/test-host.js';
import fixture from './fixture.js';

const INVALID_PARAMS = -32_602;
const LISTS = {
  'tools/list': 'tools',
  'prompts/list': 'prompts',
  'resources/list': 'resources',
  'resources/templates/list': 'resourceTemplates',
};

describe.each(ERAS)('for a $era client', ({ open }) => {
  const connect = async () => {
    const { ask } = await open((await startHttp({ plugins: [fixture] })).url);
    const read = (uri: string) => ask('resources/read', { uri });
    return { ask, read, contents: async (uri: string) => (await read(uri)).result.contents[0] };
  };

  it("a prompt's arguments are converted by their types, and checked", async () => {
    const { ask } = await connect();
    const get = (limit: string) => ask('prompts/get', { name: 'count', arguments: { limit } });
    expect((await get('5')).result.messages).toEqual([
      { role: 'user', content: { type: 'text', text: 'Count 6 cats.' } },
    ]);
    expect((await get('5x')).error).toMatchObject({
      code: INVALID_PARAMS,
      message: expect.stringContaining('limit: got "5x"'),
    });
    expect((await get('-1')).error.message).toContain('Count upwards.');
    expect((await ask('prompts/get', { name: 'nothing' })).error.code).toBe(INVALID_PARAMS);
  });

  it('a resource is text, a blob or JSON, and a fixed URI beats a template', async () => {
    const { contents } = await connect();
    expect(await contents('files://readme')).toEqual({
      uri: 'files://readme',
      mimeType: 'text/markdown',
      text: '# Hello',
    });
    expect(await contents('files://bytes')).toMatchObject({ blob: 'AQID' });
    expect(await contents('p://items')).toMatchObject({ mimeType: 'application/json', text: '{"page":1}' });
  });

  it('query variables match in any number and order', async () => {
    const { contents } = await connect();
    expect((await contents('p://items?limit=5')).text).toBe('{"page":1,"limit":5}');
    expect((await contents('p://items?limit=5&page=2')).text).toBe('{"page":2,"limit":5}');
  });

  it('a variable is decoded once, and a bad escape is invalid params', async () => {
    const { read, contents } = await connect();
    expect((await contents('files://a%2Fb%2520%C3%A9')).text).toBe('a/b%20é');
    const { error } = await read('files://100%');
    expect(error.code).toBe(INVALID_PARAMS);
    expect(error.message).toContain('%25');
  });

  it('a missing resource gives its URI, and a broken one nothing of the cause', async () => {
    const { read } = await connect();
    for (const uri of ['files://gone', 'other://thing']) {
      expect((await read(uri)).error).toMatchObject({ code: INVALID_PARAMS, data: { uri } });
    }
    const { error } = await read('files://broken');
    expect(error.message).toContain('reference');
    expect(JSON.stringify(error)).not.toContain('hunter2');
  });

  it('completions stop at 100, and come from a function or an enum', async () => {
    const { ask } = await connect();
    const complete = async (ref: Message, name: string, value: string) => {
      const context = { arguments: { unit: 'dogs' } };
      return (await ask('completion/complete', { ref, argument: { name, value }, context })).result
        .completion;
    };
    const prompt = { type: 'ref/prompt', name: 'count' };
    const many = await complete(prompt, 'limit', '7');
    expect(many).toMatchObject({ total: 150, hasMore: true, values: { length: 100, 0: 'dogs:70' } });
    expect(await complete(prompt, 'unit', 'c')).toMatchObject({ values: ['cats', 'cows'], hasMore: false });
    expect((await complete({ type: 'ref/resource', uri: 'files://{name}' }, 'name', 'a')).values).toEqual([
      'a.txt',
    ]);
  });

  it('an unknown cursor is invalid params', async () => {
    const { ask } = await connect();
    for (const method of Object.keys(LISTS)) {
      expect((await ask(method, { cursor: 'page-2' })).error.code).toBe(INVALID_PARAMS);
    }
  });

  it('a host with only tools has empty lists of the rest', async () => {
    const { ask } = await open((await startHttp({ plugins: [[tool('only', { run: () => '' })]] })).url);
    for (const [method, key] of Object.entries(LISTS)) {
      expect((await ask(method)).result[key]).toHaveLength(key === 'tools' ? 1 : 0);
    }
  });
});

describe.each([false, true])('with http.stateless %s', (stateless) => {
  it.each([
    ['2024-11-05', ['text', 'text']],
    ['2025-03-26', ['audio', 'text']],
    ['2025-06-18', ['audio', 'resource_link']],
  ])('blocks that revision %s lacks become text', async (revision, types) => {
    const { url } = await startHttp({ plugins: [fixture], http: { stateless } });
    const { result } = await (await session(url, {}, revision)).ask('tools/call', { name: 'media' });
    expect(result.content.map((block: Message) => block.type)).toEqual(types);
    expect(JSON.stringify(result.content[1])).toContain('files://readme');
  });
});
