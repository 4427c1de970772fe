// Digests that tell whether a guard would test a tool's calls as it did before.

import { guardMatcher } from '../config/tool-guard.js';
import { digest } from '../model/digest.js';
import type { Entry } from '../model/entry.js';
import type { ToolGuard } from '../model/hooks.js';
import { perObject } from '../model/memoize.js';
import { schemaDigestOf } from '../schema/schema-digest.js';

/** Gives a tool's digest for each guard that covers it, by the guard's name. */
export type GuardDigests = (entry: Entry) => ReadonlyMap<string, string>;

/** A tool with fixed values gets no digests, as those may be secrets. */
export function guardDigests(guards: readonly ToolGuard[]): GuardDigests {
  const tests = guards.flatMap(({ name, tools, test }) =>
    test ? { name, test, covers: guardMatcher(tools) } : [],
  );
  return perObject((entry: Entry) => {
    const { name, title, annotations } = entry.listing;
    const tool = [name, title, annotations, entry.owner.name, schemaDigestOf(entry)];
    const covering = entry.input.fixed?.length ? [] : tests.filter(({ covers }) => covers(entry));
    return new Map(covering.map((guard) => [guard.name, digest([guard.test, tool]).slice(0, 11)]));
  });
}
