import { describe } from 'vitest';
import { project } from '../support/process.js';
import { behavesAsAStore } from './store-suite.js';

// The same suite runs on BullMQ in test/cluster.
describe('a task in memory', () => behavesAsAStore(() => ({})));
describe('a task in a folder', () => behavesAsAStore(() => ({ tasks: { folder: project() } })));
