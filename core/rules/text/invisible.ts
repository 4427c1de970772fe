// Finds invisible Unicode characters, except those that emoji and some scripts need.

const PLAIN = /^[\t\n -~]*$/;

const INVISIBLE = /(?![\t\n]|\r\n)[\p{Cc}\p{Default_Ignorable_Code_Point}\uFFF9-\uFFFB]/gu;

const scripts = (names: string): string => `[${names.replace(/(\w+)\s*/g, '\\p{sc=$1}')}]`;

const JOINING = scripts(`Arabic Syriac Nko Mongolian Devanagari Bengali Gurmukhi Gujarati Oriya Tamil Telugu
  Kannada Malayalam Sinhala Myanmar Khmer Tibetan`);
const RIGHT_TO_LEFT = scripts('Arabic Hebrew Syriac Thaana');

const tags = (code: string): string =>
  String.fromCodePoint(...Array.from(code, (letter) => 0xe0000 + letter.charCodeAt(0)), 0xe007f);

/** Legitimate uses of an invisible character. Each allows only one, so a run of them cannot carry a message. */
const SHAPING = [
  String.raw`(?<=\p{Extended_Pictographic}[\uFE0F\p{Emoji_Modifier}]?)\u200D(?=\p{Extended_Pictographic})`,
  String.raw`(?<=\p{Extended_Pictographic})[\uFE0E\uFE0F]`,
  String.raw`(?<=[\d#*])\uFE0F(?=\u20E3)`,
  String.raw`(?<=${JOINING}\p{Mn}{0,3}(?<!\p{DI}))[\u200C\u200D]`,
  String.raw`(?<=\p{sc=Han})[\uFE00-\uFE02\u{E0100}-\u{E011F}]`,
  String.raw`(?<=${RIGHT_TO_LEFT}[\p{P} ]?(?<!\p{DI}))[\u200E\u200F\u061C]`,
  String.raw`[\u200E\u200F\u061C](?=(?!\p{DI})${RIGHT_TO_LEFT})`,
  // The flags of England, Scotland and Wales are the only emoji made of tag characters.
  String.raw`\u{1F3F4}(?:${['gbeng', 'gbsct', 'gbwls'].map(tags).join('|')})`,
].join('|');

// Built on first use: it is slow to compile, and most listings never need it.
let shaping: RegExp | undefined;

/** The distinct characters that a reviewer of this text would not see, as `U+200B`. */
export function invisibleCharacters(text: string): string[] {
  if (PLAIN.test(text) || text.search(INVISIBLE) === -1) return [];
  shaping ??= new RegExp(SHAPING, 'gu');
  return Array.from(new Set(text.replace(shaping, ' ').match(INVISIBLE)), codePointName);
}

/** Also odd spaces, and what a font has no shape for. */
const UNREADABLE = /(?![\t\n ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

/** The text with every such character as a JSON escape, even one that an emoji needs. Line breaks and tabs stay. */
export function escapeInvisible(text: string): string {
  return text.replace(UNREADABLE, unicodeEscape);
}

export function unicodeEscape(character: string): string {
  return character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function codePointName(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
}
