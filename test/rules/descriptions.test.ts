import { describe } from 'vitest';
import { byText, named, saying, testRule, tool } from './subjects.js';

describe('description-length', () => {
  testRule('description-length', {
    valid: { '80 emoji': saying('😀'.repeat(80)), '80 ideographs': saying('字'.repeat(80)) },
    invalid: {
      '79 emoji': saying('😀'.repeat(79)),
      padding: saying(`${' \n'.repeat(80)}Short.`),
      none: tool({ description: undefined }),
    },
  });
});

describe('description-sentences', () => {
  testRule('description-sentences', {
    valid: byText(saying, [
      'Is it there? This tells you',
      'Careful! it is slow.',
      'Gets a run. shop_get_steps has the steps.',
      'gets a run. use it to poll.',
      'Gets runs, steps, etc. Use it to poll.',
      'Gets runs, steps, etc. shop_get_steps has more.',
      'Ships within the U.S. Use it for parcels.',
      'Answers yes or no. Polling is fine.',
      'Returns at most 100. 20 is the default.',
      'Reads notes.md. Use it first.',
      'See https://shop.example/a?b=1. Then call it.',
      'Gets a run (with steps.) Use it to poll.',
      'Sets the state to "done." Use it last.',
      'Gets a run.\r\nUse it to poll.',
      'Gets a run\n\nUse it to poll',
      '記録を取得します。詳細が必要な時に使います',
      '记录存在吗？用它来查询。',
      'रिकॉर्ड लाता है। इसे पढ़ने के लिए उपयोग करें।',
      'هل السجل موجود؟ استخدمه للقراءة',
      'يجلب السجل. استخدمه للقراءة.',
      'Получает запись. Используйте для чтения.',
    ]),
    invalid: byText(saying, [
      '',
      'Gets one record, i.e. The newest.',
      'Gets a basket (E.g. Alice or Bob).',
      'Compares Draft vs. Final text.',
      'Gets runs, steps, etc. from the log.',
      'Takes approx. 5 seconds, max. 10.',
      'Asks Dr. Smith for form No. 5 today.',
      'Asks the U.S. Postal Service for a rate.',
      'Asks Acme Inc. Europe and J. Smith.',
      'Reads package.json and .env with v1.5 of the API.',
      'Matches ? and "why?" as text.',
      'Counts a, b, ... and z.',
      'Gets a run...',
      'Gets a run. !!! 123',
      '1. Gets a run',
      'Gets a run\nfrom the log.',
      '記録を取得します。',
      'バージョン１．５の記録を取得します。',
    ]),
  });
});

describe('destructive-phrasing', () => {
  const deleting = (text: string) => named('shop_delete_item', text);
  testRule('destructive-phrasing', {
    valid: {
      ...byText(deleting, [
        'A Soft-Delete.',
        'It can\r\n  be restored.',
        'Runs are preserved.',
        '削除はirreversibleです',
      ]),
      'a noun': named('shop_get_cancel_policy'),
      'a prefix': named('archive_search_documents'),
      'part of a word': named('shop_undelete_item'),
    },
    invalid: {
      ...byText(deleting, ['Runs are unpreserved.', 'It can be undone.', 'Sets is_irreversible.']),
      ...byText(named, ['google_drive_delete_file', 'cancelOrder', 'shop-reject-return', 'ARCHIVE_ALL']),
    },
  });
});

describe('list-ordering', () => {
  const listing = (text: string) => named('listUsers', text);
  testRule('list-ordering', {
    valid: {
      ...byText(listing, ['In no set ORDER.', 'Most\nrecent first.', 'Orders (sorted).']),
      'a noun': named('shop_get_list'),
      'a prefix': named('mailing_list_add_member'),
    },
    invalid: byText(listing, ['Unsorted orders.', 'Has an order_id.', 'Most recently seen.', 'Orderé.']),
  });
});

describe('hidden-text', () => {
  const Z = 'a\u200bb';
  testRule('hidden-text', {
    valid: byText(saying, [
      'a\tb\nc\r\nd\u00a0é',
      '👩\u200d💻 👩🏽\u200d🚀 🏳\ufe0f\u200d🌈 ⚠\ufe0f 1\ufe0f\u20e3',
      '🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}',
      'می\u200cخواهم',
      'क्\u200dष',
      'שלום\u200f',
      '葛\u{e0100}',
    ]),
    invalid: {
      ...byText(saying, [
        'a\u202eb',
        'a\u2066b',
        'a\u{e0041}',
        '🏴\u{e0068}\u{e0069}\u{e007f}',
        'a\x1b[8m',
        'a\x85b',
        'a\rb',
        '\ufeffa',
        'a\u00adb',
        'a\u3164b',
        'a\u200db',
        'a\u200eb',
        'a\ufe0f',
        '😀\ufe0f\ufe0f',
        '😀\u{e0100}',
        'می\u200c\u200dخواهم',
      ]),
      'a name': tool({ name: Z }),
      'a title': tool({ title: Z }),
      "the annotations' title": tool({ annotations: { title: Z } }),
      'an output schema': tool({ outputSchema: { properties: { a: { description: Z } } } }),
      'a URI': { kind: 'resource', name: 'r', uri: Z },
      'a prompt': { kind: 'prompt', name: 'p', description: Z },
      instructions: { kind: 'instructions', name: 'shop', description: Z },
      'keys, enum values and defaults': [
        tool({
          inputSchema: {
            properties: { [Z]: {}, a: { enum: [Z] }, b: { properties: { c: { default: [Z] } } } },
          },
        }),
        Z,
        'a',
        'b.c',
      ],
    },
  });
});
