/** The scheme, and after any user name the host: the parts of a URI in which case means nothing. */
const CASELESS = /^([a-z][a-z\d+.-]*:)(?:(\/\/(?:[^/?#@]*@)?)([^/?#]*))?/i;
const ESCAPE_OR_FORBIDDEN = /%[\da-f]{2}|[^\w.~:/?#[\]@!$&'()*+,;=%-]+/gi;

/** One spelling for all the URIs that RFC 3986 holds to be the same, whatever their case and escapes. */
export function normalizeUri(uri: string): string {
  return foldCase(normalizeEscapes(uri.replace(/%(?![\da-f]{2})/gi, '%25')));
}

/** Escapes what must be escaped, in capitals, and unescapes what never needs to be. */
export function normalizeEscapes(text: string): string {
  return text.replace(ESCAPE_OR_FORBIDDEN, (found) => {
    // The buffer replaces half a character, on which encodeURIComponent throws.
    if (!found.startsWith('%')) return encodeURIComponent(Buffer.from(found).toString());
    const character = String.fromCharCode(Number.parseInt(found.slice(1), 16));
    return /[\w.~-]/.test(character) ? character : found.toUpperCase();
  });
}

/** Puts the scheme and the host in lower case. Every character keeps its position. */
export function foldCase(uri: string): string {
  const lower = (text: string) =>
    text.replace(/%[\dA-F]{2}|[A-Z]/g, (found) => (found.length > 1 ? found : found.toLowerCase()));
  return uri.replace(CASELESS, (_, scheme, user = '', host = '') => lower(scheme) + user + lower(host));
}

/** How much a URI template says about the URIs that it matches. */
export interface Specific {
  readonly literalLength: number;
  /** How many of its variables may hold slashes. */
  readonly wildcards: number;
}

/** Sorts templates so that, of those that match a URI, the first says most about it. */
export function bySpecificity(a: Specific, b: Specific): number {
  return b.literalLength - a.literalLength || a.wildcards - b.wildcards;
}
