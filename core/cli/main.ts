#!/usr/bin/env node
// The `flowforge-mcp` executable.
import { keepBytecode } from '../loader/compile-cache.js';
import { avoidHooksThread } from '../loader/import.js';
import { claimStdout, exit } from './process.js';
import { runCommandLine } from './run.js';

keepBytecode();
avoidHooksThread();
const output = claimStdout();
await exit(await runCommandLine(process.argv.slice(2), output), output);
