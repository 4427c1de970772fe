import { expect, test } from 'vitest';
import { csvOf } from '../../../../plugins/history/calls/csv.js';
import { line } from './support.js';

test.each([
  ['plain text', 'plain text'],
  ['a-b=c', 'a-b=c'],
  ['=1+1', "'=1+1"],
  ['+1', "'+1"],
  ['-1', "'-1"],
  ['@SUM(A1)', "'@SUM(A1)"],
  ['  =1', "'  =1"],
  ['\u3000＝1', "'\u3000＝1"],
  ['\u200b＠A', "'\u200b＠A"],
  ['\tx', `"'\tx"`],
  ['\rx', `"'\rx"`],
  ['a;=1', '"a;=1"'],
  ['a\n=1', '"a\n=1"'],
  ['say "a", b', '"say ""a"", b"'],
  ['\0\x1b[2J\u202e\ud800é😀', '\\u0000\\u001b[2J\\u202e\\ud800é😀'],
])('the text %j is the cell %j', (error, cell) => {
  const row = { ...line({ time: 0, requestId: 'r' }), id: '1', error, arguments: 'private' };
  expect(csvOf([row])).toBe(
    `1970-01-01T00:00:00.000Z,r,,ci,,,,,,tools/call,shop,shop_list,,,,,,,ok,10,,,${cell},1,,,,,\r\n`,
  );
});
