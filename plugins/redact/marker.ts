// What takes a match's place, and how to recognise it in a call's arguments.
import { base64Runs } from './base64.js';

export const MARKER = '[redacted]';
/** In a URI, which cannot have brackets. */
export const URI_MARKER = '%5Bredacted%5D';

/** The Base64 characters that only the marker decides, for each of the three places where it can start in a group. Lines may be wrapped. */
const IN_BASE64 = [0, 1, 2].map((before) => {
  const encoded = Buffer.from(' '.repeat(before) + MARKER).toString('base64');
  const own = encoded.slice(Math.ceil((before * 4) / 3), Math.floor(((before + MARKER.length) * 4) / 3));
  return [...own].join('\\s{0,2}');
});
const ANY_FORM = new RegExp(['\\[redacted\\]', '%5[Bb]redacted%5[Dd]', ...IN_BASE64].join('|'));

/** Whether a key or a text at any depth has the marker, as it is, in a URL or in Base64. */
export function carriesMarker(args: object): boolean {
  const values = new Set<unknown>([args]);
  for (const value of values) {
    if (value instanceof Uint8Array) values.add(Buffer.from(value).toString('latin1'));
    else if (value instanceof URL) values.add(value.href);
    else if (typeof value === 'string') {
      if (ANY_FORM.test(value)) return true;
      // It may be in Base64 twice, or in UTF-16.
      for (const { encoded } of base64Runs(value)) values.add(encoded?.text);
    } else if (typeof value === 'object' && value !== null) {
      const members = Symbol.iterator in value ? (value as Iterable<unknown>) : Object.entries(value).flat();
      for (const member of members) values.add(member);
    }
  }
  return false;
}
