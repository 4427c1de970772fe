// Reads the patterns that an operator gives, and matches tools against them.
import { type GuardedTool, guardMatcher, ToolError } from 'flowforge-mcp';
import type { Pattern } from './table.js';

const LONGEST = 500;
const PLAIN = /^[\w./-]+$/;

/** A glob without a wildcard is a name, so that the command and the console mean the same by it. */
export function patternOf(text: string, isLiteral = false): Pattern {
  if (text.length > LONGEST || !/^[^\0\p{Cs}]+$/u.test(text))
    throw new ToolError(
      `Give a tool's name, or a glob such as 'crm_delete_*', of 1 to ${LONGEST} characters.`,
    );
  if (isLiteral || PLAIN.test(text)) return { pattern: text, kind: 'name' };
  try {
    guardMatcher([text]);
    return { pattern: text, kind: 'glob' };
  } catch {
    throw new ToolError(`${JSON.stringify(text)} is not a glob. Write one such as 'crm_delete_*'.`);
  }
}

/** Gives those of the patterns that cover a tool. As in policies, a name that it had before a rename counts too. */
export function matcherOf<One extends Pattern>(patterns: readonly One[]): (tool: GuardedTool) => One[] {
  const names = new Map(patterns.flatMap((one) => (one.kind === 'name' ? [[one.pattern, one]] : [])));
  const globs = patterns.flatMap((one) =>
    one.kind === 'glob' ? { one, fits: guardMatcher([one.pattern]) } : [],
  );
  return (tool) => {
    const { listing, formerName = listing.name } = tool;
    return [
      ...[...new Set([listing.name, formerName])].flatMap((name) => names.get(name) ?? []),
      ...globs.flatMap(({ one, fits }) => (fits(tool) ? one : [])),
    ];
  };
}

/** Whether `outer` surely covers all that `inner` does: as the same text, a name that it fits, or by its plain start. */
export function includes(outer: Pattern, inner: Pattern): boolean {
  if (outer.kind === 'plugin') return false;
  if (outer.pattern === inner.pattern) return outer.kind === 'glob' || inner.kind !== 'glob';
  if (inner.kind === 'name') return matcherOf([outer])({ listing: { name: inner.pattern } }).length > 0;
  const start = outer.kind === 'glob' ? /^([\w./-]*)\*+$/.exec(outer.pattern)?.[1] : undefined;
  return start !== undefined && inner.pattern.startsWith(start);
}

export function quoted(patterns: readonly Pattern[]): string {
  return patterns.map(({ pattern }) => JSON.stringify(pattern)).join(', ');
}
