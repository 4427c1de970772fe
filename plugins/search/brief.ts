// The brief form of the matches: one line about each tool, and as many of its parameters as the answer has room for.
import type { Listing } from 'flowforge-mcp';
import { firstLine } from './first-line.js';
import { Hints, wordStartsIn } from './hints.js';
import { type Shape, shapesOf } from './shape.js';
import { LEAST_DETAIL, type Style, signatureOf, typeOf } from './signature.js';

export interface Brief {
  readonly name: string;
  readonly description: string;
  readonly readOnlyHint: boolean;
  readonly parameters: string;
  /** The first fields of its output schema. */
  readonly returns?: string;
}

const CHARS_EACH = 380;
const MOST_CHARS_EACH = 1100;
/** So that a long answer stays under the default of `results.maxChars`. */
const MOST_CHARS = 18_000;
const LINE_CHARS = 110;
const MATCHES_WITH_LISTS = 2;
/** For reading the best match's schema. Later matches show less, so less of theirs is read. */
const MOST_STEPS = 2000;
const LEAST_STEPS = 200;
const MOST_DETAIL = 100;
/** Output fields are shown only after this many of the optional parameters. */
const OUTPUT_LATER = 6;

/** `listings` are best first, and a better match gets more of the room. */
export function briefsOf(listings: readonly Listing[], queries: readonly string[]): Brief[] {
  const room = Math.min(Math.max(CHARS_EACH * listings.length, MOST_CHARS_EACH), MOST_CHARS);
  const isAsked = wordMatcher(queries);
  const writers = listings.map(writerOf).map((writer, rank) => {
    const showsLists = rank < MATCHES_WITH_LISTS;
    const write = (detail: number, hints = new Hints()) => writer({ detail, isAsked, hints, showsLists });
    const fits = (detail: number) => lengthOf(write(detail)) <= MOST_CHARS_EACH;
    return { write, most: mostDetail(fits, shareOf(MOST_DETAIL, rank)) };
  });
  const writeAll = (detail: number) => {
    const hints = new Hints();
    return writers.map(({ write, most }, rank) => write(Math.min(shareOf(detail, rank), most), hints));
  };
  // Required parameters may run a little over.
  const roomAt = (detail: number) => (detail <= LEAST_DETAIL ? 1.25 * room : room);
  return writeAll(mostDetail((detail) => lengthOf(writeAll(detail)) <= roomAt(detail)));
}

function shareOf(detail: number, rank: number): number {
  return Math.max(detail / (1 + rank / 2), Math.min(detail, LEAST_DETAIL));
}

/** Remembers its answers, as each text is asked about at every level of detail. */
function wordMatcher(queries: readonly string[]): Style['isAsked'] {
  const asked = new Set(queries.flatMap(wordStartsIn));
  const known = new Map<string, boolean>();
  return (text) => {
    const isAsked = known.get(text) ?? wordStartsIn(text.slice(0, 64)).some((word) => asked.has(word));
    known.set(text, isAsked);
    return isAsked;
  };
}

/** Bisects for the most detail that fits. Below 0, not even a required parameter is shown. */
function mostDetail(fits: (detail: number) => boolean, most = MOST_DETAIL): number {
  if (fits(most)) return most;
  let [low, high] = [-1, most];
  while (high - low > 0.1) {
    const middle = (low + high) / 2;
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return low;
}

function lengthOf(value: unknown): number {
  return JSON.stringify(value).length;
}

function writerOf(listing: Listing, rank: number): (style: Style) => Brief {
  const { name, title = '', description, annotations, inputSchema = {}, outputSchema = {} } = listing;
  const line = firstLine(description || title, LINE_CHARS);
  const input = shapesOf(inputSchema, Math.max(MOST_STEPS / (1 + rank / 4), LEAST_STEPS));
  const output = shapesOf(outputSchema, LEAST_STEPS);
  const hasFields = (shapes: Shape[]) => shapes.some((shape) => !('type' in shape) || shape.type === '…');
  return (style) => ({
    name,
    description: line,
    readOnlyHint: annotations?.readOnlyHint === true,
    parameters: hasFields(input) ? signatureOf(input, style) : '',
    ...(hasFields(output) &&
      style.detail > OUTPUT_LATER && {
        returns: typeOf(output, { ...style, detail: style.detail - OUTPUT_LATER }),
      }),
  });
}
