import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { base } from '../../vitest.config.js';

// This test starts Gitea, so `npm test` leaves it out.
const root = fileURLToPath(new URL('../..', import.meta.url));
export default defineConfig({ ...base, root, test: { ...base.test, include: ['test/gitea/*.gitea.ts'] } });
