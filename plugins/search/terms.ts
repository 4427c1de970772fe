// Splits text into the stemmed terms that the index holds.
import { LRUCache } from 'lru-cache';
import { stemmer } from 'stemmer';
import { ABBREVIATIONS, STOP_WORDS } from './vocabulary.js';

/** Stands for the caller: "my" in a query, and "the authenticated user" in a listing. No word has this form. */
export const CALLER = '@me';

const UNSPACED = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}ー';
const RUNS = new RegExp(`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+`, 'gu');
/** Where a name in camel case parts. */
export const HUMPS: RegExp = /(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const IDEOGRAPH = /\p{sc=Han}/u;
const LATIN_ACCENTS = /(?<=[a-z])\p{M}+/gu;
const THIRD_PERSON = /(?<=[cs]h|ss|x)es$|(?<![su])s$/;
const LONGEST_WORD = 64;
const BRIEF_QUERY_TERMS = 4;

/** Stemming is slow, and a catalog says the same few thousand words again and again. */
const stems = new LRUCache<string, string>({ max: 10_000, memoMethod: (word) => stemmer(word) });
const longForms = new Map(
  ABBREVIATIONS.split(',').flatMap((entry) => {
    const [short, ...long] = entry.trim().split(/:?\s+/);
    return [short, `${short}s`].map((word) => [word, long] as const);
  }),
);

/** A text's words, in lower case and written out. Queries and listings are split alike, so that they meet. */
export function wordsOf(text: string): string[] {
  const words: string[] = [];
  for (const [run, unspaced] of text.normalize('NFKC').matchAll(RUNS)) {
    for (const word of unspaced ? piecesOf(run) : partsOf(run))
      words.push(...(longForms.get(word) ?? [word]));
  }
  return words;
}

/** The words that a text's abbreviations stand for. */
export function longFormsOf(text: string): string[] {
  return (text.toLowerCase().match(RUNS) ?? []).flatMap((word) => longForms.get(word) ?? []);
}

/** The stems of a text's words, without the stop words. */
export function termsOf(text: string): string[] {
  return wordsOf(text)
    .filter((word) => !STOP_WORDS.has(word))
    .map((word) => stems.memo(word));
}

/** With the stop words, which a name needs, and which `US` and `IT` look like. */
export function stemsOf(text: string): string[] {
  return wordsOf(text).map((word) => stems.memo(word));
}

/** `deletes` gives `delete`. A stem would not do, as "deleted" asks for no deletion. */
export function imperativeOf(verb: string): string {
  return verb.replace(THIRD_PERSON, '');
}

/**
 * 1 for a query of a few words, and less for a sentence or a whole task. A long query has words enough of its own,
 * and many that are beside the point, so what is guessed from them counts for less.
 */
export function brevityOf(query: string): number {
  return Math.min(1, BRIEF_QUERY_TERMS / termsOf(query).length);
}

/** Chinese and Japanese mark no word's end, so every pair of neighbours counts, as does each ideograph. */
function piecesOf(run: string): string[] {
  const characters = [...run];
  if (characters.length === 1) return characters;
  const pairs = characters.slice(1).map((character, index) => characters[index] + character);
  return [...pairs, ...characters.filter((character) => IDEOGRAPH.test(character))];
}

/** `GitHub` gives `git`, `hub` and `github`, as a query may spell it either way. */
function partsOf(run: string): string[] {
  const parts = run.split(HUMPS);
  return (parts.length > 1 ? [...parts, run] : parts)
    .filter((part) => part.length <= LONGEST_WORD)
    .map((part) => part.toLowerCase().normalize('NFD').replace(LATIN_ACCENTS, ''));
}
