// Turns a query into terms, each with the others that may stand in for it.
import { stemmer } from 'stemmer';
import { brevityOf, CALLER, stemsOf, termsOf, wordsOf } from './terms.js';
import { EVERYDAY_WORDS, SYNONYMS } from './thesaurus.js';
import { STOP_WORDS, VAGUE_WORDS } from './vocabulary.js';

/** One way to match a word of a query. */
export interface Reading {
  readonly term: string;
  /** What a match counts for, where the word itself counts 1. */
  readonly weight: number;
  /** Whether longer terms that start with it match too. */
  readonly isPrefix?: boolean;
}

/** What a synonym, a longer word or a shorter one counts for. */
export const NEAR_WEIGHT = 0.45;
const EVERYDAY_WEIGHT = 0.7;
const CALLER_WEIGHT = 0.5;
/** Names keep their stop words, which are all that tells `get_me` from `get`. */
const STOP_WORD_WEIGHT = 0.1;
const VAGUE_WEIGHT = 0.4;
const SHORTEST_PREFIX = 3;
const SHORTEST_ROOT = 4;
const MAX_WORDS = 64;
/** Not the "me" of "show me", or the "I" of "I want". */
const FIRST_PERSON =
  /\b(?:my|mine|myself|(?:current|authenticated|logged in|signed in) (?:user|account)|(?:am|did|have) i|i (?:am|have|m|ve|own)|(?<!how )do i|(?<!(?:show|give|tell|help|let|get|find) )me)\b/;
const MY_ACCOUNT = /\bmy (?:own )?(?:user|username|account|profile|identity)$/;
const WHO_AM_I = /\b(?:who am i|who i am|whoami|(?:am i|i am|i m) (?:logged|signed) in)\b/;

const vagueTerms = new Set(termsOf(VAGUE_WORDS));
const synonyms = tableOf(SYNONYMS.map(termsOf).flatMap((row) => row.map((term) => [term, row])));
/** By the stems of a word or a phrase, with spaces between. */
const everyday = tableOf(
  EVERYDAY_WORDS.flatMap((row) => {
    const [said = '', meant = ''] = row.split(':');
    return said.split(',').map((phrase) => [stemsOf(phrase).join(' '), termsOf(meant)]);
  }),
);
const phrases = [...everyday.keys()].filter((key) => key.includes(' '));

/** For each word of a query, the ways to match it. A tool scores the best of them. */
export function readingsOf(query: string): Reading[][] {
  const text = wordsOf(query).join(' ').replace(WHO_AM_I, 'whoami get my user');
  const words = text.split(' ').filter(Boolean);
  // `US` and `IT` are no stop words.
  const acronyms = new Set(query.match(/\b[A-Z]{2,}\b/g)?.map((word) => word.toLowerCase()));
  const stems = words.map((word) => stemmer(word));
  const isTerm = (word = '') => !STOP_WORDS.has(word) || acronyms.has(word);
  const terms = new Set(stems.filter((_, at) => isTerm(words[at])));
  const stopTerms = new Set(stems.filter((stem) => !terms.has(stem)));
  const stemmed = ` ${stems.join(' ')} `;
  const said = phrases.filter((phrase) => stemmed.includes(` ${phrase} `));
  // The "free" of "free up" is not about prices.
  const inPhrases = new Set(said.flatMap((phrase) => phrase.split(' ')));

  const brevity = brevityOf(query);
  const standIns = (others: readonly string[] | undefined, weight: number): Reading[] =>
    (others ?? []).filter((term) => !terms.has(term)).map((term) => ({ term, weight }));
  const meant = (key: string, weight = 1) => standIns(everyday.get(key), weight * EVERYDAY_WEIGHT * brevity);
  const readingsOfTerm = (term: string): Reading[] => {
    const weight = vagueTerms.has(term) || inPhrases.has(term) ? VAGUE_WEIGHT : 1;
    return [
      { term, weight, isPrefix: term.length >= SHORTEST_PREFIX },
      ...standIns([...(synonyms.get(term) ?? []), ...rootsOf(term)], weight * NEAR_WEIGHT),
      ...meant(term, weight),
    ];
  };
  return [
    ...(FIRST_PERSON.test(text)
      ? [[{ term: CALLER, weight: MY_ACCOUNT.test(text) ? 1 : CALLER_WEIGHT * brevity }]]
      : []),
    ...[...terms].map(readingsOfTerm),
    ...said.map((phrase) => meant(phrase)),
    ...[...stopTerms].map((term) => [{ term, weight: STOP_WORD_WEIGHT }, ...meant(term, VAGUE_WEIGHT)]),
  ].slice(0, MAX_WORDS);
}

/** A term's beginnings, which find what the stemmer cannot: `config` for `configurable`. */
function rootsOf(term: string): string[] {
  return Array.from(term.slice(SHORTEST_ROOT), (_, index) => term.slice(0, SHORTEST_ROOT + index));
}

function tableOf(rows: readonly (readonly [string, readonly string[]])[]): Map<string, string[]> {
  const table = new Map<string, string[]>();
  for (const [key, terms] of rows) table.set(key, [...new Set([...(table.get(key) ?? []), ...terms])]);
  return table;
}
