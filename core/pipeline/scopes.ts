// The stage that refuses a caller who lacks an entry's scopes, or whom an `admit` hook turns away.
import { whyNotAdmitted } from '../loader/admit-hooks.js';
import { hasScopes } from '../model/caller.js';
import type { Entry } from '../model/entry.js';
import { CODES, Failure } from '../model/outcome.js';
import type { Stage } from './run.js';

export const scopes: Stage = ({ entry, host, invocation, isScreened }, next) => {
  if (isScreened) return next();
  const { caller } = invocation.sender;
  // A task may run long after its request was let in, and in another process.
  const reason = caller && whyNotAdmitted(host.current.settings.hooks.admit, caller);
  if (reason !== undefined)
    return new Failure('forbidden', reason, { code: CODES.invalidRequest, status: 403 });
  return hasScopes(caller, entry.scopes) ? next() : lackOfScopes([entry]);
};

/** The refusal of a caller that may not use these entries. */
export function lackOfScopes(entries: readonly Pick<Entry, 'listing' | 'scopes'>[]): Failure {
  const needed = [...new Set(entries.flatMap((entry) => entry.scopes))];
  return new Failure('forbidden', `${entries[0]?.listing.name} needs these scopes: ${needed.join(', ')}.`, {
    code: CODES.invalidRequest,
    status: 403,
    scopes: needed,
  });
}
