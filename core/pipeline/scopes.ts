// The stage that refuses a caller who lacks an entry's scopes.
import { hasScopes } from '../model/caller.js';
import type { Entry } from '../model/entry.js';
import { CODES, Failure } from '../model/outcome.js';
import type { Stage } from './run.js';

export const scopes: Stage = ({ entry, invocation, isScreened }, next) =>
  isScreened || hasScopes(invocation.sender.caller, entry.scopes) ? next() : lackOfScopes([entry]);

/** The refusal of a caller that may not use these entries. */
export function lackOfScopes(entries: readonly Pick<Entry, 'listing' | 'scopes'>[]): Failure {
  const needed = [...new Set(entries.flatMap((entry) => entry.scopes))];
  return new Failure('forbidden', `${entries[0]?.listing.name} needs these scopes: ${needed.join(', ')}.`, {
    code: CODES.invalidRequest,
    status: 403,
    scopes: needed,
  });
}
