// The rules of order that hold whatever the scores say.
import type { CatalogTool } from 'flowforge-mcp';
import { type Intent, intentOf } from './intent.js';
import { type Traits, traitsOf } from './traits.js';
import { CHANGE_VERBS, LEADING_CHANGE_VERBS } from './vocabulary.js';

export interface Match {
  readonly tool: CatalogTool;
  /** Above 0, and comparable only within one ranking. */
  readonly score: number;
}

/**
 * The first `limit` of `matches`, which are best first. A tool that a query names leads, or else the best that does
 * no more than was asked, and deprecated tools come last. Give more than `limit`, so that there is a choice.
 */
export function finalOrder(matches: readonly Match[], queries: readonly string[], limit: number): Match[] {
  const named = matches.filter(({ tool }) => queries.some((query) => query.trim() === tool.listing.name));
  const leaders = named.length > 0 ? named : leaderOf(matches, queries.map(intentOf));
  const rest = matches
    .filter((match) => !leaders.includes(match))
    .slice(0, Math.max(limit - leaders.length, 0));
  return [...leaders, ...rest.filter((match) => !isDeprecated(match)), ...rest.filter(isDeprecated)].slice(
    0,
    limit,
  );
}

function leaderOf(matches: readonly Match[], intents: readonly Intent[]): Match[] {
  const asked = matches.filter(({ tool }) => intents.some((intent) => isAskedFor(traitsOf(tool), intent)));
  const safe = asked.length > 0 ? asked : matches.filter(({ tool }) => traitsOf(tool).effect !== 'remove');
  const leader = safe.find((match) => !isDeprecated(match)) ?? safe[0];
  return leader ? [leader] : [];
}

/** Whether a tool does no more than a query asks. A query that starts with the tool's own verb asks for it. */
function isAskedFor({ effect, verb }: Traits, { action, verbs }: Intent): boolean {
  const hasVerb = verb !== undefined && verbs.has(verb);
  if (effect === 'change') return hasVerb || (action !== 'read' && action !== 'topic');
  // "Mark a thread as done" may be a deletion, but "mark" asks for none.
  if (effect === 'remove')
    return action === 'remove' || (hasVerb && !CHANGE_VERBS.has(verb) && !LEADING_CHANGE_VERBS.has(verb));
  return true;
}

function isDeprecated({ tool }: Match): boolean {
  return traitsOf(tool).isDeprecated;
}
