// The TOML editor changes one value, and nothing else.
import { expect, test } from 'vitest';
import { editToml } from '../../../../plugins/mount/setup/edit/toml.js';

const add = { path: ['s', 'n'], value: { c: 'x' } };
const set = { path: ['s', 'n', 'c'], value: ['y'] };
const nested = { path: ['s', 'n', 'env', 'K'], value: 'v' };
const remove = { path: ['s', 'n'] };

test.each([
  ['', add, '[s.n]\nc = "x"\n'],
  [
    '\ufeffa = 1 # one\r\n[s.b]\r\nc = 1',
    add,
    '\ufeffa = 1 # one\r\n[s.b]\r\nc = 1\r\n\r\n[s.n]\r\nc = "x"\r\n',
  ],
  ['[s]\nb = { c = 1 }\n[z]\n', add, '[s]\nb = { c = 1 }\n[z]\n\n[s.n]\nc = "x"\n'],
  ['s.b.c = 1\nz = 1\n', add, 's.b.c = 1\ns.n = { c = "x" }\nz = 1\n'],
  ['s = { b = { c = 1 } } # all\n', add, 's = { b = { c = 1 }, n = { c = "x" } } # all\n'],
  [
    't = """\n[s.n]\nc = \\""""\nd = 1979-05-27\n',
    add,
    't = """\n[s.n]\nc = \\""""\nd = 1979-05-27\n\n[s.n]\nc = "x"\n',
  ],
  ['[ s . "n" ]\nc = [\n "]#", # a\n] # why\nd = 1\n', set, '[ s . "n" ]\nc = ["y"] # why\nd = 1\n'],
  ['[s.n]\n  d = 1\n\n[s.n.env]\nA = 1\n', set, '[s.n]\n  d = 1\n  c = ["y"]\n\n[s.n.env]\nA = 1\n'],
  ['[s.n]\nenv = { A = "1" }\n', nested, '[s.n]\nenv = { A = "1", K = "v" }\n'],
  ['[s.n]\nenv.A = "1"\n', nested, '[s.n]\nenv.A = "1"\nenv.K = "v"\n'],
  ['[s.n]\nc = 1\n\n# z\n[z]\n', nested, '[s.n]\nc = 1\n\n[s.n.env]\nK = "v"\n\n# z\n[z]\n'],
  ['[s.a]\n\n[s.n]\nc = 1\n\n# z\n[[z]]\n\n[s.n.env]\nA = 1\n', remove, '[s.a]\n\n# z\n[[z]]\n'],
  ["[s]\nn.c = 'a\\'\nnn.c = 1\n", remove, '[s]\nnn.c = 1\n'],
])('%j', (before, edit, after) => {
  expect(editToml(before, [edit])).toBe(after);
});

test('a mistake is told by its line alone', () => {
  expect(() => editToml('a = 1\nkey = secret', [add])).toThrow(
    /^is not valid TOML at line 2\. Correct it\.$/,
  );
});
