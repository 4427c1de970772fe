import fc from 'fast-check';
import {
  definePlugin,
  ExactNumber,
  parseJson,
  RpcError,
  reply,
  stringifyJson,
  ToolError,
  z,
} from 'flowforge-mcp';
import type { TestHostOptions } from 'flowforge-mcp/testing';
import { describe, expect, test } from 'vitest';
import { shrink } from '../../../plugins/results/shrink.js';
import { connectFirst, connectSecond, startHttp } from '../../support/clients.js';
import { composite, guard } from '../../support/hooks.js';
import { capturedLog, namesOf, testHost, tool } from '../../support/test-host.js';
import { keptOf, LOG, pagesOf, ROWS, textsOf } from './support.js';

async function cut(run: () => unknown, options: TestHostOptions = {}) {
  const { plugins = [], ...others } = options;
  const host = await testHost({ results: true, ...others, plugins: [tool('get_log', { run }), ...plugins] });
  const result = await host.call('get_log');
  const id = keptOf(result)?.id;
  return { host, result, id, whole: async () => (await pagesOf(host, { id })).join('') };
}

describe('the config', () => {
  test.each([
    [{}, false],
    [{ results: true }, true],
    [{ search: true }, true],
    [{ code: true }, true],
    [{ code: true, search: false }, true],
    [{ search: true, results: false }, false],
  ])('%j lists read_result: %s', async (config, isListed) => {
    const names = await namesOf(await testHost({ plugins: [tool('get_log')], ...config }));
    expect(names.includes('read_result')).toBe(isListed);
  });

  test("another plugin's read_result does not take this one off the list, and gets a warning", async () => {
    const log = capturedLog();
    const host = await testHost({ search: true, plugins: [tool('read_result')], log: { level: 'warn' } });
    expect(await namesOf(host)).toContain('read_result');
    expect(log.matching(/read_result is not listed/)).toHaveLength(1);
  });

  test('a wrong option stops startup', async () => {
    await expect(testHost({ results: { maxChar: 5000 } })).rejects.toThrow(/maxChar/);
  });
});

describe('text', () => {
  test('passes whole up to maxChars, and is cut from the next character', async () => {
    const results = { maxChars: 3000 };
    const fits = await cut(() => 'a'.repeat(3000), { results });
    expect([fits.result.text.length, fits.result._meta]).toEqual([3000, undefined]);
    expect(keptOf((await cut(() => 'a'.repeat(3001), { results })).result).chars).toBe(3001);
  });

  test('gives its start, its size and the way on, and loses nothing', async () => {
    const { result, id, host } = await cut(() => LOG);
    expect(textsOf(result)).toEqual([
      LOG.slice(0, 4000),
      `[Cut: the result has ${LOG.length} characters, and this shows the first 4000. For more, call read_result with id "${id}" and offset (4000 to go on) or grep.]`,
    ]);
    expect(keptOf(result)).toEqual({ id, chars: LOG.length });
    const pages = await pagesOf(host, { id });
    expect(pages.join('')).toBe(LOG);
    expect(Math.max(...pages.map((page) => page.length))).toBe(23_800);
  });

  test('is never cut within a character, nor at the end of a stored chunk', async () => {
    const text = `a${'😀'.repeat(140_000)}`;
    const { result, host, id } = await cut(() => text);
    const pages = await pagesOf(host, { id });
    expect([result.text, ...pages].filter((page) => /\p{Surrogate}/u.test(page))).toEqual([]);
    expect(pages.join('')).toBe(text);
  });

  test('many short blocks are kept together', async () => {
    const lines = LOG.split('\n');
    const { result, whole } = await cut(() =>
      reply({ content: lines.map((text) => ({ type: 'text', text })) }),
    );
    expect(result.content).toHaveLength(2);
    expect(await whole()).toBe(LOG);
  });

  test('thousands of tiny blocks are cut, though their text would fit', async () => {
    const { result } = await cut(() => reply({ content: Array(20_000).fill({ type: 'text', text: 'a' }) }));
    expect(result.content).toHaveLength(2);
  });

  test('a short block stays beside several long ones', async () => {
    const content = [LOG, LOG, 'Warning: not applied.'].map((text) => ({ type: 'text' as const, text }));
    const { result, whole } = await cut(() => reply({ content }));
    expect([textsOf(result)[1], await whole()]).toEqual(['Warning: not applied.', `${LOG}\n${LOG}`]);
  });

  test('short blocks and media stay beside the preview', async () => {
    const others = [
      { type: 'text', text: 'Next page: 2' },
      { type: 'image', data: 'AAAA'.repeat(50_000), mimeType: 'image/png' },
    ] as const;
    const { result, whole } = await cut(() => reply({ text: LOG, content: others, _meta: { mine: 1 } }));
    expect(result.content.slice(1, 3)).toEqual(others);
    expect(result._meta?.mine).toBe(1);
    expect(await whole()).toBe(LOG);
    expect(keptOf((await cut(() => reply({ content: others }))).result)).toBeUndefined();
  });

  test.each([
    ['text', LOG, ''],
    ['blob', Buffer.from(LOG).toString('base64'), ', in Base64'],
  ])('an embedded resource with %s is named and kept', async (key, value, how) => {
    const resource = { uri: 'file:///a.log', mimeType: 'text/plain', [key]: value } as never;
    const { result, whole } = await cut(() => reply({ content: [{ type: 'resource', resource }] }));
    expect(textsOf(result).slice(0, 2)).toEqual([
      `The resource file:///a.log, text/plain${how}:`,
      value.slice(0, 4000),
    ]);
    expect(await whole()).toBe(value);
  });
});

describe('JSON', () => {
  test('stays valid, with whole items', async () => {
    const { result, whole } = await cut(() => ROWS);
    const shown = JSON.parse(result.text);
    expect(shown).toEqual(ROWS.slice(0, 77));
    expect(textsOf(result)[1]).toContain('of JSON, and this shows 77 of 2000 items.');
    expect(JSON.parse(await whole())).toEqual(ROWS);
  });

  test('keeps the fields that follow a large one, and long numbers', async () => {
    const id = new ExactNumber('9007199254740993');
    const { result, whole } = await cut(() => ({ content: LOG, rows: ROWS, id }));
    expect(result.text).toMatch(/"id":9007199254740993}$/);
    expect(textsOf(result)[1]).toMatch(/ of 2000 items of rows, \d+ of 286892 characters of content/);
    expect(await whole()).toMatch(/"id":9007199254740993}$/);
  });

  test('any value is shrunk to valid JSON within the limit, and every cut is told', () => {
    const property = fc.property(
      fc.jsonValue({ depthSize: 'large' }),
      fc.integer({ min: 10, max: 400 }),
      (item, max) => {
        const json = JSON.stringify([item, { item }]);
        const { value, cuts } = shrink(parseJson(json), max);
        expect(stringifyJson(value).length).toBeLessThanOrEqual(max);
        expect(cuts === '').toBe(stringifyJson(value) === json);
      },
    );
    fc.assert(property, { seed: 22, numRuns: 500 });
  });

  test('that nests very deeply is still kept', async () => {
    const text = `${'['.repeat(20_000)}${']'.repeat(20_000)}`;
    const { result, whole } = await cut(() => text);
    expect(() => JSON.parse(result.text)).not.toThrow();
    expect(await whole()).toBe(text);
  });

  test('a structured copy counts once', async () => {
    const structured = { rows: ROWS.slice(0, 200) };
    const { result } = await cut(() => reply({ structured, text: JSON.stringify(structured, null, 2) }));
    expect([keptOf(result), result.structuredContent]).toEqual([undefined, structured]);
  });

  test('structured content beside a summary, or beside another large text, is cut and kept too', async () => {
    const summed = await cut(() => reply({ text: 'Found them.', structured: { rows: ROWS } }));
    expect(summed.result.text).toBe('Found them.');
    expect(JSON.parse(await summed.whole())).toEqual({ rows: ROWS });

    const { result, host, id, whole } = await cut(() => reply({ text: LOG, structured: { rows: ROWS } }));
    expect(JSON.stringify([result.content, result.structuredContent]).length).toBeLessThan(9000);
    expect(await whole()).toBe(LOG);
    expect(JSON.parse((await pagesOf(host, { id, select: ['rows'] })).join(''))).toEqual({ rows: ROWS });
  });
});

describe.each([
  ['2025', connectFirst],
  ['2026', connectSecond],
])('a client of %s', (_, connect) => {
  const row = z.strictObject({ id: z.int(), title: z.string(), user: z.object({ login: z.string() }) });
  const rows = z.array(row).min(ROWS.length);
  const app = { html: '<p>Rows</p>' };
  const plugins = [
    tool('get_rows', { output: z.strictObject({ rows }), run: () => ({ rows: ROWS }) }),
    tool('get_bare', { output: rows, run: () => ROWS }),
    tool('show_rows', { app, run: () => reply({ structured: { rows: ROWS } }) }),
  ];
  const call = async (name: string, capabilities = {}) => {
    const { url } = await startHttp({
      results: true,
      rules: { 'similar-tools': 'off' },
      plugins: [definePlugin({ name: 'rows', tools: plugins })],
    });
    const client = await connect(url, capabilities);
    await client.listTools();
    return Object(await client.callTool({ name, arguments: {} }));
  };

  test('accepts a cut result of a tool with an output schema, whose two copies agree and have the id', async () => {
    const result = await call('get_rows');
    expect(result.isError).toBeFalsy();
    expect(result.structuredContent).toEqual(JSON.parse(result.content[0].text));
    expect(result.structuredContent).toEqual({
      rows: ROWS.slice(0, 77),
      'flowforge-mcp/result': expect.stringContaining(keptOf(result).id),
    });
  });

  test('accepts one whose schema is a list', async () => {
    expect(JSON.parse((await call('get_bare')).content[0].text)).toEqual(ROWS.slice(0, 77));
  });

  test("gets an App's structured content whole, if it shows Apps", async () => {
    const shown = await call('show_rows', { extensions: { 'io.modelcontextprotocol/ui': {} } });
    expect([shown.structuredContent, shown.content[0].text.length < 5000]).toEqual([{ rows: ROWS }, true]);
    expect((await call('show_rows')).structuredContent.rows).toHaveLength(77);
  });
});

describe('an error', () => {
  test.each([
    ['thrown', () => Promise.reject(new ToolError(LOG))],
    ['returned', () => reply({ text: LOG, isError: true })],
  ])('that is %s stays one', async (_, run) => {
    const { result, whole } = await cut(run);
    expect([result.isError, result.text.length]).toEqual([true, 4000]);
    expect(await whole()).toBe(LOG);
  });

  test('of JSON-RPC has the id in its message', async () => {
    const run = () => Promise.reject(new RpcError(-31940, LOG));
    const host = await testHost({ results: true, plugins: [tool('get_log', { run })] });
    const { code, message } = await host.call('get_log').catch((error) => error);
    expect([code, message.length < 5000]).toEqual([-31940, true]);
    expect((await pagesOf(host, { id: /id "(\w+)"/.exec(message)?.[1] })).join('')).toBe(LOG);
  });
});

describe('in the pipeline', () => {
  test("other plugins' hooks come first, so what they hide is never stored", async () => {
    const hide = guard('afterCall', ({ name }, result) =>
      name === 'get_log' ? JSON.parse(JSON.stringify(result).replaceAll('quiet', 'hidden')) : undefined,
    );
    const { whole } = await cut(() => LOG, { plugins: [hide] });
    expect(await whole()).toBe(LOG.replaceAll('quiet', 'hidden'));
  });

  test('a nested call gets its result whole, and a kept one too', async () => {
    let id = '';
    const measure = composite('measure_log', async (ctx, catalog) => {
      const results = [
        await catalog.call('get_log', {}, ctx),
        await catalog.call('read_result', { id }, ctx),
      ];
      return results.map((result) => textsOf(result).join() === LOG);
    });
    const made = await cut(() => LOG, { plugins: [measure], limits: { resultBytes: 50_000 } });
    id = made.id;
    expect((await made.host.call('measure_log')).text).toBe('[true,true]');
  });

  test.each([LOG, LOG.slice(0, 20_000)])('a result over limits.resultBytes is kept', async (text) => {
    const { whole } = await cut(() => text, { limits: { resultBytes: 12_000 } });
    expect(await whole()).toBe(text);
  });

  test('what no hook has shortened still fails at limits.resultBytes', async () => {
    const content = [{ type: 'image', data: 'AAAA'.repeat(5000), mimeType: 'image/png' }] as const;
    const { result } = await cut(() => reply({ content }), { limits: { resultBytes: 12_000 } });
    expect([result.isError, result.text]).toEqual([true, expect.stringContaining('over limits.resultBytes')]);
  });

  test('find_tools gives fewer whole listings, and never a part of one', async () => {
    const fields = Array.from({ length: 60 }, (_, index) => [
      `field${index}`,
      z.string().describe('A long text. '.repeat(9)),
    ]);
    const input = z.object(Object.fromEntries(fields));
    const plugins = ['get_one', 'get_two', 'get_three', 'get_four'].map((name) => tool(name, { input }));
    const find = async (results: TestHostOptions['results']) => {
      const host = await testHost({ search: true, results, plugins, preset: 'essential' });
      return host.call('find_tools', { query: 'get', detail: 'full' });
    };
    const [all, some] = [Object((await find(false)).structuredContent), await find(true)];
    expect([all.tools.length, Object(some.structuredContent).tools]).toEqual([4, all.tools.slice(0, 2)]);
    expect(Object(some.structuredContent)['flowforge-mcp/result']).toContain('2 of 4 items of tools');
    // One that is too large by itself is better shown in part than not at all.
    const [start] = Object((await find({ maxChars: 4000 })).structuredContent).tools;
    expect(start.name).toBe(all.tools[0].name);
  });

  test('a result that is too large to cut names that limit', async () => {
    const { result } = await cut(() => 'a'.repeat(33 * 1024 * 1024));
    expect([result.isError, result.text]).toEqual([
      true,
      expect.stringContaining('the 33554432 that can be'),
    ]);
  });

  test('a result can ask for a lower limit, and not for a higher one', async () => {
    const asking = (limit: number, text: string) =>
      cut(() => reply({ text, _meta: { 'flowforge-mcp/max-chars': limit } }));
    const { result, id } = await asking(1000, LOG.slice(0, 2000));
    expect([result.text.length, result._meta]).toEqual([
      800,
      { 'flowforge-mcp/result': { id, chars: 2000 } },
    ]);
    expect((await asking(1e9, LOG)).result.text).toHaveLength(4000);
    expect((await asking(1000, 'Short.')).result._meta).toBeUndefined();
  });
});
