// Redacts one text. JSON and Base64 in it are decoded, so that they hide nothing and stay valid.
import { setImmediate } from 'node:timers/promises';
import { base64Runs } from './base64.js';
import { addAt, apply, asWritten, betweenEscapes, type Edit, merge, type Range, type Scan } from './edits.js';
import { decode, IN_JSON, IN_PROSE } from './escapes.js';
import { afterSpace, endOfValue, jsonSpans } from './json-spans.js';
import { inKeyLines, isKeyMarker } from './key-lines.js';
import { KeyNames } from './key-names.js';
import { MARKER } from './marker.js';

/** Gives the ranges of a text that must go, in order. `field` is the JSON key that the text is the value of. */
export interface RangeFinder {
  find(text: string, field?: string): readonly Range[];
  findAsync(text: string, field?: string): Promise<readonly Range[]>;
}

/** A longer text is worth pausing in. */
export const LONG_TEXT: number = 64 * 1024;
const MS_BETWEEN_PAUSES = 10;
/** How many times a text is decoded, as for JSON within a JSON string. Each time costs another scan. */
const MAX_LEVELS = 8;
/** A longer value is not scanned again beside its key. */
const LONGEST_WITH_KEY = 8192;
const LONGEST_KEY = 100;
const MAX_KNOWN_KEYS = 1000;
const RUNS_BETWEEN_PAUSES = 4096;
const NONE: readonly Edit[] = [];
const MAY_HAVE_SYNTAX = /[[{"\\%]/;

/** Not the suffix that keeps two keys apart. */
const isMatch = ({ start, end }: Edit) => end > start;

/** One for each result. */
export class TextRedactor {
  /** How many matches it has replaced. */
  count = 0;
  /** The objects of a list repeat their keys. */
  private readonly cleanKeys = new Set<string>();

  constructor(
    private readonly finder: RangeFinder,
    /** The operator's patterns, which may name a key too. */
    private readonly pairFinder?: RangeFinder,
  ) {}

  redact(text: string): string {
    const scan = this.editsIn(text, 0);
    let step = scan.next();
    while (!step.done) step = scan.next(this.finder.find(...step.value));
    return this.edited(text, step.value);
  }

  /** The same, but other calls run meanwhile. */
  async redactAsync(text: string, signal: AbortSignal): Promise<string> {
    const scan = this.editsIn(text, 0);
    let step = scan.next();
    for (let resumed = performance.now(); !step.done; ) {
      const [part, field] = step.value;
      step = scan.next(
        part.length > LONG_TEXT ? await this.finder.findAsync(part, field) : this.finder.find(part, field),
      );
      if (performance.now() - resumed < MS_BETWEEN_PAUSES) continue;
      await setImmediate(undefined, { signal });
      resumed = performance.now();
    }
    return this.edited(text, step.value);
  }

  private edited(text: string, edits: readonly Edit[]): string {
    for (const edit of edits) if (isMatch(edit)) this.count++;
    return apply(text, edits);
  }

  private *editsIn(text: string, level: number, field?: string): Scan {
    if (level === MAX_LEVELS) return yield [text, field];
    if (!MAY_HAVE_SYNTAX.test(text)) return yield* this.withBase64(yield [text, field], text, level);
    const edits: Edit[] = [];
    const keyLines: Edit[] = [];
    let from = 0;
    for (const [start, end] of jsonSpans(text)) {
      if (start > from) addAt(edits, from, yield* this.inProse(text.slice(from, start), level, field));
      const hasKeyMarker = yield* this.addJson(edits, text, { start, end }, level);
      if (hasKeyMarker) addAt(keyLines, 0, yield* inKeyLines(text, { start, end }));
      from = end;
    }
    if (text.length > from) addAt(edits, from, yield* this.inProse(text.slice(from), level, field));
    return merge(keyLines, edits);
  }

  /** A match of the Base64 itself comes first, since all of `Basic …` is secret and not just the address in it. */
  private *withBase64(plain: readonly Edit[], text: string, level: number): Scan {
    const edits: Edit[] = [];
    let runs = 0;
    for (const { start, end, encoded } of base64Runs(text)) {
      if (++runs % RUNS_BETWEEN_PAUSES === 0) yield [''];
      const inner = encoded ? yield* this.editsIn(encoded.text, level + 1) : NONE;
      if (!encoded || !inner.some(isMatch)) continue;
      this.count += inner.filter(isMatch).length - 1;
      edits.push({ start, end, text: encoded.encode(apply(encoded.text, inner)) });
    }
    return merge(plain, edits);
  }

  /** Here a backslash may or may not start an escape, so both readings are scanned. */
  private *inProse(text: string, level: number, field?: string): Scan {
    const plain = yield [text, field];
    const decoded = decode(text, IN_PROSE);
    if (decoded === text) return yield* this.withBase64(plain, text, level);
    const escaped = asWritten(yield* this.editsIn(decoded, level + 1, field), text, IN_PROSE);
    return merge(
      escaped,
      plain.flatMap((range) => betweenEscapes(text, range)),
    );
  }

  /** Gives whether a value is the first or last line of a private key. */
  private *addJson(edits: Edit[], text: string, span: Range, level: number): Scan<boolean> {
    let hasKeyMarker = false;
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
        if (this.withKey(key, digits, yield [digits, key], '').length > 0)
          edits.push({ start: at, end, text: `"${MARKER}"` });
      } else {
        const written = text.slice(at + 1, end - 1);
        const value = written.includes('\\') ? decode(written, IN_JSON) : written;
        const isKey = text[afterSpace(text, end)] === ':';
        if (isKey) key = value.slice(-LONGEST_KEY);
        else hasKeyMarker ||= isKeyMarker(value);
        const found = isKey
          ? yield* this.inKey(value, keys, level + 1)
          : this.withKey(key, value, yield* this.editsIn(value, level + 1, key), '"');
        addAt(edits, at + 1, asWritten(found, written, IN_JSON));
      }
      at = end;
    }
    return hasKeyMarker;
  }

  private *inKey(key: string, names: KeyNames, level: number): Scan {
    if (this.cleanKeys.has(key)) return NONE;
    const edits = yield* this.editsIn(key, level);
    if (edits.length === 0 && !key.includes(MARKER)) {
      if (this.cleanKeys.size < MAX_KNOWN_KEYS && key.length <= LONGEST_KEY) this.cleanKeys.add(key);
      return NONE;
    }
    const suffix = names.claim(apply(key, edits));
    return suffix ? [...edits, { start: key.length, end: key.length, text: suffix }] : edits;
  }

  /** Adds what a pattern finds in a value only with its key before it, as `"password":"…"`. */
  private withKey(key: string, value: string, edits: readonly Edit[], quote: string): readonly Edit[] {
    if (!this.pairFinder || !key || value.length > LONGEST_WITH_KEY || value === MARKER) return edits;
    const before = `"${key}":${quote}`;
    const ranges = this.pairFinder.find(before + value + quote);
    // A value that is JSON itself has been read with its own keys.
    if (ranges.length === 0 || !jsonSpans(value).next().done) return edits;
    const inValue = ranges.flatMap((range) => {
      const start = Math.max(range.start - before.length, 0);
      const end = Math.min(range.end - before.length, value.length);
      return betweenEscapes(value, { start, end });
    });
    return merge(inValue, edits);
  }
}
