// Siblings are tools that are easy to confuse, so each one's description must name the other.
import type { RuleContext } from './context.js';
import type { ParsedSubject } from './parsed-subject.js';

const BUILT_IN = [
  ['flowforge_retry_run', 'flowforge_replay_run'],
  ['flowforge_create_function', 'flowforge_create_inline_function'],
  ['flowforge_get_run_steps', 'flowforge_get_run_tool_calls'],
] as const;

/** Each tool's served siblings, whether either tool, the config or the host declared the pair. */
export function siblingsByName(context: RuleContext): ReadonlyMap<string, ReadonlySet<string>> {
  const declared = context.tools.flatMap((tool) =>
    declaredBy(tool).map((name) => [tool.name, name] as const),
  );
  const siblings = new Map<string, Set<string>>();
  for (const [a, b] of [...declared, ...(context.settings.siblings ?? []), ...BUILT_IN]) {
    // A family of tools may share one list, which then names each of them too.
    if (a === b || !context.serves(a) || !context.serves(b)) continue;
    siblings.set(a, (siblings.get(a) ?? new Set<string>()).add(b));
    siblings.set(b, (siblings.get(b) ?? new Set<string>()).add(a));
  }
  return siblings;
}

export function declaredBy({ subject }: ParsedSubject): string[] {
  if (!Array.isArray(subject.siblings)) return [];
  return [...new Set(subject.siblings)].filter((name) => typeof name === 'string');
}
