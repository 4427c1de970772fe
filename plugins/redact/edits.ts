// Replacements in a text: sorted lists of ranges, which never overlap.
import { escapeAround, placesIn, TextBuilder } from './escapes.js';
import { MARKER } from './marker.js';

export interface Range {
  readonly start: number;
  readonly end: number;
}

export interface Edit extends Range {
  /** Default: the marker. */
  readonly text?: string;
}

/** Yields each text to search and is given its ranges, so that one reader serves with pauses and without. */
export type Scan<T = readonly Edit[]> = Generator<[text: string, field?: string], T, readonly Range[]>;

/** Edits of the decoded form of `written`, as edits of that itself. */
export function asWritten(edits: readonly Edit[], written: string, escapes: RegExp): readonly Edit[] {
  if (edits.length === 0) return edits;
  const placeOf = placesIn(written, escapes);
  return edits.map(({ start, end, text }) => ({
    start: placeOf(start),
    end: placeOf(end),
    text: text && JSON.stringify(text).slice(1, -1),
  }));
}

/** As much of the range as splits no escape, if any. */
export function betweenEscapes(text: string, range: Range): Range[] {
  const start = escapeAround(text, range.start)?.[1] ?? range.start;
  const end = escapeAround(text, range.end)?.[0] ?? range.end;
  return end > start ? [{ start, end }] : [];
}

export function addAt(edits: Edit[], offset: number, more: readonly Edit[]): void {
  for (const { start, end, text } of more) edits.push({ start: start + offset, end: end + offset, text });
}

/** Edits that overlap become one. Of two with the same range, that of `first` stays. */
export function merge(first: readonly Edit[], second: readonly Edit[]): readonly Edit[] {
  if (first.length === 0 || second.length === 0) return first.length > 0 ? first : second;
  const merged: Edit[] = [];
  for (const edit of first.concat(second).sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (!last || edit.start >= last.end) merged.push(edit);
    else if (edit.end > last.end) merged[merged.length - 1] = { start: last.start, end: edit.end };
  }
  return merged;
}

export function apply(text: string, edits: readonly Edit[]): string {
  if (edits.length === 0) return text;
  const changed = new TextBuilder();
  let from = 0;
  for (const { start, end, text: replacement = MARKER } of edits) {
    changed.add(text.slice(from, start), replacement);
    from = end;
  }
  changed.add(text.slice(from));
  return changed.toString();
}
