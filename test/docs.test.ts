import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { deadLinks } from './support/links.js';
import { pages, snippetsOf } from './support/pages.js';
import { ROOT, writeFiles } from './support/process.js';

test.each(pages)('the links in $name lead somewhere', ({ name }) => {
  expect(deadLinks(join(ROOT, name))).toEqual([]);
});

test('each promise in security.md names a test that exists', () => {
  const [, promised = ''] = readFileSync(join(ROOT, 'docs/security.md'), 'utf8').split(
    /^## (?:Not p|P)romised$/m,
  );
  const rows = promised.split('\n').filter((line) => /^\| (?!Promise \|)/.test(line));
  const testsOf = (row: string) =>
    row
      .split('|')
      .at(-2)
      ?.match(/[\w/-]+\.test\.ts/g) ?? ['(none)'];

  expect(rows.length).toBeGreaterThan(20);
  expect(rows.flatMap(testsOf).filter((file) => !existsSync(join(ROOT, 'test', file)))).toEqual([]);
});

describe('the test in extending.md', async () => {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'flowforge-')));
  afterAll(() => rmSync(folder, { recursive: true }));
  writeFiles(folder, Object.fromEntries(pages.flatMap(snippetsOf)));
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  await import(join(folder, 'docs/extending.md/test/freeze.test.ts'));
});
