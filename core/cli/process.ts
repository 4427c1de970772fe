import { Writable } from 'node:stream';
import { flushLog } from '../diagnostics/log.js';
import { within } from '../time/deadline.js';

// Some clients open a pipe for stderr and never read it.
const UNREAD_LOG_MS = 3000;

/** Sends all that plugins and the config print to stderr, and gives the only way left to the real stdout. */
export function claimStdout(): Writable {
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  stdout.write = stderr.write.bind(stderr);
  const output = new Writable({
    decodeStrings: false,
    write: (chunk, encoding, done) => void write(chunk, encoding, done),
    // What has queued up meanwhile leaves in one system call.
    writev(chunks, done) {
      stdout.cork();
      for (const [index, { chunk, encoding }] of chunks.entries())
        write(chunk, encoding, index === chunks.length - 1 ? done : undefined);
      stdout.uncork();
    },
  });
  // A reader that has gone is no reason to crash. Whoever cares listens for the error too.
  for (const stream of [stdout, stderr, output]) stream.on('error', () => {});
  process.on('exit', flushLog);
  return output;
}

/** Exits once everything written has left, whatever timers a plugin still holds. */
export async function exit(status: number, output: Writable): Promise<never> {
  flushLog();
  const flushed = (stream: Writable) => new Promise((resolve) => stream.write('', resolve));
  await flushed(output);
  await within(UNREAD_LOG_MS, flushed(process.stderr), () => {});
  process.exit(status);
}
