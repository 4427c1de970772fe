import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig, type TestUserConfig } from 'vitest/config';

const source = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** These mock a module, change the process for good or need a fresh one. The rest share workers, and so import the host once. */
const ISOLATED = [
  'test/config/{compile-cache,imports,read}.test.ts',
  'test/host/observability.test.ts',
  'test/protocol/lane/differential.test.ts',
  'test/schema/lazy.test.ts',
  'test/plugins/search/tool-index.test.ts',
];

const ENV = {
  // What a test's host caches or stores must not end up in the user's own folders.
  XDG_CACHE_HOME: source('node_modules/.cache/tests'),
  XDG_DATA_HOME: source('node_modules/.cache/test-data'),
  // Every Node that starts would parse these, and a test trusts only certificates that it has made.
  NODE_EXTRA_CA_CERTS: '',
  SSL_CERT_FILE: '',
};

function project(name: string, include: string[], settings: TestUserConfig = {}) {
  return {
    oxc: { decorator: { legacy: true } },
    resolve: {
      alias: [
        { find: /^flowforge-mcp$/, replacement: source('core/index.ts') },
        { find: 'flowforge-mcp/testing', replacement: source('core/testing/index.ts') },
        {
          find: /^flowforge-mcp\/(flowforge|mount(?:\/setup|\/bridge)?|openapi|search|results|code|policy|redact|profiles|scaffold|credentials|console|history(?:\/disabled|\/hosts)?|sign-in(?:\/keys|\/blocks)?)$/,
          replacement: source('plugins/$1/index.ts'),
        },
      ],
    },
    test: {
      name,
      include,
      env: ENV,
      // Fewer garbage collections.
      execArgv: ['--min-semi-space-size=16', '--max-semi-space-size=32'],
      testTimeout: 60_000,
      hookTimeout: 60_000,
      ...settings,
    },
  };
}

export default defineConfig({
  test: {
    globalSetup: 'test/support/bundle.ts',
    // Many tests wait for a child process, so one more worker than cores keeps them busy.
    maxWorkers: availableParallelism() + 1,
    // The others need programs besides Node, or take minutes. `--project NAME` runs one of them.
    project: ['shared', 'isolated'],
    projects: [
      project('shared', ['test/**/*.test.ts'], {
        exclude: [...ISOLATED, '**/node_modules/**'],
        isolate: false,
      }),
      project('isolated', ISOLATED),
      project('published', ['test/plugins/mount/**/*.published.ts']),
      project('gitea', ['test/gitea/*.gitea.ts']),
      // A download needs the machine's own certificates.
      project('embeddings', ['test/embeddings/*.embeddings.ts'], { env: {}, testTimeout: 120_000 }),
      project('python', ['test/python/*.python.ts'], {
        env: { XDG_CACHE_HOME: ENV.XDG_CACHE_HOME, XDG_DATA_HOME: ENV.XDG_DATA_HOME },
        globalSetup: 'test/python/setup.ts',
        testTimeout: 200_000,
        hookTimeout: 200_000,
      }),
      project('apps', ['test/apps/*.browser.ts'], { expect: { poll: { timeout: 20_000 } } }),
      project('console', ['test/console/*.browser.ts'], {
        isolate: false,
        setupFiles: 'test/console/setup.ts',
        expect: { poll: { timeout: 20_000 } },
      }),
      project('examples', ['test/examples/*.example.ts'], { expect: { poll: { timeout: 40_000 } } }),
      project('identity', ['test/identity/*.identity.ts'], {
        fileParallelism: false,
        testTimeout: 120_000,
        hookTimeout: 300_000,
      }),
      project('cluster', ['test/**/*.cluster.ts'], { fileParallelism: false }),
      project('package', ['test/package/*.package.ts'], {
        env: {},
        testTimeout: 600_000,
        hookTimeout: 600_000,
      }),
      project('live', ['test/live/*.live.ts'], {
        env: {},
        globalSetup: 'test/live/setup.ts',
        testTimeout: 120_000,
      }),
    ],
  },
});
