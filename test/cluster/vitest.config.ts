import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { base } from '../../vitest.config.js';

// These tests start nginx and redis-server, so `npm test` leaves them out.
export default defineConfig({
  ...base,
  root: fileURLToPath(new URL('../..', import.meta.url)),
  test: { ...base.test, include: ['test/cluster/*.cluster.ts'], fileParallelism: false, testTimeout: 60_000 },
});
