// Search's `call_tool` and `call_read_only_tool` are replaced by their inner call before any hook runs, so a policy that
// names one does nothing.
import { type Finding, guardMatcher, type Setup } from 'flowforge-mcp';
import type { PolicyOptions } from './options.js';

const REDIRECTS = ['call_tool', 'call_read_only_tool'];

/** Those that these globs name. */
export function redirectsIn(globs: readonly string[], { search }: Setup): string[] {
  const covers = guardMatcher(globs);
  return search ? REDIRECTS.filter((name) => covers({ listing: { name }, isMeta: true })) : [];
}

export function namedRedirects(policies: readonly PolicyOptions[], setup: Setup): Finding[] {
  return policies.flatMap(({ name, tools }) =>
    redirectsIn(tools, setup).map((tool) => ({
      rule: 'policy',
      severity: 'error',
      kind: 'tool',
      tool,
      message: `The policy "${name}" never applies to ${tool}, which only passes a call on.`,
      fix: 'Name the tools that it calls. Policies judge those by whichever way they are called.',
    })),
  );
}
