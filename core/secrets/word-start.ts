// Where a word begins, as part of an expression.

/** Not after a letter or digit, unless that ends an escape such as `\n`, `\u00a0`, `%20` or a terminal's colour. */
export const WORD_START = String.raw`(?:(?<![A-Za-z\d])|(?<=\\[nrt]|\\u[\da-fA-F]{4}|%[\dA-F]{2}|\[[\d;]{0,16}m))`;
