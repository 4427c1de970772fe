/// <reference types="reflect-metadata" />
import { createRequire } from 'node:module';

// Both are CommonJS, which `import` would first read through in search of its exports.
const require = createRequire(import.meta.url);

require('reflect-metadata');

export const tsyringe: typeof import('tsyringe') = require('tsyringe');
