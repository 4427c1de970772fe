// The full-text index over all tools.
import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { CatalogTool } from 'flowforge-mcp';
import { LRUCache } from 'lru-cache';
import MiniSearch, { type SearchResult } from 'minisearch';
import { documentOf, type IndexedTerms, type Texts, textsOf } from './document.js';
import type { Match } from './order.js';
import { NEAR_WEIGHT, type Reading, readingsOf } from './query.js';
import { scorerFor, type Total } from './score.js';

export interface Search {
  readonly query: string;
  readonly limit: number;
  readonly isAllowed: (tool: CatalogTool) => boolean;
}

interface Indexed {
  readonly tool: CatalogTool;
  readonly texts: Texts;
}

const TOOLS_BETWEEN_PAUSES = 100;
/** About 12 MB. */
const MAX_SCORES_KEPT = 250_000;
/** What a word and its empty map take, counted in scores. */
const WORD_SIZE = 100;

/** Ranks tools by BM25. It does no work until it is searched, and then only for the tools that changed. */
export class ToolIndex {
  private readonly indexed = new Map<string, Indexed>();
  private followed: readonly CatalogTool[] = [];
  private lastSearch: Promise<unknown> = Promise.resolve();
  private readonly library = new MiniSearch<IndexedTerms>({
    fields: ['purpose', 'details', 'states', 'parameters'],
    tokenize: (terms) => terms.split(' '),
    processTerm: (term) => term,
    searchOptions: {
      boost: { details: 0.25, states: 0.8, parameters: 0.4 },
      weights: { prefix: NEAR_WEIGHT, fuzzy: 0 },
      bm25: { k: 1.2, b: 0.6, d: 0 },
    },
  });
  /** The words that cost most are in thousands of tools, and those are asked for again and again. */
  private readonly scoresByWord = new LRUCache<string, ReadonlyMap<string, number>, readonly Reading[]>({
    maxSize: MAX_SCORES_KEPT,
    sizeCalculation: (scores) => scores.size + WORD_SIZE,
    memoMethod: (_word, _stale, { context }) => this.bestScores(context),
  });

  /** The best of `tools`, best first. Give the same array for as long as nothing in it has changed. */
  search(tools: readonly CatalogTool[], search: Search): Promise<Match[]> {
    // Indexing pauses for other requests, so searches take turns.
    const found = this.lastSearch.then(async () => {
      if (tools !== this.followed) await this.follow(tools);
      return this.rank(search);
    });
    this.lastSearch = found.catch(() => {});
    return found;
  }

  private async follow(tools: readonly CatalogTool[]): Promise<void> {
    const current = new Map(tools.map((tool) => [tool.listing.name, tool]));
    const names = new Set([...this.indexed.keys(), ...current.keys()]);
    const changed = [...names].filter((name) => this.indexed.get(name)?.tool !== current.get(name));
    for (const [count, name] of changed.entries()) {
      if (count % TOOLS_BETWEEN_PAUSES === TOOLS_BETWEEN_PAUSES - 1) await setImmediate();
      this.replace(name, current.get(name));
    }
    this.followed = tools;
  }

  private replace(name: string, tool: CatalogTool | undefined): void {
    const old = this.indexed.get(name);
    const next = tool && { tool, texts: textsOf(tool) };
    // A publish makes all of a plugin's entries anew, though most read as before.
    if (!isDeepStrictEqual(old?.texts, next?.texts)) {
      this.scoresByWord.clear();
      if (old) this.library.remove(documentOf(name, old.texts));
      if (next) this.library.add(documentOf(name, next.texts));
    }
    if (next) this.indexed.set(name, next);
    else this.indexed.delete(name);
  }

  private rank({ query, limit, isAllowed }: Search): Match[] {
    const words = readingsOf(query);
    const totals = new Map<string, Total>();
    for (const readings of words) {
      for (const [name, score] of this.scoresByWord.memo(JSON.stringify(readings), { context: readings })) {
        const total = totals.get(name) ?? { sum: 0, words: 0 };
        if (total.sum === 0) totals.set(name, total);
        total.sum += score;
        total.words += Math.min(score, 1);
      }
    }
    const scoreOf = scorerFor(query, words);

    // Thousands may match, so the best few are kept in order and the rest never sorted.
    const best: Match[] = [];
    for (const [name, total] of totals) {
      const { tool } = this.indexed.get(name) as Indexed;
      const score = scoreOf(tool, total);
      if (score < (best[limit - 1]?.score ?? 0) || !isAllowed(tool)) continue;
      best.splice(best.findLastIndex((match) => beats(match, score, name)) + 1, 0, { tool, score });
      best.splice(limit);
    }
    const named = this.indexed.get(query.trim())?.tool;
    if (!named || !isAllowed(named)) return best;
    const others = best.filter(({ tool }) => tool !== named);
    return [{ tool: named, score: 2 * (best[0]?.score ?? 1) }, ...others].slice(0, limit);
  }

  /**
   * One term at a time, as the library multiplies a score by the number of terms that matched, which lets
   * long descriptions win. The filter takes each score and keeps nothing, to spare the library its sort.
   */
  private bestScores(readings: readonly Reading[]): Map<string, number> {
    const scores = new Map<string, number>();
    for (const { term, weight, isPrefix = false } of readings) {
      const filter = ({ id, score }: SearchResult) => {
        scores.set(id, Math.max(scores.get(id) ?? 0, score * weight));
        return false;
      };
      // Among details and parameters, a weak reading adds too little to be worth the time.
      const fields = weight < 1 ? ['purpose', 'states'] : undefined;
      this.library.search(term, { prefix: isPrefix, fields, filter });
    }
    return scores;
  }
}

/** Names break a tie, so that the order does not depend on which source published first. */
function beats(match: Match, score: number, name: string): boolean {
  return match.score === score ? match.tool.listing.name < name : match.score > score;
}
