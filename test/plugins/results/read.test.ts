import { reply } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { testHost, tool } from '../../support/test-host.js';
import { keptOf, LOG, pagesOf, ROWS, textsOf } from './support.js';

async function keep(value: unknown) {
  const host = await testHost({ results: true, plugins: [tool('get_log', { run: () => value })] });
  const result = await host.call('get_log');
  const { id } = keptOf(result);
  return {
    result,
    read: (args: object) => host.call('read_result', { id, ...args }),
    pages: (args: object) => pagesOf(host, { id, ...args }),
  };
}

test('grep gives numbered lines, and takes its text literally', async () => {
  const { read } = await keep(`${LOG}\r\n(a+)+$ failed\r\nlast`);
  expect(textsOf(await read({ grep: 'line 8765 ' }))).toEqual(['8765: line 8765 of the log, all quiet']);
  expect((await read({ grep: '(a+)+$' })).text).toBe('9001: (a+)+$ failed');
  expect((await read({ grep: 'last' })).text).toBe('9002: last');
  expect((await read({ grep: 'l.ne' })).text).toMatch(/^\[No line contains/);
  expect(textsOf(await read({ grep: 'FAILED' }))).toEqual([
    '9001: (a+)+$ failed',
    '[These match only in other letter case.]',
  ]);
});

test('grep gives each of many lines once, in pages', async () => {
  const pages = await (await keep(LOG)).pages({ grep: 'l' });
  expect(pages.join('\n')).toBe(LOG.replace(/^line (\d+)/gm, '$1: line $1'));
  expect(Math.max(...pages.map((page) => page.length))).toBeLessThan(24_000);
});

test('grep in compact JSON gives the text around each match, and its place', async () => {
  const { read, pages } = await keep(ROWS);
  const { text } = await read({ grep: 'Row 1234' });
  const offset = JSON.stringify(ROWS).indexOf('Row 1234') - 200;
  expect(text).toBe(`1 (offset ${offset}): …${JSON.stringify(ROWS).slice(offset, offset + 408)}…`);
  const found = (await pages({ grep: '"login":"u' })).join().match(/(?<="login":"u)/g);
  expect(found?.length).toBeGreaterThanOrEqual(ROWS.length);
});

test('select keeps these paths, and names the fields if one is not there', async () => {
  const { read } = await keep({ total: 2000, rows: ROWS });
  expect(textsOf(await read({ select: ['total'] }))).toEqual(['{"total":2000}']);
  expect(textsOf(await read({ select: ['total', 'totl'] }))[1]).toMatch(
    /select found no totl\. Its fields: total, rows/,
  );
  expect(await read({ select: ['rows.0.id'] })).toMatchObject({
    isError: true,
    text: expect.stringContaining('no list indexes'),
  });
  expect((await read({ select: ['rows.user.login'], grep: 'u1999' })).text).toMatch(
    /\{"user":\{"login":"u1999"\}\}\]\}$/,
  );
});

test('a large selection is valid JSON, says that it is cut, and can be paged', async () => {
  const { read, pages } = await keep(ROWS);
  const titles = ROWS.map(({ title }) => ({ title }));
  const [start = '', note] = textsOf(await read({ select: ['title'] }));
  expect(JSON.parse(start)).toEqual(titles.slice(0, 194));
  expect(note).toContain('194 of 2000 items');
  expect(JSON.parse((await pages({ select: ['title'] })).join(''))).toEqual(titles);
});

test.each([
  [{ select: ['id'] }, /select needs a result that is JSON/],
  [{ offset: LOG.length }, /past the end/],
  [{ offset: -1 }, /offset/],
  [{ id: 'r000000000000000000000000' }, /No result is kept/],
  [{ id: '\ud800' }, /No result is kept/],
])('%j is an error that says why', async (args, message) => {
  const { isError, text } = await (await keep(LOG)).read(args);
  expect([isError, text]).toEqual([true, expect.stringMatching(message)]);
});

test('grep finds text that JSON has escaped', async () => {
  const { read } = await keep(`${JSON.stringify(ROWS)}\n{"a":"say \\"hi\\""}\n{"b":"caf\\u00e9"}`);
  expect((await read({ grep: 'say "hi"' })).text).toMatch(/^2: /);
  const others = await keep(`${LOG}\n"R\\u0026D"\n"http:\\/\\/x"`);
  expect((await others.read({ grep: 'R&D' })).text).toMatch(/^9001: /);
  expect((await others.read({ grep: 'http://x' })).text).toMatch(/^9002: /);
  expect((await read({ grep: 'café' })).text).toMatch(/^3: /);
});

test('a text and other structured content are both told of, searched and paged', async () => {
  const { read, result } = await keep(reply({ text: LOG, structured: { rows: ROWS } }));
  const json = JSON.stringify({ rows: ROWS });
  expect(keptOf(result).chars).toBe(LOG.length + json.length);
  expect(textsOf(result)[1]).toContain(`it also has ${json.length} characters of JSON`);
  expect((await read({ grep: '1500' })).text).toMatch(/^1500: line 1500 .*"Row 1500"/s);
  expect((await read({ grep: 'Row 1500' })).text).toContain('"login":"u1500"');
  expect(textsOf(await read({ offset: LOG.length - 5 }))).toEqual([
    'quiet',
    expect.stringContaining(`start at offset ${LOG.length}`),
  ]);
  expect((await read({ offset: LOG.length })).text).toBe(json.slice(0, 23_800));
});

test('select reads the JSON that was previewed, though structured content wraps it', async () => {
  const text = JSON.stringify({ total: 2000, rows: ROWS });
  const { read, result } = await keep(reply({ text, structured: { content: text } }));
  expect(keptOf(result).chars).toBe(text.length);
  expect((await read({ select: ['total'] })).text).toBe('{"total":2000}');
});

test.each([
  ['one block for each item', ROWS.map((row) => JSON.stringify(row))],
  ['JSON, then a long log', [JSON.stringify(ROWS), LOG]],
])('%s stays JSON that can be selected', async (_, texts) => {
  const { result, pages } = await keep(reply({ content: texts.map((text) => ({ type: 'text', text })) }));
  expect(JSON.parse(result.text)).toEqual(ROWS.slice(0, 77));
  expect(JSON.parse((await pages({ select: ['id'] })).join(''))).toEqual(ROWS.map(({ id }) => ({ id })));
});

test("one caller's large reads take turns with another's", async () => {
  const plugins = [tool('get_log', { run: () => LOG.repeat(4) })];
  const one = await testHost({ results: true, plugins, caller: { sub: 'one', scopes: [] } });
  const two = await one.as({ sub: 'two', scopes: [] });
  const [own, other] = [keptOf(await one.call('get_log')).id, keptOf(await two.call('get_log')).id];
  const ended: string[] = [];
  await Promise.all(
    [...Array(6).fill(own), other].map((id) =>
      (id === own ? one : two).call('read_result', { id, grep: 'line 7 ' }).then(() => ended.push(id)),
    ),
  );
  expect(ended.at(-1)).toBe(own);
});
