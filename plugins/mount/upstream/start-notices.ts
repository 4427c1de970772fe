// Logs that a command is still starting, so that a long download does not look like a hang.
import { clip, type Logger } from 'flowforge-mcp';
import type { UpstreamSettings } from '../upstream-settings.js';

const FIRST_MS = 3000;
const EVERY_MS = 10_000;
const LINE_CHARS = 200;

/** Logs until the returned function is called. `stderr` gives the end of the command's output, masked. */
export function logWhileStarting(
  { name, isOneShot }: UpstreamSettings,
  log: Logger,
  stderr: () => string,
): () => void {
  // Commands such as `lock` log only errors, but must still say what they wait for.
  const notices = isOneShot && log.level !== 'silent' ? log.child({}, { level: 'info' }) : log;
  let timer: NodeJS.Timeout;
  const plan = (waitedMs: number, delayMs: number) => {
    timer = setTimeout(() => {
      // A progress bar redraws its line after a carriage return.
      const line = stderr()
        .split(/[\r\n]/)
        .at(-1)
        ?.trim();
      const said = line
        ? `Its last line of stderr: ${clip(line, LINE_CHARS)}`
        : 'It has written nothing yet.';
      notices.info(
        `waiting for ${name}, which is still starting after ${(waitedMs + delayMs) / 1000} s. ${said}`,
      );
      plan(waitedMs + delayMs, EVERY_MS);
    }, delayMs).unref();
  };
  plan(0, FIRST_MS);
  return () => clearTimeout(timer);
}
