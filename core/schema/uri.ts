// Normalizes URIs so that equivalent ones compare equal, and orders URI templates by how specific they are.

/** The scheme, and after any user name the host: the parts of a URI in which case means nothing. */
const CASELESS = /^([a-z][a-z\d+.-]*:)(?:(\/\/(?:[^/?#@]*@)?)([^/?#]*))?/i;
/** An escape in lower case, or of a character that needs none. */
const ODD_ESCAPE = /%(?:[a-f][\dA-Fa-f]|[\dA-F][a-f]|2[DE]|3\d|[46][1-9A-F]|[57][\dA]|5F|7E)/g;
const CAPITALS_OUTSIDE_ESCAPES = /(?<!%[\dA-F]?)[A-Z]+/g;

/** One spelling for all the URIs that RFC 3986 holds to be the same, whatever their case and escapes. */
export function normalizeUri(uri: string): string {
  return foldCase(normalizeEscapes(uri.replace(/%(?![\da-f]{2})/gi, '%25')));
}

/** Escapes what must be escaped, in capitals, and unescapes what never needs to be. */
export function normalizeEscapes(text: string): string {
  const respelled = text.replace(ODD_ESCAPE, (found) => {
    const character = String.fromCharCode(Number.parseInt(found.slice(1), 16));
    return /[\w.~-]/.test(character) ? character : found.toUpperCase();
  });
  // `Buffer` replaces lone surrogates, on which `encodeURI` throws. `encodeURI` also escapes `[`, `]` and `%`; undo
  // that.
  return encodeURI(Buffer.from(respelled).toString())
    .replaceAll('%5B', '[')
    .replaceAll('%5D', ']')
    .replaceAll('%25', '%');
}

/** Puts the scheme and the host in lower case. Every character keeps its position. */
export function foldCase(uri: string): string {
  const lower = (text: string) => text.replace(CAPITALS_OUTSIDE_ESCAPES, (found) => found.toLowerCase());
  return uri.replace(CASELESS, (_, scheme, user = '', host = '') => lower(scheme) + user + lower(host));
}

/** How much a URI template says about the URIs that it matches. */
export interface Specific {
  readonly literalLength: number;
  /** How many of its variables may hold slashes. */
  readonly wildcards: number;
}

/** Sorts the most specific template first. */
export function bySpecificity(a: Specific, b: Specific): number {
  return b.literalLength - a.literalLength || a.wildcards - b.wildcards;
}
