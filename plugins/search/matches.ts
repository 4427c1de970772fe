// Shortens the listings that a search found, so that they fit one result.
import { clip, type Listing, stringifyJson } from 'flowforge-mcp';
import type { Brief } from './brief.js';

/** Past this, a listing loses the fields that a model does not need for a call. */
const LARGE_BYTES = 128 * 1024;
/** For the JSON around the listings. */
const OVERHEAD_BYTES = 200;
const TOO_LARGE =
  'Its input schema is too large to show. A call with wrong arguments says what they should be.';

/** The whole listings and then the brief ones, shortened to fit one result. A large one never crowds out the others. */
export function fitMatches(
  listings: readonly Listing[],
  briefs: readonly Brief[],
  note: string,
  resultBytes: number,
): (Listing | Brief)[] {
  let left = resultBytes - OVERHEAD_BYTES - bytesOf(note);
  const choices: Sized[][] = [];
  for (const forms of [...listings.map(formsOf), ...briefs.map((brief) => [sized(brief)])]) {
    const least = Math.min(...forms.map(({ bytes }) => bytes));
    // The best match is always given, so that a tiny limit is an error and not "nothing found".
    if (least > left && choices.length > 0) break;
    left -= least;
    choices.push(forms.map(({ listing, bytes }) => ({ listing, bytes: bytes - least })));
  }
  return choices.map((forms) => {
    const chosen = forms.find(({ bytes }) => bytes <= Math.max(left, 0)) as Sized;
    left -= chosen.bytes;
    return chosen.listing;
  });
}

interface Sized {
  readonly listing: Listing | Brief;
  readonly bytes: number;
}

/** The fullest first. */
function formsOf(listing: Listing): Sized[] {
  const { name, description = '', inputSchema, annotations } = listing;
  const hints = Object.fromEntries(
    Object.entries(annotations ?? {}).filter(([, hint]) => typeof hint === 'boolean'),
  );
  const whole = sized(listing);
  return [
    ...(whole.bytes <= LARGE_BYTES ? [whole] : []),
    sized({ name, description, inputSchema, annotations: hints }),
    sized({ name, description: clip(description, 2000), inputSchema, annotations: hints }),
    sized({
      name,
      description: `${clip(description, 200)} ${TOO_LARGE}`,
      inputSchema: { type: 'object' },
      annotations: hints,
    }),
  ];
}

function sized(listing: Listing | Brief): Sized {
  return { listing, bytes: bytesOf(listing) };
}

/** A result has each value twice: as structured content, and as JSON text. */
function bytesOf(value: unknown): number {
  const json = stringifyJson(value);
  return Buffer.byteLength(json) + Buffer.byteLength(JSON.stringify(json));
}
