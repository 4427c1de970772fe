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

export function prefixFilterOf({ include, exclude }: ToolFilter): (start: string) => boolean {
  const excludesAll = (start: string) => (glob: string) =>
    /^[\w-]*\*$/.test(glob) && start.startsWith(glob.slice(0, -1));
  return (start) => include.some((glob) => mayMatchPrefix(glob, start)) && !exclude.some(excludesAll(start));
}
