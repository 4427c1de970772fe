import type { UriTemplate } from './uri-template.js';

/** The scheme, and after any user name the host: the parts of a URI in which case means nothing. */
const CASELESS = /^([a-z][a-z\d+.-]*:)(?:(\/\/(?:[^/?#@]*@)?)([^/?#]*))?/i;
const ESCAPE_OR_FORBIDDEN = /%[\da-f]{2}|[^\w.~:/?#[\]@!$&'()*+,;=-]/gi;

/** One spelling for all the URIs that RFC 3986 holds to be the same, whatever their case and escapes. */
export function normalizeUri(uri: string): string {
  const escaped = Buffer.from(uri).toString('latin1').replace(ESCAPE_OR_FORBIDDEN, normalizeByte);
  return escaped.replace(
    CASELESS,
    (_, scheme: string, user = '', host = '') =>
      scheme.toLowerCase() + user + host.toLowerCase().replace(/%../g, normalizeByte),
  );
}

function normalizeByte(written: string): string {
  const byte = written.length === 3 ? Number.parseInt(written.slice(1), 16) : written.charCodeAt(0);
  const character = String.fromCharCode(byte);
  return /[\w.~-]/.test(character) ? character : `%${byte.toString(16).toUpperCase().padStart(2, '0')}`;
}

/** Sorts templates so that, of those that match a URI, the first says most about it. */
export function bySpecificity(a: UriTemplate, b: UriTemplate): number {
  return b.literalLength - a.literalLength;
}
