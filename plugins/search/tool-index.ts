// The full-text index over all tools.
import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { type CatalogTool, KeyedQueue } from 'flowforge-mcp';
import { LRUCache } from 'lru-cache';
import MiniSearch, { type SearchResult } from 'minisearch';
import { documentOf, type IndexedTerms, type Texts, textsOf } from './document.js';
import type { Match } from './order.js';
import { NEAR_WEIGHT, type Reading, readingsOf } from './query.js';
import { scorerFor } from './score.js';

export interface Search {
  readonly query: string;
  readonly limit: number;
  readonly isAllowed: (tool: CatalogTool) => boolean;
}

interface Indexed {
  readonly tool: CatalogTool;
  readonly texts: Texts;
}

/** The tools that have a term, by their positions, and its score in each. */
interface Hits {
  readonly positions: number[];
  readonly scores: number[];
}

const TOOLS_BETWEEN_PAUSES = 100;
/** About 12 MB. */
const MAX_SCORES_KEPT = 500_000;
/** What a term with no hits takes, counted in scores. */
const TERM_SIZE = 50;

/** Ranks tools by BM25. It does no work until it is searched, and then only for the tools that changed. */
export class ToolIndex {
  private readonly indexed = new Map<string, Indexed>();
  /** In the order of `indexed`, which changes only when a tool comes or goes, and then no hits are kept. */
  private tools: readonly CatalogTool[] = [];
  private positions: ReadonlyMap<string, number> = new Map();
  private followed: readonly CatalogTool[] = [];
  private readonly turns = new KeyedQueue();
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
  /** The terms that cost most are in thousands of tools, and those are asked for again and again. */
  private readonly hitsByTerm = new LRUCache<string, Hits, Reading>({
    maxSize: MAX_SCORES_KEPT,
    sizeCalculation: ({ scores }) => scores.length + TERM_SIZE,
    memoMethod: (_key, _stale, { context }) => this.lookUp(context),
  });

  /** The best of `tools`, best first. Give the same array for as long as nothing in it has changed. */
  search(tools: readonly CatalogTool[], search: Search): Promise<Match[]> {
    // Indexing pauses for other requests, so searches take turns.
    return this.turns.run('search', async () => {
      if (tools !== this.followed) await this.follow(tools);
      return this.rank(search);
    });
  }

  private async follow(tools: readonly CatalogTool[]): Promise<void> {
    const current = new Map(tools.map((tool) => [tool.listing.name, tool]));
    const names = new Set([...this.indexed.keys(), ...current.keys()]);
    const changed = [...names].filter((name) => this.indexed.get(name)?.tool !== current.get(name));
    for (const [count, name] of changed.entries()) {
      if (count % TOOLS_BETWEEN_PAUSES === TOOLS_BETWEEN_PAUSES - 1) await setImmediate();
      this.replace(name, current.get(name));
    }
    this.tools = Array.from(this.indexed.values(), ({ tool }) => tool);
    this.positions = new Map(this.tools.map(({ listing }, position) => [listing.name, position]));
    this.followed = tools;
  }

  private replace(name: string, tool: CatalogTool | undefined): void {
    const old = this.indexed.get(name);
    const next = tool && { tool, texts: textsOf(tool) };
    // A publish makes all of a plugin's entries anew, though most read as before.
    if (!isDeepStrictEqual(old?.texts, next?.texts)) {
      this.hitsByTerm.clear();
      if (old) this.library.remove(documentOf(name, old.texts));
      if (next) this.library.add(documentOf(name, next.texts));
    }
    if (next) this.indexed.set(name, next);
    else this.indexed.delete(name);
  }

  private rank({ query, limit, isAllowed }: Search): Match[] {
    const words = readingsOf(query);
    const { sums, counts } = this.totalsOf(words);
    const scoreOf = scorerFor(query, words);

    // Thousands may match, so the best few are kept in order and the rest never sorted.
    const best: Match[] = [];
    this.tools.forEach((tool, position) => {
      const sum = sums[position];
      if (!sum) return;
      const least = best[limit - 1]?.score ?? 0;
      const score = scoreOf(tool, sum, counts[position] ?? 0, least);
      if (score < least || !isAllowed(tool)) return;
      const place = best.findLastIndex((match) => beats(match, score, tool.listing.name)) + 1;
      best.splice(place, 0, { tool, score });
      best.splice(limit);
    });
    const named = this.indexed.get(query.trim())?.tool;
    if (!named || !isAllowed(named)) return best;
    const others = best.filter(({ tool }) => tool !== named);
    return [{ tool: named, score: 2 * (best[0]?.score ?? 1) }, ...others].slice(0, limit);
  }

  /** By position: the sum of each word's best reading, and how many words matched. */
  private totalsOf(words: readonly (readonly Reading[])[]): Record<'sums' | 'counts', Float64Array> {
    const sums = new Float64Array(this.tools.length);
    const counts = new Float64Array(this.tools.length);
    const best = new Float64Array(this.tools.length);
    for (const readings of words) {
      best.fill(0);
      for (const reading of readings) {
        const key = `${reading.term} ${isWeak(reading)} ${reading.isPrefix}`;
        const { positions, scores } = this.hitsByTerm.memo(key, { context: reading });
        positions.forEach((position, at) => {
          best[position] = Math.max(best[position] ?? 0, (scores[at] ?? 0) * reading.weight);
        });
      }
      for (let position = 0; position < best.length; position++) {
        const score = best[position] ?? 0;
        sums[position] = (sums[position] ?? 0) + score;
        // A word that is in nearly every tool counts for a fraction.
        counts[position] = (counts[position] ?? 0) + Math.min(score, 1);
      }
    }
    return { sums, counts };
  }

  /**
   * One term at a time, as the library multiplies a score by the number of terms that matched, which lets
   * long descriptions win. The filter takes each score and keeps nothing, to spare the library its sort.
   */
  private lookUp(reading: Reading): Hits {
    const hits: Hits = { positions: [], scores: [] };
    const filter = ({ id, score }: SearchResult) => {
      hits.positions.push(this.positions.get(id) as number);
      hits.scores.push(score);
      return false;
    };
    const fields = isWeak(reading) ? ['purpose', 'states'] : undefined;
    this.library.search(reading.term, { prefix: reading.isPrefix ?? false, fields, filter });
    return hits;
  }
}

/** Among details and parameters, a weak reading adds too little to be worth the time. */
function isWeak({ weight }: Reading): boolean {
  return weight < 1;
}

/** Names break a tie, so that the order does not depend on which source published first. */
function beats(match: Match, score: number, name: string): boolean {
  return match.score === score ? match.tool.listing.name < name : match.score > score;
}
