import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { base } from '../../vitest.config.js';

// Without a URL the plugin would fall back to its default address, which nobody chose to test.
const unset = ['FLOWFORGE_API_URL', 'FLOWFORGE_API_KEY'].filter((name) => !process.env[name]?.trim());
if (unset.length > 0) {
  console.error(`The live tests read from a real FlowForge server. Set ${unset.join(' and ')} to run them.`);
  process.exit(2);
}

export default defineConfig({
  ...base,
  root: fileURLToPath(new URL('../..', import.meta.url)),
  test: { include: ['test/live/*.live.ts'], testTimeout: 120_000, hookTimeout: 60_000 },
});
