import { UNSPACED } from './phrases.js';

/** Shared words, as a share of all the words of two texts. */
const THRESHOLD = 0.8;
const FEWEST_WORDS = 4;

/** Keeps the search linear when thousands of texts come from one template. */
const MOST_CANDIDATES = 12;

interface Text<T> {
  readonly item: T;
  readonly words: ReadonlySet<string>;
}

/**
 * For each item, earlier items that read nearly alike, the closest first. Two such texts must share one of
 * their few rarest words (prefix filtering), so only texts that do are compared.
 */
export function* earlierLookalikes<T>(items: readonly T[], textOf: (item: T) => string): Iterable<[T, T[]]> {
  const texts = items
    .map((item) => ({ item, words: wordsOf(textOf(item)) }))
    .filter(({ words }) => words.size >= FEWEST_WORDS);
  const rank = rankByRarity(texts);
  const holders = new Map<number, Text<T>[]>();

  for (const text of texts) {
    const ranks = Uint32Array.from([...text.words].map((word) => rank.get(word) ?? 0)).sort();
    const candidates = new Set<Text<T>>();
    for (const rare of ranks.subarray(0, Math.ceil(ranks.length * (1 - THRESHOLD)) + 1)) {
      const earlier = holders.get(rare) ?? [];
      for (const other of earlier) if (candidates.size < MOST_CANDIDATES) candidates.add(other);
      holders.set(rare, [text, ...earlier.slice(0, MOST_CANDIDATES - 1)]);
    }
    const alike = Array.from(candidates, ({ item, words }) => ({ item, score: likeness(text.words, words) }))
      .filter(({ score }) => score >= THRESHOLD)
      .sort((a, b) => b.score - a.score);
    yield [text.item, alike.map(({ item }) => item)];
  }
}

function wordsOf(text: string): Set<string> {
  const lower = text.toLowerCase();
  if (!/[^\s -~]/.test(lower)) return new Set(lower.match(/\w+/g));
  const words = lower.match(/[\p{L}\p{N}\p{M}_]{1,256}/gu) ?? [];
  return new Set(words.flatMap((word) => (UNSPACED.test(word) ? [...word] : word)));
}

function rankByRarity(texts: readonly Text<unknown>[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { words } of texts) for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  return new Map([...counts].sort((a, b) => a[1] - b[1]).map(([word], rank) => [word, rank]));
}

function likeness(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  let shared = 0;
  for (const word of a) if (b.has(word)) shared++;
  return shared / (a.size + b.size - shared);
}
