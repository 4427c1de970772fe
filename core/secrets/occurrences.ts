// Finds and replaces known secrets in a text. It builds no regular expression, as a caller controls their number and
// size.
import { encodedForms, LONG_SECRET, type Range, rangesInEscaped, unescaped } from './encodings.js';

/** One spelling of a secret. */
export interface Spelling {
  readonly text: string;
  readonly unescaped: string;
  /** A short secret, or one of digits, may by chance be a piece of a longer word or number. */
  readonly isWord: boolean;
  /** 0 for a plugin's own secrets, and more for those of a call or a caller. */
  readonly depth: number;
}

export function spellingsOf(secret: string, depth = 0): Spelling[] {
  const isWord = secret.length < LONG_SECRET || !/\D/.test(secret);
  return [...new Set([secret, ...encodedForms(secret)])].map((text) => ({
    text,
    unescaped: unescaped(text) || text,
    isWord: isWord && text === secret,
    depth,
  }));
}

/** The spellings that may occur in the text. It is a fast prefilter for `replaceSpellings`. */
export function spellingsIn(text: string, spellings: readonly Spelling[]): Spelling[] {
  const plain = unescaped(text);
  return spellings.filter(
    (one) => plain.includes(one.unescaped) || (plain !== text && text.includes(one.text)),
  );
}

/** A plugin's own spellings, and then those of each call or caller below it. */
export function byDepth(spellings: readonly Spelling[]): Spelling[][] {
  const depths = [...new Set(spellings.map(({ depth }) => depth))].sort((a, b) => a - b);
  return depths.map((depth) => spellings.filter((one) => one.depth === depth));
}

/** Each group of spellings gives way to those before it. */
export function replaceSpellings(
  text: string,
  groups: readonly (readonly Spelling[])[],
  replacement: string,
): string {
  const plain = unescaped(text);
  let inPlain: Range[] = [];
  let ranges: Range[] = [];
  for (const own of groups) {
    inPlain = withRangesOf(plain, own, 'unescaped', inPlain);
    // Search the raw text too: unescaping breaks a secret that ends in "%" if "4f" happens to follow it.
    ranges =
      plain === text
        ? inPlain
        : joined([...rangesInEscaped(text, inPlain), ...withRangesOf(text, own, 'text', ranges)]);
  }
  const pieces = ranges.map(([start], index) => text.slice(ranges[index - 1]?.[1] ?? 0, start));
  return [...pieces, text.slice(ranges.at(-1)?.[1] ?? 0)].join(replacement);
}

/**
 * Adds to the `earlier` ranges those of these spellings. One that starts or ends within an earlier range does not count:
 * a caller chooses their secrets, and could tell from what is masked whether they had guessed a part of the plugin's.
 */
function withRangesOf(
  text: string,
  spellings: readonly Spelling[],
  field: 'text' | 'unescaped',
  earlier: readonly Range[],
): Range[] {
  const within = new Uint8Array(earlier.at(-1)?.[1] ?? 0);
  for (const [start, end] of earlier) within.fill(1, start + 1, end);
  const ranges = earlier.map(([start, end]): Range => [start, end]);
  for (const { [field]: secret, isWord } of spellings) {
    for (let at = text.indexOf(secret); at >= 0; ) {
      const end = at + secret.length;
      const overlaps = within[at] || within[end];
      if (!overlaps && (!isWord || standsAlone(text, at, end))) ranges.push([at, end]);
      // One that does not count must not hide the next either.
      at = text.indexOf(secret, overlaps ? at + 1 : end);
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
