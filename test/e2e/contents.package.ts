import { rmSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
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

test('every export has types, all code a source map, and only the host and its plugin are shipped', async () => {
  const files = (await sh(`tar tzf "${tarball}"`, home)).trim().split('\n');
  // The bundler heads each source file's code with its path. Its own glue has no source to map to.
  const withCode = `tar xzf "${tarball}" && grep -rlE --include='*.js' '^// (core|plugins)/' package`;
  const modules = (await sh(withCode, home)).trim().split('\n');

  expect(modules).toContain('package/dist/core/index.js');
  expect(files).toEqual(expect.arrayContaining(modules.map((file) => `${file}.map`)));
  for (const entry of ['core/index', 'core/register', 'core/testing/index', 'plugins/flowforge/index'])
    expect(files).toContain(`package/dist/${entry}.d.ts`);
  expect(files.filter((file) => !/^package\/([^/]+$|dist\/(core|plugins\/flowforge)\/)/.test(file))).toEqual(
    [],
  );
});
