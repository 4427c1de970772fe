// Search's `call_tool` and `call_read_only_tool` are replaced by their inner call before any hook runs, so a policy that
// names one does nothing.
import { type Finding, type GuardedTool, guardMatcher } from 'flowforge-mcp';
import type { PolicyOptions } from './options.js';

export const REDIRECTS: readonly GuardedTool[] = ['call_tool', 'call_read_only_tool'].map((name) => ({
  listing: { name },
  isMeta: true,
}));

export function isRedirect({ listing, isMeta }: GuardedTool): boolean {
  return isMeta === true && REDIRECTS.some((one) => one.listing.name === listing.name);
}

export function namedRedirects(
  policies: readonly PolicyOptions[],
  redirects: readonly GuardedTool[],
): Finding[] {
  return policies.flatMap(({ name, tools }) =>
    redirects.filter(guardMatcher(tools)).map(({ listing }) => ({
      rule: 'policy',
      severity: 'error',
      kind: 'tool',
      tool: listing.name,
      message: `The policy "${name}" never applies to search's ${listing.name}, which only passes a call on.`,
      fix: 'Name the tools that it calls. Policies judge those by whichever way they are called.',
    })),
  );
}
