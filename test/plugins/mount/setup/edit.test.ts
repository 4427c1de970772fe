// The editor changes one value of a JSON or YAML text, and nothing else.
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseYamlConfig } from '../../../../core/config/json-yaml.js';
import { editText } from '../../../../plugins/mount/setup/edit/text.js';

const path = ['s', 'n'];
const value = { c: 'x' };

describe('adding to YAML', () => {
  it.each([
    ['', 's:\n  "n":\n    c: x\n'],
    ['# only', '# only\ns:\n  "n":\n    c: x\n'],
    ['---\n# only\n', '---\n# only\ns:\n  "n":\n    c: x\n'],
    ['s:\nz: 1\n', 's:\n  "n":\n    c: x\nz: 1\n'],
    ['s: # none\nz: 1\n', 's: # none\n  "n":\n    c: x\nz: 1\n'],
    ['s: ~ # none\n', 's: # none\n  "n":\n    c: x\n'],
    ['s: {}\n', 's:\n  "n":\n    c: x\n'],
    [
      "\ufeffs:\r\n    a:  'b' # c\r\n\r\n# z\r\nz: 1",
      '\ufeffs:\r\n    a:  \'b\' # c\r\n    "n":\r\n        c: x\r\n\r\n# z\r\nz: 1',
    ],
    [
      's:\n  a:\n    b: |\n      t\n    # d: 1\nz: 1\n',
      's:\n  a:\n    b: |\n      t\n    # d: 1\n  "n":\n    c: x\nz: 1\n',
    ],
    ['s: { a: 1 } # c\n', 's: { a: 1, "n": {"c":"x"} } # c\n'],
    ['s: {\n  a: 1, # c\n}\n', 's: {\n  a: 1, # c\n  "n": {\n    "c": "x"\n  },\n}\n'],
    ['b: &b\n  a: 1\ns: *b\n', 'b: &b\n  a: 1\ns:\n  <<: *b\n  "n":\n    c: x\n'],
  ])('%j', (before, after) => {
    expect(editText(before, 'yaml', [{ path, value }])).toBe(after);
  });
});

describe('adding and then removing', () => {
  it.each([
    ['yaml', 's:\n  a: 1'],
    ['yaml', 's: {} # none\r\nz: 1\r\n'],
    ['yaml', 's: { a: 1 }\n'],
    ['json', '{"s":{"a":1}}'],
    ['json', '{\n\t"s": {}\n}\n'],
    ['json', '\ufeff{\r\n  "s": {\r\n    "a": [1,2] // one, two\r\n    /* end */\r\n  }\r\n}'],
    ['json', '// top\n{ "s": {\n    "a": 1.10, // c\n  },\n}'],
  ] as const)('gives back the same %s: %j', (format, text) => {
    const added = editText(text, format, [{ path, value }]);
    expect(added).toContain('x');
    expect(editText(added, format, [{ path }])).toBe(text);
  });
});

describe('other edits', () => {
  it.each([
    [
      'yaml',
      's:\n  # above\n  n:\n    c: x\n  # next\n  b: 1\n',
      { path },
      's:\n  # above\n  # next\n  b: 1\n',
    ],
    ['yaml', 's:\n  n: true # why\n', { path, value: false }, 's:\n  "n": false # why\n'],
    ['yaml', 'l:\n- a\n- b\n', { path: ['l', 0] }, 'l:\n- b\n'],
    ['yaml', 'l:\n- a\n', { path: ['l', 1], value: 'b' }, 'l:\n- a\n- b\n'],
    ['yaml', 'l:\n  - a: 1\n    b: 2\n', { path: ['l', 0, 'a'] }, 'l:\n  - b: 2\n'],
    ['json', '{"s": {"n": 1, /* b */ "b": 2}}', { path }, '{"s": {/* b */ "b": 2}}'],
    ['json', '{"s": null}', { path, value }, '{"s": {"n":{"c":"x"}}}'],
    ['json', '// c', { path: ['a'], value: 1 }, '// c\n{\n  "a": 1\n}\n'],
  ] as const)('%s %j', (format, before, edit, after) => {
    expect(editText(before, format, [edit])).toBe(after);
  });

  it.each([
    ['yaml', 's:\n  n: &n { c: x }\n  b: *n\n', /anchor/],
    ['yaml', 'a: 1\ns: [\n', /not valid YAML at line/],
    ['json', '{"s": {"n": 1, "n": 2}}', /by hand/],
  ] as const)('refuses to damage %s %j', (format, text, message) => {
    expect(() => editText(text, format, [{ path }])).toThrow(message);
  });
});

it("writes any text so that the host's own parser reads it back", async () => {
  const odd = fc.constantFrom(
    ...[
      'yes',
      'no',
      '~',
      '1_000',
      '0o14',
      '1e3',
      '0x1F',
      '1.10',
      '2024-01-01',
      '<<',
      '=',
      '! x',
      '- a',
      'a: b',
      'a #b',
    ],
    ...[
      '*a',
      '&a',
      '---',
      ' ',
      '',
      '\n',
      '\r',
      '\t',
      '\x7f',
      '\x85',
      '\u2028',
      '\ufeff',
      '\uffff',
      '"',
      "'",
      '\\',
      '{',
      ',',
    ],
  );
  const text = fc
    .array(fc.oneof(odd, fc.string({ unit: 'binary', maxLength: 3 })), { maxLength: 3 })
    .map((all) => all.join(''));
  const file = fc.constantFrom(
    '',
    's:\r\n  a: 1\r\n',
    's: { a: 1 }\n',
    'z:\n  - 1\ns: {\n  a: 1\n}\n',
    '{\n  "s": {}\n}',
  );
  await fc.assert(
    fc.asyncProperty(file, text, async (before, one) => {
      const entry = { args: [one], env: { A: one } };
      const after = editText(before, 'yaml', [{ path, value: entry }]);
      expect(Object(await parseYamlConfig(after)).s.n).toEqual(entry);
    }),
    { seed: 1, numRuns: 150 },
  );
});
