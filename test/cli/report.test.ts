import { resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { describe, expect, test } from 'vitest';
import { formatFindings } from '../../core/cli/report/index.js';
import { printable } from '../../core/cli/report/printable.js';
import type { Finding } from '../../core/rules/index.js';

const cwd = process.cwd();
const ordering: Finding = {
  rule: 'list-ordering',
  severity: 'error',
  plugin: 'shop',
  kind: 'tool',
  tool: 'shop_list_items',
  message: 'No order.',
  fix: 'State it.',
  location: { file: resolve(cwd, 'plugins/shop.ts'), line: 7 },
};
const example: Finding = {
  rule: 'param-example',
  severity: 'warn',
  kind: 'tool',
  tool: 'get_item',
  param: 'id',
  message: 'No example.',
  fix: 'Add one.',
};

describe('text', () => {
  test('groups findings by tool and sums them up', () => {
    const findings = [ordering, example, { ...example, plugin: 'shop', tool: 'shop_list_items' }];
    expect(formatFindings(findings, 'text', { checked: 5 }).split('\n')).toEqual([
      'shop_list_items (plugin shop)',
      '  error    No order.  list-ordering',
      '           fix: State it.',
      '           at:  plugins/shop.ts:7',
      '  warning  No example.  param-example',
      '           fix: Add one.',
      '',
      'get_item',
      '  warning  No example.  param-example',
      '           fix: Add one.',
      '',
      '✖ 3 problems (1 error, 2 warnings) in 5 tools',
    ]);
  });

  test('explains a repeat once, and names where else it is', () => {
    const bare = (tool: string, param: string, line: number): Finding => ({
      ...ordering,
      tool,
      param,
      message: `Parameter "${param}" is bare.`,
      location: { file: resolve(cwd, 'shop.ts'), line },
    });
    const findings = [bare('a', 'x', 1), bare('a', 'y', 2), bare('b', 'x', 5), bare('b', 'x.z', 5), example];
    expect(formatFindings(findings, 'text').split('\n').slice(0, 8)).toEqual([
      'a (plugin shop), and 3 repeats',
      '  error    Parameter "x" is bare.  list-ordering',
      '           fix: State it.',
      '           at:  shop.ts:1',
      '           also:',
      '             a (plugin shop) y (line 2); b (plugin shop) x (line 5), x.z;',
      '',
      'get_item',
    ]);
  });

  test('gives the all-clear in one line', () => {
    expect(formatFindings([], 'text', { checked: 1 })).toBe('✔ No problems in 1 tool.');
  });

  test('shows a file outside the folder in full', () => {
    const file = resolve(cwd, '../other/shop.ts');
    expect(formatFindings([{ ...ordering, location: { file, line: 7 } }], 'text')).toContain(`${file}:7`);
  });

  test('colour adds nothing but colour', () => {
    const coloured = formatFindings([ordering, example], 'text', { color: true });
    expect(coloured).toContain('\x1b[31m');
    expect(stripVTControlCharacters(coloured)).toBe(formatFindings([ordering, example], 'text'));
  });
});

test('sarif places a finding at its line, or at its tool, and makes no link of foreign text', () => {
  const findings = [ordering, { ...example, message: '[See](https://x.example)' }];
  const place = (uri: string, startLine: number) => [
    { physicalLocation: { artifactLocation: { uri }, region: { startLine } } },
  ];
  expect(JSON.parse(formatFindings(findings, 'sarif'))).toMatchObject({
    version: '2.1.0',
    runs: [
      {
        tool: {
          driver: { name: 'flowforge-mcp', rules: [{ id: 'list-ordering' }, { id: 'param-example' }] },
        },
        results: [
          { ruleId: 'list-ordering', ruleIndex: 0, level: 'error', locations: place('plugins/shop.ts', 7) },
          {
            ruleIndex: 1,
            level: 'warning',
            message: { text: 'get_item: \\[See\\](https://x.example) Fix: Add one.' },
            locations: place('tools/get_item', 1),
          },
        ],
      },
    ],
  });
});

describe('github', () => {
  test('writes one annotation a finding', () => {
    expect(formatFindings([ordering, example], 'github').split('\n')).toEqual([
      '::error file=plugins/shop.ts,line=7,title=list-ordering::shop_list_items (plugin shop): No order.%0AFix: State it.',
      '::warning title=param-example::get_item: No example.%0AFix: Add one.',
      '2 problems (1 error, 1 warning)',
    ]);
  });

  test('escapes what the runner would decode', () => {
    const finding = { ...ordering, message: '100%0A', location: { file: 'a,b::c%.ts', line: 1 } };
    const report = formatFindings([finding], 'github');
    expect(report).toContain('file=a%2Cb%3A%3Ac%25.ts,line=1,');
    expect(report).toContain('100%250A');
  });
});

describe.each([
  '::error::boo',
  ' \u00a0::stop-commands::x',
  'a\n::add-mask::x',
  'a\r::add-mask::x',
  'a\u2028::add-mask::x',
  'a ##[error]boo ###[group] ##vso[task.complete]',
  '\x1b[2J\x9b1A\x07\x7f',
  'a\u202eb\u{e0041}\ud800',
])('foreign text %j', (text) => {
  const finding: Finding = { ...ordering, tool: text, plugin: text, param: text, message: text, fix: text };

  test.each(['text', 'json', 'github', 'sarif'] as const)('is inert as %s', (format) => {
    const lines = formatFindings([finding], format).split('\n');
    expect(lines.filter((line) => /^\s*::/.test(line))).toHaveLength(format === 'github' ? 1 : 0);
    expect(lines.join('')).not.toMatch(/[\p{C}\u2028]|##(vso)?\[/u);
  });

  test('keeps its value as json', () => {
    expect(JSON.parse(formatFindings([finding], 'json'))).toEqual({ findings: [finding] });
  });
});

test.each([
  ['a\nb\x1b[0m', 'a\\nb\\u001b[0m'],
  ['a\u200db', 'a\\u200db'],
  ['std::vector 日本語 é 👩\u200d💻 ❤\ufe0f', 'std::vector 日本語 é 👩\u200d💻 ❤\ufe0f'],
])('printable(%j)', (text, shown) => {
  expect(printable(text)).toBe(shown);
});
