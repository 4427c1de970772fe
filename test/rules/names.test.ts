import { describe, expect, test } from 'vitest';
import { byText, findingsOf, GOOD, named, saying, taking, testRule, tool } from './subjects.js';

describe('tool-name', () => {
  const resource = (name: string, uri: string) => ({ kind: 'resource', name, uri }) as const;
  testRule('tool-name', {
    valid: {
      ...byText(named, ['a', 'A-b_9', 'a'.repeat(64)]),
      'one name in three kinds': [named('a'), { kind: 'prompt', name: 'a' }, resource('a', 'p://a')],
      'any name for a prompt': { kind: 'prompt', name: 'Débug a run' },
    },
    invalid: {
      ...byText(named, ['', 'a b', 'a/b', 'é', 'a\n', 'a'.repeat(65)]),
      'two prompts': [
        [
          { kind: 'prompt', name: 'a' },
          { kind: 'prompt', name: 'a' },
        ],
      ],
      'two resources at one URI': [[resource('a', 'p://x'), resource('b', 'p://x')], 'b'],
    },
  });

  test('blames the later plugin and names both', () => {
    expect(findingsOf('tool-name', [tool({ plugin: 'first' }), tool({ plugin: 'second' })])).toMatchObject([
      { plugin: 'second', message: expect.stringMatching(/"second".*"first"/) },
    ]);
  });
});

describe('annotations', () => {
  testRule('annotations', {
    valid: {
      'no claim': named('delete_item'),
      'true claims': tool({
        name: 'delete_item',
        annotations: { readOnlyHint: false, destructiveHint: true },
      }),
      'a noun': tool({ name: 'get_archive', annotations: { readOnlyHint: true } }),
    },
    invalid: {
      'read-only': tool({ name: 'archiveItem', annotations: { readOnlyHint: true } }),
      'not destructive': tool({ name: 'shop_cancel_order', annotations: { destructiveHint: false } }),
    },
  });
});

describe('sibling-reference', () => {
  const pair = (saidByB: string) => [named('get_a', 'See get_b.', ['get_b']), named('get_b', saidByB)];
  testRule('sibling-reference', {
    valid: {
      'a one-sided declaration': pair('See `get_a`.'),
      'a name in unspaced text': pair('詳細はget_aを使う'),
      'a dotted name': [named('get.a', 'See get_b.', ['get_b']), named('get_b', 'See get.a.')],
      'a tool in its own list': named('get_a', GOOD, ['get_a']),
      'half of a built-in pair': named('flowforge_retry_run'),
    },
    invalid: {
      'the silent side': [pair('Nothing.'), 'get_b'],
      'longer names': [pair('See get_all, get_a_list, get_a-list and forget_a.'), 'get_b'],
      'another letter case': [pair('See GET_A.'), 'get_b'],
      'two declarations, once each': [[named('a', '', ['b']), named('b', '', ['a'])], 'a', 'b'],
      'a missing sibling': named('get_a', 'See get_b.', ['get_b']),
      'a built-in pair': [
        [
          named('flowforge_get_run_steps', 'See flowforge_get_run_tool_calls.'),
          named('flowforge_get_run_tool_calls'),
        ],
      ],
    },
  });

  test.each([
    ['a', 'b', ['b']],
    ['gone', 'a', ['a']],
    ['gone', 'lost', ['gone', 'lost']],
  ])("the config's pair %s and %s is reported on %j", (a, b, on) => {
    const findings = findingsOf('sibling-reference', [named('a', 'See b.'), named('b', '')], {
      siblings: [[a, b]],
    });
    expect(findings.map((finding) => finding.tool)).toEqual(on);
  });
});

describe('similar-tools', () => {
  const ALIKE = GOOD.replace('record', 'entry');
  const CJK = '指定した記録を作業領域から取得して返します。欲しいものが分かっている時に使います。';
  testRule('similar-tools', {
    valid: {
      'different tools': [
        named('a'),
        named('b', 'Returns every record of the workspace. Use it when you want to browse.'),
      ],
      siblings: [named('a', GOOD, ['b']), named('b', ALIKE)],
      'a family tied together': [named('a'), named('b', GOOD, ['a']), named('c', GOOD, ['a'])],
      'built-in siblings': [named('flowforge_retry_run'), named('flowforge_replay_run')],
      'no descriptions': [named('a', ''), named('b', '')],
      'one name twice': [named('a'), named('a')],
    },
    invalid: {
      'one word changed': [[named('a'), named('b', ALIKE)]],
      'unspaced text': [[named('a', CJK), named('b', CJK.replace('記録', '記事'))]],
      'a family, once a tool': [[named('a'), named('b'), named('c')], 'b', 'c'],
    },
  });

  test('finds two lookalikes far apart, among tools that share their common words', () => {
    const others = Array.from({ length: 500 }, (_, i) =>
      named(`t${i}`, `Returns the a${i} b${i} c${i}. Use it when you want.`),
    );
    expect(findingsOf('similar-tools', [named('a'), ...others, named('b', ALIKE)])).toMatchObject([
      { tool: 'b', message: expect.stringContaining('"a"') },
    ]);
  });
});

describe('unknown-tool-mention', () => {
  testRule('unknown-tool-mention', {
    valid: {
      ...byText(saying, [
        'Use shop_get_item.',
        'Use other_get_item.',
        'Use the shop_list_* tools.',
        'Needs a shop_id and SHOP_API_KEY.',
        'Reads shop_data.json and https://x.example/shop_get_all.',
      ]),
      'a parameter or enum value': {
        ...taking({ shop_floor: { enum: ['shop_front'] } }),
        description: 'Set shop_floor to shop_front.',
      },
      'a hyphenated word': named('gzip-file', 'Use gzip-compressed data.'),
      'a verb as the prefix': named('read_file', 'Fails in read_only mode.'),
    },
    invalid: {
      ...byText(saying, [
        'Use shop_get_items.',
        'After `shop_checkout`, or shop_checkout.',
        'See shop_get_user_id.',
      ]),
      'a hyphenated tool': named('shop-get-item', 'Unlike shop-list-items.'),
      'a tool without a namespace': named('read_file', 'Use read_text_file instead.'),
      "a parameter's description": [taking({ a: { description: 'From shop_list_items.' } }), 'a'],
    },
  });
});
