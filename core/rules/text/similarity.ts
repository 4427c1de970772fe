// Finds texts that share nearly all their words, without comparing every pair.
import { UNSPACED } from './phrases.js';

/** The least Jaccard similarity: the words that two texts share, divided by all their words. */
const THRESHOLD = 0.8;
const FEWEST_WORDS = 4;

/** Keeps the search linear when thousands of texts come from one template. */
const MAX_CANDIDATES = 12;

interface Text<T> {
  readonly item: T;
  /** Each distinct word's rank, the rarest first. */
  readonly ranks: readonly number[];
}

/**
 * For each item, earlier items that read nearly alike, the closest first. Two such texts must share one of
 * their few rarest words (prefix filtering), so only texts that do are compared.
 */
export function* similarEarlierItems<T>(
  items: readonly T[],
  textOf: (item: T) => string,
): Iterable<[T, T[]]> {
  const textsByWord = new Map<number, Text<T>[]>();
  for (const text of ranked(items, textOf)) {
    const { ranks } = text;
    const candidates = new Set<Text<T>>();
    for (const rare of ranks.slice(0, Math.ceil(ranks.length * (1 - THRESHOLD)) + 1)) {
      const latest = textsByWord.get(rare) ?? [];
      for (const other of latest) if (candidates.size < MAX_CANDIDATES) candidates.add(other);
      if (latest.unshift(text) > MAX_CANDIDATES) latest.pop();
      textsByWord.set(rare, latest);
    }
    const alike: { item: T; score: number }[] = [];
    for (const other of candidates) {
      const score = jaccard(ranks, other.ranks);
      if (score >= THRESHOLD) alike.push({ item: other.item, score });
    }
    yield [text.item, alike.sort((a, b) => b.score - a.score).map(({ item }) => item)];
  }
}

function ranked<T>(items: readonly T[], textOf: (item: T) => string): Text<T>[] {
  const vocabulary = new Map<string, { count: number; rank: number }>();
  const tally = (spelling: string) => {
    let word = vocabulary.get(spelling);
    if (!word) {
      word = { count: 0, rank: 0 };
      vocabulary.set(spelling, word);
    }
    word.count++;
    return word;
  };
  const texts = items.flatMap((item) => {
    const words = wordsOf(textOf(item));
    return words.size >= FEWEST_WORDS ? { item, words: [...words].map(tally) } : [];
  });
  for (const [rank, word] of [...vocabulary.values()].sort((a, b) => a.count - b.count).entries())
    word.rank = rank;
  return texts.map(({ item, words }) => ({
    item,
    ranks: words.map(({ rank }) => rank).sort((a, b) => a - b),
  }));
}

function wordsOf(text: string): Set<string> {
  const lower = text.toLowerCase();
  if (!/[^\s -~]/.test(lower)) return new Set(lower.match(/\w+/g));
  const words = lower.match(/[\p{L}\p{N}\p{M}_]{1,256}/gu) ?? [];
  return new Set(words.flatMap((word) => (UNSPACED.test(word) ? [...word] : word)));
}

function jaccard(a: readonly number[], b: readonly number[]): number {
  let shared = 0;
  let at = 0;
  for (const rank of a) {
    while (at < b.length && (b[at] as number) < rank) at++;
    if (at < b.length && b[at] === rank) shared++;
  }
  return shared / (a.length + b.length - shared);
}
