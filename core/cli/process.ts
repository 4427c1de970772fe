// Takes over the process's stdout, and exits cleanly.
import { Writable } from 'node:stream';
import { flushLog } from '../diagnostics/log.js';
import { within } from '../time/deadline.js';

// Some clients open a pipe for stderr and never read it.
const UNREAD_LOG_MS = 3000;

/** Sends all that plugins and the config print to stderr, and returns the only stream that reaches the real stdout. */
export function claimStdout(): Writable {
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  stdout.write = stderr.write.bind(stderr);
  const output = new Writable({
    decodeStrings: false,
    write: (chunk, encoding, done) => void write(chunk, encoding, done),
    // Queued chunks are written in one system call.
    writev(chunks, done) {
      stdout.cork();
      for (const [index, { chunk, encoding }] of chunks.entries())
        write(chunk, encoding, index === chunks.length - 1 ? done : undefined);
      stdout.uncork();
    },
  });
  // EPIPE must not crash the process. The stdio transport has its own listener for it.
  for (const stream of [stdout, stderr, output]) stream.on('error', () => {});
  process.on('exit', flushLog);
  return output;
}

/** Exits once all output is flushed, even if a plugin still has timers running. */
export async function exit(status: number, output: Writable): Promise<never> {
  flushLog();
  const flushed = (stream: Writable) => new Promise((resolve) => stream.write('', resolve));
  await flushed(output);
  await within(UNREAD_LOG_MS, flushed(process.stderr), () => {});
  process.exit(status);
}
