// The brief form of the matches: one line about each tool, and as many of its parameters as the answer has room for.
import type { Listing } from 'flowforge-mcp';
import { firstLine } from './first-line.js';
import { type Shape, shapesOf } from './shape.js';
import { LEAST_DETAIL, type Style, signatureOf } from './signature.js';

export interface Brief {
  readonly name: string;
  readonly description: string;
  readonly readOnlyHint: boolean;
  readonly parameters: string;
  /** The first fields of its output schema. */
  readonly returns?: string;
}

const CHARS_EACH = 370;
const LEAST_CHARS = 900;
/** So that a long answer stays under the default of `results.maxChars`. */
const MOST_CHARS = 20_000;
const LINE_CHARS = 110;
const MOST_DETAIL = 100;
/** Output fields are shown only after this many of the optional parameters. */
const OUTPUT_LATER = 6;

/** `listings` are best first, and a better match gets more of the room. */
export function briefsOf(listings: readonly Listing[], queries: readonly string[]): Brief[] {
  const room = Math.min(Math.max(CHARS_EACH * listings.length, LEAST_CHARS), MOST_CHARS);
  const isAsked = wordMatcher(queries);
  const writers = listings.map(writerOf);
  const write = (detail: number) => {
    const hints = new Set<string>();
    const detailAt = (rank: number) => Math.max(detail / (1 + rank / 2), Math.min(detail, LEAST_DETAIL));
    return writers.map((writer, rank) => writer({ detail: detailAt(rank), isAsked, hints }));
  };
  // Bisects for the most detail that fits. Below 0, not even a required parameter is shown.
  let [fits, overflows] = [-1, MOST_DETAIL];
  while (overflows - fits > 0.1) {
    const detail = (fits + overflows) / 2;
    const allowed = detail <= LEAST_DETAIL ? 1.25 * room : room;
    if (JSON.stringify(write(detail)).length <= allowed) fits = detail;
    else overflows = detail;
  }
  return write(fits);
}

function writerOf(listing: Listing): (style: Style) => Brief {
  const { name, title = '', description, annotations, inputSchema = {}, outputSchema = {} } = listing;
  const line = firstLine(description || title, LINE_CHARS);
  const [input, output] = [inputSchema, outputSchema].map(shapesOf) as [Shape[], Shape[]];
  const hasFields = (shapes: Shape[]) => shapes.some((shape) => !('type' in shape) || shape.type === '…');
  return (style) => ({
    name,
    description: line,
    readOnlyHint: annotations?.readOnlyHint === true,
    parameters: hasFields(input) ? signatureOf(input, style) : '',
    ...(hasFields(output) &&
      style.detail > OUTPUT_LATER && {
        returns: signatureOf(output, { ...style, detail: style.detail - OUTPUT_LATER }),
      }),
  });
}

/** Words are compared by their first letters, so that "close" finds `closed`. */
function wordMatcher(queries: readonly string[]): (text: string) => boolean {
  const startsIn = (text: string) =>
    (text.match(/\p{Lu}?\p{Ll}{3,}|\p{Lu}{3,}/gu) ?? []).map((word) => word.slice(0, 4).toLowerCase());
  const asked = new Set(queries.flatMap(startsIn));
  return (text) => startsIn(text.slice(0, 64)).some((start) => asked.has(start));
}
