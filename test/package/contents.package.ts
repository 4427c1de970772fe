import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { deadLinks } from '../support/links.js';
import { ROOT } from '../support/process.js';
import { emptyFolder, packHost, sh } from './install.js';

const home = emptyFolder();
const tarball = await packHost(home);
afterAll(() => rmSync(home, { recursive: true, force: true }));

test('it passes publint', async () => {
  expect(await sh(`npx publint run "${tarball}" --strict`, ROOT)).toContain('All good');
});

test('it passes are-the-types-wrong, as an ESM-only package', async () => {
  expect(await sh(`npx attw "${tarball}" --profile esm-only`, ROOT)).toContain('flowforge-mcp/testing');
});

test('every export has types, all code a source map, and only the host, its plugins and its manual are shipped', async () => {
  const files = (await sh(`tar tzf "${tarball}"`, home)).trim().split('\n');
  // The bundler heads each source file's code with its path. Its own glue has no source to map to.
  const withCode = `tar xzf "${tarball}" && grep -rlE --include='*.js' '^// (core|plugins)/' package`;
  const modules = (await sh(withCode, home)).trim().split('\n');

  expect(modules).toContain('package/dist/core/cli/main.js');
  expect(files).toEqual(expect.arrayContaining(modules.map((file) => `${file}.map`)));
  const plugins = ['flowforge', 'mount', 'openapi', 'search', 'results', 'code'].map(
    (name) => `plugins/${name}/index`,
  );
  for (const entry of ['core/index', 'core/register', 'core/testing/index', ...plugins])
    expect(files).toContain(`package/dist/${entry}.d.ts`);
  const shipped =
    /^package\/([^/]+$|docs\/|examples\/|dist\/(LICENSES\.txt$|core\/|plugins\/(flowforge|mount|openapi|search|results|code|policy|redact|profiles|scaffold|credentials|sign-in|history|console)\/))/;
  expect(files.filter((file) => !shipped.test(file))).toEqual([]);
});

test('the links of the installed manual lead somewhere', async () => {
  await sh(`tar xzf "${tarball}"`, home);
  const root = join(home, 'package');
  const pages = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((name) =>
    name.endsWith('.md'),
  );

  expect(pages).toContain('docs/mounting.md');
  expect(pages.flatMap((page) => deadLinks(join(root, page)))).toEqual([]);
});
