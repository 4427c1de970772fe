import type { Catalog } from './catalog.js';
import type { Profile } from './profile.js';

const BUILT_IN = [
  ['flowforge_retry_run', 'flowforge_replay_run'],
  ['flowforge_create_function', 'flowforge_create_inline_function'],
  ['flowforge_get_run_steps', 'flowforge_get_run_tool_calls'],
] as const;

/** Each tool's siblings that exist, whichever side, the config or the host declared them. */
export function siblingsByName(catalog: Catalog): ReadonlyMap<string, ReadonlySet<string>> {
  const declared = catalog.tools.flatMap((tool) =>
    declaredBy(tool).map((name) => [tool.name, name] as const),
  );
  const siblings = new Map<string, Set<string>>();
  for (const [a, b] of [...declared, ...(catalog.settings.siblings ?? []), ...BUILT_IN]) {
    // A family of tools may share one list, which then names each of them too.
    if (a === b || !catalog.serves(a) || !catalog.serves(b)) continue;
    siblings.set(a, (siblings.get(a) ?? new Set<string>()).add(b));
    siblings.set(b, (siblings.get(b) ?? new Set<string>()).add(a));
  }
  return siblings;
}

export function declaredBy({ subject }: Profile): string[] {
  if (!Array.isArray(subject.siblings)) return [];
  return [...new Set(subject.siblings)].filter((name) => typeof name === 'string');
}
