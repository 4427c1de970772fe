import { expect, test } from 'vitest';
import { testHost, tool } from '../../support/test-host.js';
import { keptOf, LOG, pagesOf, ROWS, textsOf } from './support.js';

async function keep(value: unknown) {
  const host = await testHost({ results: true, plugins: [tool('get_log', { run: () => value })] });
  const { id } = keptOf(await host.call('get_log'));
  return {
    read: (args: object) => host.call('read_result', { id, ...args }),
    pages: (args: object) => pagesOf(host, { id, ...args }),
  };
}

test('grep gives numbered lines, and takes its text literally', async () => {
  const { read } = await keep(`${LOG}\r\n(a+)+$ failed\r\nlast`);
  expect(textsOf(await read({ grep: 'line 8765 ' }))).toEqual(['8765: line 8765 of the log, all quiet']);
  expect((await read({ grep: '(a+)+$' })).text).toBe('9001: (a+)+$ failed');
  expect((await read({ grep: 'last' })).text).toBe('9002: last');
  expect((await read({ grep: 'l.ne' })).text).toMatch(/^No line contains/);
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
  expect(textsOf(await read({ select: ['totl'] }))[1]).toMatch(
    /select found no totl\. Its fields: total, rows/,
  );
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
