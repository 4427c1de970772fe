import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { base } from '../../vitest.config.js';

// These tests start PostgreSQL, so `npm test` leaves them out.
export default defineConfig({
  ...base,
  root: fileURLToPath(new URL('../..', import.meta.url)),
  test: { ...base.test, include: ['test/examples/*.example.ts'], expect: { poll: { timeout: 40_000 } } },
});
