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
  const over = (limit: string) =>
    `${giver} ran, but its result is ${bytes} bytes, over ${limit}. Ask for less at a time.`;
  const message = over(`limits.resultBytes (${resultBytes})`);
  const isNested = run.invocation.parent !== undefined;
  if (run.entry.kind !== 'tool' || !(mayShrink || isNested) || resultBytes >= MAX_UNSENT_BYTES)
    throw new ResultError(message);
  if (bytes > MAX_UNSENT_BYTES)
    throw new ResultError(
      over(`both limits.resultBytes and the ${MAX_UNSENT_BYTES} that can be shortened or passed on`),
    );
  if (!isNested) run.tooLarge = message;
}
