// Decides which entries a profile's `tools` lets in.
import { mayMatchPrefix, nameMatcher, type ProfileEntry } from 'flowforge-mcp';
import type { ToolFilter } from './options.js';

export function filterOf({ include, exclude, readOnly }: ToolFilter): (entry: ProfileEntry) => boolean {
  const [isIncluded, isExcluded] = [nameMatcher(include), nameMatcher(exclude)];
  return ({ kind, listing: { name, annotations }, formerName, standsInFor }) => {
    // A rename must not lift an exclusion.
    if (isExcluded(name) || (formerName !== undefined && isExcluded(formerName))) return false;
    // Without its stand-in, nobody could connect to a server and get the tools that the profile is meant to have.
    if (standsInFor !== undefined) return include.some((glob) => mayMatchPrefix(glob, standsInFor));
    return isIncluded(name) && (!readOnly || kind !== 'tool' || annotations?.readOnlyHint === true);
  };
}
