// What every rule is compiled to, and the search that the built-in rules share.

/** Takes a match, from `start` up to but not including `end`. Matches may overlap. */
export type Report = (start: number, end: number) => void;

/** `field` is the name of the JSON field that holds the text, if any. */
export interface Detector {
  /** A quick check of a short text. False means that `scan` would report nothing. */
  mayMatch(text: string, field?: string): boolean;
  /** Yields after each slice of the text. */
  scan(text: string, report: Report, field?: string): Iterable<void>;
}

/** Looks at the text around `index`, and reports what it finds. May return where the search goes on. */
export type Reader = (text: string, index: number, report: Report) => number | undefined;

/** How many characters are searched between two yields. */
export const SLICE = 65_536;
/** A trigger must match within this many characters, or the end of a slice could hide it. */
const OVERLAP = 8192;
/** How far a trigger may look back. */
const LOOKBEHIND = 32;

/** Calls `read` wherever `trigger` matches. The trigger sees only a slice, so it is the reader that decides. */
export function triggeredBy(trigger: RegExp, read: Reader): Detector {
  const search = new RegExp(trigger, `${trigger.flags}g`);
  return {
    mayMatch: (text) => trigger.test(text),
    *scan(text, report) {
      for (let from = 0; from < text.length; ) {
        const [start, to] = [Math.max(0, from - LOOKBEHIND), from + SLICE];
        const slice = text.slice(start, to + OVERLAP);
        while (from < to) {
          search.lastIndex = from - start;
          const index = start + (search.exec(slice)?.index ?? Infinity);
          from = index < to ? (read(text, index, report) ?? index + 1) : to;
        }
        yield;
      }
    },
  };
}

/** Runs a sticky expression at one place. */
export function matchAt(sticky: RegExp, text: string, index: number): RegExpExecArray | null {
  sticky.lastIndex = index;
  return sticky.exec(text);
}
