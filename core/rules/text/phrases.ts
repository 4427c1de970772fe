// Matches words and phrases in descriptions. ASCII text skips the Unicode patterns, which are slow to compile.
const BEYOND_ASCII = /[^\0-\x7f]/;
const WORD_CHARACTER = /[\p{L}\p{N}\p{M}_]/u;

/** Scripts that put no space around a word, or that attach particles to it. */
export const UNSPACED: RegExp = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;

export function isAscii(text: string): boolean {
  return !BEYOND_ASCII.test(text);
}

export function hasLetter(text: string): boolean {
  return /[a-z]/i.test(text) || (!isAscii(text) && /\p{L}/u.test(text));
}

export function setOf(words: string): ReadonlySet<string> {
  return new Set(words.split(/\s+/));
}

/** A pattern for any of these, as whole words in any letter case. A space in one stands for any gap. */
export function anyOf(...patterns: string[]): RegExp {
  return new RegExp(`\\b(?:${patterns.join('|').replaceAll(' ', '\\s{1,40}')})(?!\\w)`, 'i');
}

/** Makes letter case and line breaks irrelevant. */
export function fold(text: string): string {
  return text.toLowerCase().replace(/\s{2,}|[^\S ]/g, ' ');
}

export function hasAnyPhrase(text: string, phrases: readonly string[]): boolean {
  const folded = fold(text);
  return phrases.some((phrase) => splitAtPhrase(folded, phrase).length > 1);
}

/** Like `text.split(phrase)`, but only where the phrase stands as whole words. */
export function splitAtPhrase(text: string, phrase: string): string[] {
  if (!phrase) return [text];
  const pieces: string[] = [];
  let from = 0;
  for (let at = text.indexOf(phrase); at !== -1; at = text.indexOf(phrase, at + phrase.length)) {
    if (isInsideWord(text, at) || isInsideWord(text, at + phrase.length)) continue;
    pieces.push(text.slice(from, at));
    from = at + phrase.length;
  }
  pieces.push(text.slice(from));
  return pieces;
}

function isInsideWord(text: string, at: number): boolean {
  if (joins(text.charAt(at - 1)) && joins(text.charAt(at))) return true;
  // "1.5" names neither 1 nor 5.
  return /^.?\d\.\d/.test(text.slice(Math.max(0, at - 2), at + 2));
}

function joins(character: string): boolean {
  if (character < '\x80') return /\w/.test(character);
  return WORD_CHARACTER.test(character) && !UNSPACED.test(character);
}
