// Decides which entries a profile's `tools` lets in.
import { mayMatchPrefix, nameMatcher, type Profile, type ProfileEntry } from 'flowforge-mcp';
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

export function prefixFilterOf({ include, exclude }: ToolFilter): Profile['mayInclude'] {
  const excludesAll = (start: string) => (glob: string) =>
    /^[\w-]*\*$/.test(glob) && start.startsWith(glob.slice(0, -1));
  return (start, known) => {
    // A resource's name has no prefix, so a glob that fits no tool may be meant for any server's.
    const fitsNoTool = (glob: string) => !known.some((one) => one !== '' && mayMatchPrefix(glob, one));
    return (
      include.some((glob) => mayMatchPrefix(glob, start) || fitsNoTool(glob)) &&
      !exclude.some(excludesAll(start))
    );
  };
}
