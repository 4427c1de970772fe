// Matches the globs of a plugin's guard, such as a policy, against tools.
import { alternativesOf, nameMatcher } from './tool-filter.js';

/** What a guard knows a tool by. A `Call` is one. */
export interface GuardedTool {
  readonly listing: { readonly name: string };
  readonly formerName?: string | undefined;
  readonly isMeta?: boolean;
  readonly standsIn?: boolean | undefined;
}

/**
 * A glob also fits the name that a tool had before it was renamed or hashed, so that neither lifts a guard. `!glob` takes
 * tools out, by their listed names. A meta tool or a stand-in fits only its exact name, as the calls that it leads to
 * are guarded themselves.
 */
export function guardMatcher(globs: readonly string[]): (tool: GuardedTool) => boolean {
  const wanted = globs.filter((glob) => !glob.startsWith('!'));
  const fits = nameMatcher(wanted.length > 0 ? wanted : ['*']);
  const isExempt = nameMatcher(globs.flatMap((glob) => (glob.startsWith('!') ? glob.slice(1) : [])));
  const exact = new Set(wanted.flatMap(alternativesOf));
  return ({ listing: { name }, formerName, isMeta, standsIn }) =>
    isMeta || standsIn
      ? exact.has(name)
      : (fits(name) || (formerName !== undefined && fits(formerName))) && !isExempt(name);
}
