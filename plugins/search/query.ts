// Turns a query into terms, each with its synonyms and abbreviations.
import { stemmer } from 'stemmer';
import { termsOf, wordsOf } from './terms.js';
import { ABBREVIATIONS, STOP_WORDS, SYNONYMS, VAGUE_WORDS } from './vocabulary.js';

/** One way to match a word of a query. */
export interface Reading {
  readonly term: string;
  /** What a match counts for, where the word itself counts 1. */
  readonly weight: number;
  /** Whether longer terms that start with it match too. */
  readonly isPrefix?: boolean;
}

/** What a synonym, a longer word or a shorter one counts for. */
export const NEAR_WEIGHT = 0.5;
/** Names keep their stop words, which are all that tells `get_me` from `get`. */
const STOP_WORD_WEIGHT = 0.1;
const VAGUE_WEIGHT = 0.4;
const SHORTEST_PREFIX = 3;
const SHORTEST_ROOT = 4;
const MAX_WORDS = 64;

const vagueTerms = new Set(termsOf(VAGUE_WORDS));
const synonyms = new Map<string, string[]>();
for (const row of SYNONYMS.map(termsOf)) {
  for (const term of row) synonyms.set(term, [...(synonyms.get(term) ?? []), ...row]);
}

/** For each word of a query, the ways to match it. A tool scores the best of them. */
export function readingsOf(query: string): Reading[][] {
  const words = wordsOf(query).flatMap((word) => [word, ...(ABBREVIATIONS.get(stemmer(word)) ?? [])]);
  const stems = (list: string[]) => [...new Set(list.map((word) => stemmer(word)))];
  // `US` and `IT` are no stop words.
  const acronyms = new Set(query.match(/\b[A-Z]{2,}\b/g)?.map((word) => word.toLowerCase()));
  const terms = stems(words.filter((word) => !STOP_WORDS.has(word) || acronyms.has(word)));
  const stopTerms = stems(words).filter((term) => !terms.includes(term));
  return [
    ...terms.map((term) => readingsOfTerm(term, terms)),
    ...stopTerms.map((term) => [{ term, weight: STOP_WORD_WEIGHT }]),
  ].slice(0, MAX_WORDS);
}

function readingsOfTerm(term: string, asked: readonly string[]): Reading[] {
  const weight = vagueTerms.has(term) ? VAGUE_WEIGHT : 1;
  const others = nearTerms(term).filter((near) => !asked.includes(near));
  return [
    { term, weight, isPrefix: term.length >= SHORTEST_PREFIX },
    ...others.map((near) => ({ term: near, weight: weight * NEAR_WEIGHT })),
  ];
}

/** Its synonyms, and its beginnings, which find what the stemmer cannot: `config` for `configurable`. */
function nearTerms(term: string): string[] {
  const roots = Array.from(term.slice(SHORTEST_ROOT), (_, index) => term.slice(0, SHORTEST_ROOT + index));
  return [...new Set([...(synonyms.get(term) ?? []), ...roots])];
}
