// The rules of order that hold whatever the scores say.
import type { CatalogTool } from 'flowforge-mcp';

export interface Match {
  readonly tool: CatalogTool;
  /** Above 0, and comparable only within one ranking. */
  readonly score: number;
}

/** The first `limit` of `matches`, which are best first, with a tool that a query names in front. */
export function finalOrder(matches: readonly Match[], queries: readonly string[], limit: number): Match[] {
  const isNamed = ({ tool }: Match) => queries.some((query) => query.trim() === tool.listing.name);
  return [...matches.filter(isNamed), ...matches.filter((match) => !isNamed(match))].slice(0, limit);
}
