// Merges rankings: by words with by meaning, and those of several phrasings.
import type { CatalogTool } from 'flowforge-mcp';
import type { Match } from './order.js';
import { priorFor } from './prior.js';

/** How near a query's meaning is to others: 0 is unrelated, and 1 the same. */
export interface Similarities {
  /** A tool that has no vectors yet is missing. */
  readonly byTool: ReadonlyMap<CatalogTool, number>;
  readonly toNonsense: number;
}

/** Below this, or half of the nearest tool's, a tool is found only by its words. */
const LEAST_SIMILARITY = 0.15;
/** Similarities lie closer together than word scores do, so the whole prior would outweigh them. */
const PRIOR_POWER = 0.4;

/** Best first. Scores are added, since ranks would lose how sure each side is. */
export function mergeMeaning(
  query: string,
  words: readonly Match[],
  { byTool, toNonsense }: Similarities,
): Match[] {
  const nearest = [...byTool.values()].reduce((most, value) => Math.max(most, value), 0);
  if (words.length === 0 && nearest <= toNonsense) return [];
  const least = Math.max(LEAST_SIMILARITY, nearest / 2);
  const scores = new Map<CatalogTool, number>();
  for (const [tool, similarity] of byTool) if (similarity > least) scores.set(tool, similarity);

  const weight = weightOfWords(byTool.size);
  for (const { tool, score } of words) {
    const share = score / (words[0] as Match).score;
    // A tool that is still to be embedded is taken to be as near as its words suggest.
    scores.set(tool, (byTool.get(tool) ?? share * nearest) + weight * share);
  }
  const prior = priorFor(query);
  for (const [tool, score] of scores) scores.set(tool, score * prior(tool) ** PRIOR_POWER);
  return sorted(scores);
}

/** Reciprocal rank fusion, so steep that each phrasing's best match stays near the top. */
export function mergePhrasings(rankings: readonly (readonly Match[])[]): readonly Match[] {
  if (rankings.length === 1) return rankings[0] as Match[];
  const scores = new Map<CatalogTool, number>();
  for (const ranking of rankings) {
    for (const [rank, { tool }] of ranking.entries())
      scores.set(tool, (scores.get(tool) ?? 0) + 1 / (rank + 1));
  }
  return sorted(scores);
}

/** What the best match by words adds to a similarity. In a large catalog, many tools mean nearly the same. */
function weightOfWords(toolCount: number): number {
  return Math.min(0.15 * Math.sqrt(Math.max(toolCount / 200, 1)), 0.3);
}

function sorted(scores: ReadonlyMap<CatalogTool, number>): Match[] {
  return Array.from(scores, ([tool, score]) => ({ tool, score })).sort(
    (one, other) => other.score - one.score,
  );
}
