// Escapes untrusted text, such as a tool's description, before it is printed to a terminal or a CI log.
import { unicodeEscape } from '../../rules/text/invisible.js';

/** Control and invisible characters. A joiner or emoji selector after a non-ASCII character is harmless, and stays. */
const UNSAFE =
  /(?!(?<=[^\0-~])(?:\u200C|\u200D|\uFE0F))[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** CI runners act on `##[command]` and `##vso[command]` anywhere in a line. */
const INLINE_COMMAND = /(?<=##(?:vso)?)\[/gi;

/** The text as one line that cannot move a terminal's cursor or start a workflow command. */
export function printable(text: string): string {
  return text
    .replace(UNSAFE, escaped)
    .replace(INLINE_COMMAND, '\\[')
    .replace(/^(\s*)::/, '$1\\::');
}

/** The same for JSON text, whose value does not change. */
export function printableJson(json: string): string {
  return json
    .replace(UNSAFE, (character) => (character === '\n' ? character : unicodeEscape(character)))
    .replace(INLINE_COMMAND, unicodeEscape);
}

function escaped(character: string): string {
  return { '\n': '\\n', '\r': '\\r', '\t': '\\t' }[character] ?? unicodeEscape(character);
}
