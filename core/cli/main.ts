#!/usr/bin/env node
import { StartupError } from '../diagnostics/startup-error.js';
import { keepBytecode } from '../loader/compile-cache.js';
import { avoidHooksThread } from '../loader/import.js';
import { claimStdout, exit } from './process.js';

keepBytecode();
avoidHooksThread();
const args = process.argv.slice(2);
const output = claimStdout();

async function run(): Promise<number> {
  const [first = '-'] = args;
  const isAbout = args.some((arg) => ['--help', '-h', '--version', '-V'].includes(arg));
  if (first.startsWith('-') && !isAbout) return (await import('./earlier.js')).serveAsEarlier(args, output);
  return (await import('./program.js')).runProgram(args, output);
}

async function fail(error: unknown): Promise<number> {
  if (!(error instanceof StartupError)) {
    console.error(error);
    return 1;
  }
  const { printable } = await import('./report/index.js');
  console.error(error.message.split('\n').map(printable).join('\n'));
  return error.code === 'config' ? 2 : 1;
}

await exit(await run().catch(fail), output);
