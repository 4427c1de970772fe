// Finds a private key that JSON holds line by line, as a notebook, a diff or a search's hits do.
import { addAt, asWritten, type Edit, type Range, type Scan } from './edits.js';
import { decode, IN_JSON, TextBuilder } from './escapes.js';
import { afterSpace, endOfValue } from './json-spans.js';
import { ANY_MARKER } from './rules/private-key.js';

export const LONGEST_LINE = 256;
/** Such a value is read as JSON by itself. */
const HAS_JSON = /^\s*[[{][\s[{]*["\d-]/;

interface Line {
  /** The last key before it. The lines of one text have the same. */
  readonly field: string;
  readonly start: number;
  readonly written: string;
  readonly value: string;
}

/** Whether it is the first or last line of a private key. */
export function isKeyMarker(line: string): boolean {
  return line.length <= LONGEST_LINE && ANY_MARKER.test(line);
}

/** Scans the values of each field that has such a line as one text. It reads the span again rather than hold its values. */
export function* inKeyLines(text: string, span: Range): Scan {
  const texts = new Map<string, TextBuilder>();
  for (const { field, value } of linesIn(text, span))
    if (isKeyMarker(value)) texts.set(field, new TextBuilder());
  for (const { field, value } of linesIn(text, span)) texts.get(field)?.add(value, '\n');
  const found = new Map<string, { ranges: readonly Range[]; next: number; offset: number }>();
  for (const [field, lines] of texts) found.set(field, { ranges: yield [`${lines}`], next: 0, offset: 0 });
  const edits: Edit[] = [];
  for (const { field, start, written, value } of linesIn(text, span)) {
    const list = found.get(field);
    if (!list) continue;
    const { ranges, offset } = list;
    list.offset += value.length + 1;
    const inLine: Range[] = [];
    for (let range = ranges[list.next]; range && range.start < list.offset; range = ranges[++list.next]) {
      const [from, to] = [Math.max(range.start - offset, 0), Math.min(range.end - offset, value.length)];
      // A match within one line is found with that value.
      if (to > from && to - from < range.end - range.start) inLine.push({ start: from, end: to });
      if (range.end > list.offset) break;
    }
    addAt(edits, start, asWritten(inLine, written, IN_JSON));
  }
  return edits;
}

function* linesIn(text: string, span: Range): Generator<Line> {
  let field = '';
  for (let at = text.indexOf('"', span.start); at >= 0 && at < span.end; ) {
    const end = endOfValue(text, at);
    const written = text.slice(at + 1, end - 1);
    const value = decode(written, IN_JSON).trimEnd();
    // The keys may be the lines' numbers.
    if (text[afterSpace(text, end)] === ':') field = /^\d+$/.test(value) ? '' : value;
    else if (value.length <= LONGEST_LINE && !HAS_JSON.test(value))
      yield { field, start: at + 1, written, value };
    at = text.indexOf('"', end);
  }
}
