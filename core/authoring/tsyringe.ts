/// <reference types="reflect-metadata" />
import { createRequire } from 'node:module';

// Loads the DI library with `require`. Both packages are CommonJS, and `import` would first scan them for exports.
const require = createRequire(import.meta.url);

require('reflect-metadata');

export const tsyringe: typeof import('tsyringe') = require('tsyringe');
