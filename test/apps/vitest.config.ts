import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { base } from '../../vitest.config.js';

// These tests start Chromium, so `npm test` leaves them out.
export default defineConfig({
  ...base,
  root: fileURLToPath(new URL('../..', import.meta.url)),
  test: { ...base.test, include: ['test/apps/*.browser.ts'], expect: { poll: { timeout: 20_000 } } },
});
