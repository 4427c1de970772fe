// Finds and replaces known secrets in a text. It builds no regular expression, as a caller controls their number and
// size.
import { encodedForms, LONG_SECRET, type Range, rangesInEscaped, unescaped } from './encodings.js';

/** One spelling of a secret. */
export interface Spelling {
  readonly text: string;
  readonly unescaped: string;
  /** A short secret, or one of digits, may by chance be a piece of a longer word or number. */
  readonly isWord: boolean;
}

export function spellingsOf(secret: string): Spelling[] {
  const isWord = secret.length < LONG_SECRET || !/\D/.test(secret);
  return [...new Set([secret, ...encodedForms(secret)])].map((text) => ({
    text,
    unescaped: unescaped(text) || text,
    isWord: isWord && text === secret,
  }));
}

/** The spellings that may occur in the text. It is a fast prefilter for `replaceSpellings`. */
export function spellingsIn(text: string, spellings: readonly Spelling[]): Spelling[] {
  const plain = unescaped(text);
  return spellings.filter(
    (one) => plain.includes(one.unescaped) || (plain !== text && text.includes(one.text)),
  );
}

export function replaceSpellings(text: string, spellings: readonly Spelling[], replacement: string): string {
  const plain = unescaped(text);
  let ranges = rangesOf(plain, spellings, 'unescaped');
  // Search the raw text too: unescaping breaks a secret that ends in "%" if "4f" happens to follow it.
  if (plain !== text)
    ranges = joined([...rangesInEscaped(text, ranges), ...rangesOf(text, spellings, 'text')]);
  const pieces = ranges.map(([start], index) => text.slice(ranges[index - 1]?.[1] ?? 0, start));
  return [...pieces, text.slice(ranges.at(-1)?.[1] ?? 0)].join(replacement);
}

function rangesOf(text: string, spellings: readonly Spelling[], field: 'text' | 'unescaped'): Range[] {
  const ranges: Range[] = [];
  for (const { [field]: secret, isWord } of spellings) {
    for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length)) {
      const end = at + secret.length;
      if (!isWord || standsAlone(text, at, end)) ranges.push([at, end]);
    }
  }
  return joined(ranges);
}

/** Whether this part of a text is no piece of a longer word or number. */
function standsAlone(text: string, start: number, end: number): boolean {
  const [before, after] = [text.slice(Math.max(start - 2, 0), start), text.slice(end, end + 2)];
  if (/[a-z\d]$/i.test(before) || /^[a-z\d]/i.test(after)) return false;
  return /\D/.test(text.slice(start, end)) || !(/\d\./.test(before) || /\.\d/.test(after));
}

/** Sorts ranges, and merges those that overlap. */
function joined(ranges: Range[]): Range[] {
  const all: Range[] = [];
  for (const [start, end] of ranges.sort(([a], [b]) => a - b)) {
    const last = all.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else all.push([start, end]);
  }
  return all;
}
