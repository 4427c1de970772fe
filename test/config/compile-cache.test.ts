import { readdirSync, statSync, truncateSync, utimesSync } from 'node:fs';
import { join, relative } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { project } from '../support/process.js';

async function cacheIn(home: string) {
  vi.stubEnv('XDG_CACHE_HOME', home).resetModules();
  const { cacheSlot } = await import('../../core/loader/compile-cache.js');
  const make = vi.fn((source: string) => `compiled ${source}`);
  const folder = join(home, 'flowforge-mcp/typescript');
  return {
    make,
    compile(file: string, source: string) {
      const slot = cacheSlot(file, [source]);
      return slot.code ?? slot.fill(make(source));
    },
    entries: () => readdirSync(folder).map((name) => join(folder, name)),
  };
}

afterEach(() => void vi.unstubAllEnvs());

it('compiles again only what has changed or is damaged, and keeps one private entry a file', async () => {
  const { compile, make, entries } = await cacheIn(project());
  expect(['1', '1', '2', '2'].map((source) => compile('a.ts', source)).join()).toBe(
    'compiled 1,compiled 1,compiled 2,compiled 2',
  );
  expect(make).toHaveBeenCalledTimes(2);
  const [entry = '', ...others] = entries();
  expect([others, statSync(entry).mode & 0o077]).toEqual([[], 0]);
  truncateSync(entry, statSync(entry).size - 1);
  expect(compile('a.ts', '2')).toBe('compiled 2');
});

it('works where the folder cannot be made', async () => {
  const { compile } = await cacheIn(join(project({ file: '' }), 'file'));
  expect([compile('a.ts', '1'), compile('a.ts', '1')]).toEqual(['compiled 1', 'compiled 1']);
});

it('keeps nothing under a relative path', async () => {
  const home = project();
  const { compile } = await cacheIn(relative('.', home));
  expect([compile('a.ts', '1'), readdirSync(home)]).toEqual(['compiled 1', []]);
});

it('drops old entries', async () => {
  const home = project();
  const earlier = await cacheIn(home);
  earlier.compile('gone.ts', '1');
  const [old = ''] = earlier.entries();
  utimesSync(old, 0, 0);
  (await cacheIn(home)).compile('a.ts', '1');
  expect(earlier.entries()).toEqual([expect.not.stringContaining(old)]);
});
