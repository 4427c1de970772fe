// Runs one command line, and turns whatever it throws into a message and an exit status.
import type { Writable } from 'node:stream';
import { StartupError } from '../diagnostics/startup-error.js';
import { printable } from './report/printable.js';

export async function runCommandLine(args: readonly string[], output: Writable): Promise<number> {
  const [first = '-'] = args;
  const wantsHelp = args.some((arg) => ['--help', '-h', '--version', '-V'].includes(arg));
  try {
    return first.startsWith('-') && !wantsHelp
      ? await (await import('./earlier.js')).serveAsEarlier(args, output)
      : await (await import('./program.js')).runProgram(args, output);
  } catch (error) {
    const isExpected = error instanceof StartupError;
    console.error(isExpected ? error.message.split('\n').map(printable).join('\n') : error);
    return isExpected && error.code === 'config' ? 2 : 1;
  }
}
