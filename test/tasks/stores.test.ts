import { join } from 'node:path';
import { describe } from 'vitest';
import { project } from '../support/process.js';
import { isSharedByHosts } from './sharing-suite.js';
import { behavesAsAStore } from './store-suite.js';

// The same suites run on PostgreSQL and BullMQ in test/cluster.
describe('a task in memory', () => behavesAsAStore(() => ({})));
describe('a task in tasks.folder', () => behavesAsAStore(() => ({ tasks: { folder: project() } })));
describe("the config's SQLite store", () => isSharedByHosts(() => ({ store: join(project(), 'store.db') })));
