// Finds secrets in a text. It compiles no pattern, since a caller chooses how many secrets there are and how long.
import { encodedForms, LONG_SECRET, type Range, rangesInEscaped, unescaped } from './encodings.js';

/** One spelling of a secret. */
export interface Form {
  readonly text: string;
  readonly unescaped: string;
  /** A short secret, or one of digits, may by chance be a piece of a longer word or number. */
  readonly isWord: boolean;
}

export function formsOf(secret: string): Form[] {
  const isWord = secret.length < LONG_SECRET || !/\D/.test(secret);
  return [...new Set([secret, ...encodedForms(secret)])].map((text) => ({
    text,
    unescaped: unescaped(text) || text,
    isWord: isWord && text === secret,
  }));
}

/** Those of the forms that the text may hold. */
export function formsIn(text: string, forms: readonly Form[]): Form[] {
  const plain = unescaped(text);
  return forms.filter(
    (form) => plain.includes(form.unescaped) || (plain !== text && text.includes(form.text)),
  );
}

export function replaceForms(text: string, forms: readonly Form[], replacement: string): string {
  const plain = unescaped(text);
  let ranges = rangesOf(plain, forms, 'unescaped');
  // The text around a secret may form an escape with its edge, as "100%" does before "4f".
  if (plain !== text) ranges = joined([...rangesInEscaped(text, ranges), ...rangesOf(text, forms, 'text')]);
  const pieces = ranges.map(([start], index) => text.slice(ranges[index - 1]?.[1] ?? 0, start));
  return [...pieces, text.slice(ranges.at(-1)?.[1] ?? 0)].join(replacement);
}

function rangesOf(text: string, forms: readonly Form[], spelling: 'text' | 'unescaped'): Range[] {
  const ranges: Range[] = [];
  for (const { [spelling]: secret, isWord } of forms) {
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

/** In order, with those that overlap as one. */
function joined(ranges: Range[]): Range[] {
  const all: Range[] = [];
  for (const [start, end] of ranges.sort(([a], [b]) => a - b)) {
    const last = all.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else all.push([start, end]);
  }
  return all;
}
