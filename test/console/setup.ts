// Runs for each file. The files share workers, and so import the host once.
import { afterAll } from 'vitest';
import { closeBrowser } from './support.js';

afterAll(closeBrowser);
