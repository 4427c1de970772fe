import { fileURLToPath } from 'node:url';
import { mergeConfig } from 'vitest/config';
import { base } from '../../../../vitest.config.js';

// These tests start each of three published servers twice, so `npm test` leaves them out.
const config = mergeConfig(base, { root: fileURLToPath(new URL('../../../..', import.meta.url)) });
export default { ...config, test: { ...config.test, include: ['test/plugins/mount/**/*.published.ts'] } };
