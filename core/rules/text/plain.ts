const BEYOND_PLAIN = /[^\t\n -~\u2010-\u2027\u2190-\u2193]/;

/**
 * Whether text is only ASCII, typographic punctuation and arrows. Patterns with Unicode properties are slow
 * to compile and to run, and the rules run at every startup, so such text takes a shorter way.
 */
export function isPlain(text: string): boolean {
  return !BEYOND_PLAIN.test(text);
}
