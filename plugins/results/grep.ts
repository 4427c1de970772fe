// Finds the lines of a text that contain a word.
import { slice } from './text.js';

/** Of a longer line, such as one of compact JSON, only the text around each match is shown. */
const MAX_LINE_CHARS = 600;
const CONTEXT_CHARS = 200;

export interface Matches {
  /** Each as `12: text`. A part of a long line is `12 (offset 3456): …text…`. */
  readonly lines: readonly string[];
  /** Where to go on, if there are more. */
  readonly next?: number;
}

/** The matches from `from` on, as many as fit `maxChars`. It goes over the text once. */
export function grep(text: string, pattern: RegExp, from: number, maxChars: number): Matches {
  const lines: string[] = [];
  const line = { number: 0, start: 0, end: -1 };
  let left = maxChars;
  pattern.lastIndex = from;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const { index } = match;
    while (line.end < index) {
      line.number++;
      line.start = line.end + 1;
      const end = text.indexOf('\n', line.start);
      line.end = end < 0 ? text.length : end;
    }
    const isLong = line.end - line.start > Math.min(MAX_LINE_CHARS, maxChars);
    const context = Math.min(CONTEXT_CHARS, Math.floor(maxChars / 4));
    const start = isLong ? Math.max(line.start, index - context) : line.start;
    const end = isLong ? Math.min(line.end, pattern.lastIndex + context) : line.end;
    const shown = slice(text, start, end).replace(/\r$/, '');
    const entry = isLong
      ? `${line.number} (offset ${start}): ${start > line.start ? '…' : ''}${shown}${end < line.end ? '…' : ''}`
      : `${line.number}: ${shown}`;
    left -= entry.length + 1;
    if (left < 0 && lines.length > 0) return { lines, next: index };
    lines.push(entry);
    // A match that the end of this part has split must still be found.
    pattern.lastIndex = Math.max(pattern.lastIndex, end < line.end ? end - match[0].length + 1 : end);
  }
  return { lines };
}

/** Matches this text as it is, or as JSON writes it. */
export function literal(text: string, flags = ''): RegExp {
  const escaped = JSON.stringify(text).slice(1, -1);
  const ascii = escaped.replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const forms = [...new Set([text, escaped, ascii])].map((form) =>
    form.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'),
  );
  return new RegExp(forms.join('|'), `g${flags}`);
}
