// Redacts one text. JSON in it is read value by value, so that it stays valid and its escapes hide nothing.
import { addAt, apply, asWritten, type Edit, merge, type Range } from './edits.js';
import { decode, escapeAround, IN_JSON, IN_PROSE } from './escapes.js';
import { afterSpace, endOfValue, jsonSpans } from './json-spans.js';
import { MARKER } from './marker.js';

/** The ranges of a text that must go, in order. `field` is the JSON key that the text is the value of. */
export type Find = (text: string, field?: string) => readonly Range[];

/** How many times a text is decoded, as for JSON within a JSON string. Each time costs another scan. */
const MAX_LEVELS = 8;
/** A longer value is not scanned again beside its key. */
const LONGEST_WITH_KEY = 8192;
const LONGEST_KEY = 100;
const MAX_KNOWN_KEYS = 1000;
const NONE: readonly Edit[] = [];
const MAY_HAVE_SYNTAX = /[[{"\\%]/;

/** One for each result. */
export class TextRedactor {
  /** How many matches it has replaced. */
  count = 0;
  /** The objects of a list repeat their keys. */
  private readonly cleanKeys = new Set<string>();

  constructor(
    private readonly find: Find,
    /** The operator's patterns, which may name a key too. */
    private readonly findInPair?: Find,
  ) {}

  redact(text: string): string {
    const edits = this.editsIn(text, 0);
    for (const { start, end } of edits) if (end > start) this.count++;
    return apply(text, edits);
  }

  private editsIn(text: string, level: number, field?: string): readonly Edit[] {
    if (level === MAX_LEVELS || !MAY_HAVE_SYNTAX.test(text)) return this.find(text, field);
    const edits: Edit[] = [];
    let from = 0;
    const addProse = (to: number) => {
      if (to > from) addAt(edits, from, this.inProse(text.slice(from, to), level, field));
    };
    for (const [start, end] of jsonSpans(text)) {
      addProse(start);
      this.addJson(edits, text, { start, end }, level);
      from = end;
    }
    addProse(text.length);
    return edits;
  }

  /** Here a backslash may or may not start an escape, so both readings are scanned. */
  private inProse(text: string, level: number, field?: string): readonly Edit[] {
    const decoded = decode(text, IN_PROSE);
    if (decoded === text) return this.find(text, field);
    const plain = this.find(text, field).flatMap((range) => {
      const start = escapeAround(text, range.start)?.[1] ?? range.start;
      const end = escapeAround(text, range.end)?.[0] ?? range.end;
      return end > start ? { start, end } : [];
    });
    return merge(asWritten(this.editsIn(decoded, level + 1, field), text, IN_PROSE), plain);
  }

  private addJson(edits: Edit[], text: string, span: Range, level: number): void {
    const keys = new KeyNames();
    let key = '';
    for (let at = span.start; at < span.end; ) {
      const character = text.charAt(at);
      if (character === '{') keys.open();
      else if (character === '}') {
        keys.close();
        key = '';
      }
      if (character !== '"' && character !== '-' && (character < '0' || character > '9')) {
        at++;
        continue;
      }
      const end = endOfValue(text, at);
      if (character !== '"') {
        const digits = text.slice(at, end);
        if (this.withKey(key, digits, this.find(digits, key), '').length > 0)
          edits.push({ start: at, end, text: `"${MARKER}"` });
      } else {
        const written = text.slice(at + 1, end - 1);
        const value = written.includes('\\') ? decode(written, IN_JSON) : written;
        const isKey = text[afterSpace(text, end)] === ':';
        if (isKey) key = value.slice(-LONGEST_KEY);
        const found = isKey
          ? this.inKey(value, keys, level + 1)
          : this.withKey(key, value, this.editsIn(value, level + 1, key), '"');
        addAt(edits, at + 1, asWritten(found, written, IN_JSON));
      }
      at = end;
    }
  }

  private inKey(key: string, names: KeyNames, level: number): readonly Edit[] {
    if (this.cleanKeys.has(key)) return NONE;
    const edits = this.editsIn(key, level);
    if (edits.length === 0 && !key.includes(MARKER)) {
      if (this.cleanKeys.size < MAX_KNOWN_KEYS && key.length <= LONGEST_KEY) this.cleanKeys.add(key);
      return NONE;
    }
    const suffix = names.claim(apply(key, edits));
    return suffix ? [...edits, { start: key.length, end: key.length, text: suffix }] : edits;
  }

  /** Adds what a pattern finds in a value only with its key before it, as `"password":"…"`. */
  private withKey(key: string, value: string, edits: readonly Edit[], quote: string): readonly Edit[] {
    if (!this.findInPair || !key || value.length > LONGEST_WITH_KEY || value === MARKER) return edits;
    const before = `"${key}":${quote}`;
    const ranges = this.findInPair(before + value + quote);
    // A value that is JSON itself has been read with its own keys.
    if (ranges.length === 0 || !jsonSpans(value).next().done) return edits;
    const inValue = ranges.flatMap((range) => {
      const start = Math.max(range.start - before.length, 0);
      const end = Math.min(range.end - before.length, value.length);
      return end > start && !escapeAround(value, start) && !escapeAround(value, end) ? { start, end } : [];
    });
    return merge(edits, inValue);
  }
}

/** Keeps the redacted keys of each open object apart, since a parser keeps only one value of a key. */
class KeyNames {
  private readonly byDepth = new Map<number, { readonly names: Set<string>; last: number }>();
  private depth = 0;

  open(): void {
    this.depth++;
  }

  close(): void {
    this.byDepth.delete(this.depth--);
  }

  /** What to add to the name, such as " 2", to make it the only one. */
  claim(name: string): string {
    const taken = this.byDepth.get(this.depth) ?? { names: new Set(), last: 1 };
    this.byDepth.set(this.depth, taken);
    let suffix = '';
    while (taken.names.has(name + suffix)) suffix = ` ${++taken.last}`;
    taken.names.add(name + suffix);
    return suffix;
  }
}
