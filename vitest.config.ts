import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const source = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** These mock a module, change the process for good or need a fresh one. The rest share workers, and so import the host once. */
const APART = [
  'test/config/*.test.ts',
  'test/host/observability.test.ts',
  'test/lane/differential.test.ts',
  'test/schema/lazy.test.ts',
  'test/search/tool-index.test.ts',
];

/** What every suite starts from. */
export const base = defineConfig({
  oxc: { decorator: { legacy: true } },
  resolve: {
    alias: [
      { find: /^flowforge-mcp$/, replacement: source('core/index.ts') },
      { find: /^flowforge-mcp\/(flowforge|mount|openapi)$/, replacement: source('plugins/$1/index.ts') },
      { find: 'flowforge-mcp/testing', replacement: source('core/testing/index.ts') },
    ],
  },
  test: {
    globalSetup: 'test/support/build.ts',
    // Many tests wait for a child process, so one more worker than cores keeps them busy.
    maxWorkers: availableParallelism() + 1,
    // Compiled plugins are cached, and a test's must not end up in the user's own cache folder.
    env: { XDG_CACHE_HOME: source('node_modules/.cache/tests') },
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});

const project = (test: object) => ({ ...base, test: { ...base.test, globalSetup: [], ...test } });

export default defineConfig({
  test: {
    ...base.test,
    projects: [
      project({
        name: 'shared',
        include: ['test/**/*.test.ts'],
        exclude: [...APART, '**/node_modules/**'],
        isolate: false,
      }),
      project({ name: 'apart', include: APART }),
    ],
  },
});
