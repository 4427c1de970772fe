// Finds the lines of a text that contain a word. It uses no pattern, since a long one could take quadratic time.
import { slice } from './text.js';

/** Of a longer line, such as one of compact JSON, only the text around each match is shown. */
const MAX_LINE_CHARS = 600;
const CONTEXT_CHARS = 200;

export interface Matches {
  /** Each as `12: text`. A part of a long line is `12 (offset 3456): …text…`. */
  readonly lines: readonly string[];
  /** Where to go on, if there are more. */
  readonly next?: number;
  /** `false` if letter case had to be ignored. */
  readonly isExact: boolean;
}

/** The matches from `from` on, as many as fit `maxChars`. */
export function grep(text: string, wanted: string, from: number, maxChars: number): Matches {
  const forms = formsOf(wanted);
  const isExact = forms.some((form) => text.includes(form));
  const find = isExact ? finder(text, forms) : finder(lowerCase(text), forms.map(lowerCase));
  const context = Math.min(CONTEXT_CHARS, Math.floor(maxChars / 4));
  const lines: string[] = [];
  const line = { number: 0, start: 0, end: -1 };
  let left = maxChars;
  for (let match = find(from); match; ) {
    const { index, length } = match;
    while (line.end < index) {
      line.number++;
      line.start = line.end + 1;
      const end = text.indexOf('\n', line.start);
      line.end = end < 0 ? text.length : end;
    }
    const isLong = line.end - line.start > Math.min(MAX_LINE_CHARS, maxChars);
    const start = isLong ? Math.max(line.start, index - context) : line.start;
    const end = isLong ? Math.min(line.end, index + length + context) : line.end;
    const shown = slice(text, start, end).replace(/\r$/, '');
    const entry = isLong
      ? `${line.number} (offset ${start}): ${start > line.start ? '…' : ''}${shown}${end < line.end ? '…' : ''}`
      : `${line.number}: ${shown}`;
    left -= entry.length + 1;
    if (left < 0 && lines.length > 0) return { lines, next: index, isExact };
    lines.push(entry);
    // A match that the end of this part has split must still be found.
    match = find(Math.max(index + length, end < line.end ? end - length + 1 : end));
  }
  return { lines, isExact };
}

/** Gives the next match of any form, from a place that only moves on. */
function finder(text: string, forms: readonly string[]) {
  let ahead = forms.map((form) => ({ form, index: -1 }));
  return (from: number): { index: number; length: number } | undefined => {
    ahead = ahead
      .map(({ form, index }) => ({ form, index: index < from ? text.indexOf(form, from) : index }))
      .filter(({ index }) => index >= 0)
      .sort((a, b) => a.index - b.index);
    return ahead[0] && { index: ahead[0].index, length: ahead[0].form.length };
  };
}

/** The text as it is, and as the JSON writers of JavaScript, Python, PHP and Go give it. */
function formsOf(text: string): string[] {
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const json = JSON.stringify(text).slice(1, -1);
  const ascii = json.replace(/[^ -~]/g, escaped);
  return [...new Set([text, json, ascii, ascii.replaceAll('/', '\\/'), json.replace(/[<>&]/g, escaped)])];
}

/** Of the same length, which only "İ" would change. */
function lowerCase(text: string): string {
  return text.replaceAll('İ', 'i').toLowerCase();
}
