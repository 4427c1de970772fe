// A `confirmation_token` that is not valid may stand for a paused call, whose work must not be done again.
import { ToolError } from '../authoring/errors.js';
import type { Resumption } from './questions.js';

interface TokenRun {
  readonly earlier: Resumption | undefined;
}

const runs = new WeakSet<TokenRun>();

export function noteBadToken(run: TokenRun): void {
  runs.add(run);
}

/** Whether this run came with such a token, or an earlier round of its call did. */
export function hasBadToken(run: TokenRun): boolean {
  return runs.has(run) || run.earlier?.hadBadToken === true;
}

export function badToken(): ToolError {
  return new ToolError(
    'This confirmation_token is mistyped, too old or for other arguments, so nothing was run now. Part of the call that gave it may have run. ' +
      'To go on with that call, send its token and arguments exactly as they were. If that fails, check what was done, and call without a token for the rest.',
  );
}
