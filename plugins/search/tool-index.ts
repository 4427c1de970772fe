// The full-text index over all tools.
import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { CatalogTool } from 'flowforge-mcp';
import { LRUCache } from 'lru-cache';
import MiniSearch, { type SearchResult } from 'minisearch';
import { documentOf, type IndexedTerms, nameTermsOf, type Texts, textsOf } from './document.js';
import type { Match } from './order.js';
import { NEAR_WEIGHT, type Reading, readingsOf } from './query.js';

export interface Search {
  readonly query: string;
  readonly limit: number;
  readonly isAllowed: (tool: CatalogTool) => boolean;
}

interface Indexed {
  readonly tool: CatalogTool;
  readonly texts: Texts;
  readonly nameTerms: readonly string[];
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
    fields: ['purpose', 'parameters'],
    tokenize: (terms) => terms.split(' '),
    processTerm: (term) => term,
    searchOptions: {
      boost: { parameters: 0.3 },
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
    const next = tool && { tool, texts: textsOf(tool), nameTerms: nameTermsOf(tool) };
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
    const asked = new Set(words.flat().map(({ term }) => term));
    const scores = new Map<string, number>();
    for (const readings of words) {
      for (const [name, score] of this.scoresByWord.memo(JSON.stringify(readings), { context: readings }))
        scores.set(name, (scores.get(name) ?? 0) + score);
    }
    if (this.indexed.has(query.trim()))
      scores.set(query.trim(), 2 * [...scores.values()].reduce((most, score) => Math.max(most, score), 1));

    // Thousands may match, so the best few are kept in order and the rest never sorted.
    const best: Match[] = [];
    for (const [name, sum] of scores) {
      const { tool, nameTerms } = this.indexed.get(name) as Indexed;
      const score = sum * nameBonus(nameTerms, asked);
      if (score < (best[limit - 1]?.score ?? 0) || !isAllowed(tool)) continue;
      best.splice(best.findLastIndex((match) => beats(match, score, name)) + 1, 0, { tool, score });
      best.splice(limit);
    }
    return best;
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
      // Among parameters, a weak reading adds too little to be worth the time.
      const fields = weight < 1 ? ['purpose'] : undefined;
      this.library.search(term, { prefix: isPrefix, fields, filter });
    }
    return scores;
  }
}

/**
 * Up to double for a name that says nothing but what was asked. An API has dozens of tools with the words
 * "create issue", and this is what puts `issues_create` before `reactions_create_for_issue`.
 */
function nameBonus(nameTerms: readonly string[], asked: ReadonlySet<string>): number {
  return 1 + (nameTerms.filter((term) => asked.has(term)).length / (nameTerms.length || 1)) ** 3;
}

/** Names break a tie, so that the order does not depend on which source published first. */
function beats(match: Match, score: number, name: string): boolean {
  return match.score === score ? match.tool.listing.name < name : match.score > score;
}
