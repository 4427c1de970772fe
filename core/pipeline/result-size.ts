// Enforces `limits.resultBytes`.
import { ResultError, toJson } from './json-checks.js';
import type { Run } from './run.js';

/** For a tool's result that an `afterCall` hook or an outer call may still shorten. */
const MAX_UNSENT_BYTES = 32 * 1024 * 1024;

/** Throws if the result is too large to go on. `giver` is the tool or the hook that made it. */
export function checkResultSize(run: Run, giver: string, result: unknown, mayShrink: boolean): void {
  const { resultBytes } = run.settings;
  const bytes = Buffer.byteLength(toJson(giver, result));
  run.tooLarge = undefined;
  if (bytes <= resultBytes) return;
  const message = `${giver} ran, but its result is ${bytes} bytes, over limits.resultBytes (${resultBytes}). Ask for less at a time.`;
  if (run.entry.kind !== 'tool' || bytes > MAX_UNSENT_BYTES) throw new ResultError(message);
  if (run.invocation.parent) return;
  if (!mayShrink) throw new ResultError(message);
  run.tooLarge = message;
}
