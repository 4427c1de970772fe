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

test('every module has types and a source map, and only the host and its plugin are shipped', async () => {
  const files = (await sh(`tar tzf "${tarball}"`, home)).trim().split('\n');
  const modules = files.filter((file) => file.endsWith('.js'));

  expect(modules).toContain('package/dist/core/index.js');
  expect(files).toEqual(
    expect.arrayContaining(modules.flatMap((file) => [`${file}.map`, file.replace(/\.js$/, '.d.ts')])),
  );
  expect(files.filter((file) => !/^package\/([^/]+$|dist\/(core|plugins\/flowforge)\/)/.test(file))).toEqual(
    [],
  );
});
