// Helpers for the text of a result.
import { isSafeToParse, parseJson } from 'flowforge-mcp';

/** JSON that would take over eight times this once parsed is treated as plain text. */
const MAX_JSON_BYTES = 32 * 1024 * 1024;
const MAX_WRAPPER_CHARS = 100;

/** The object or array that a text holds, if it is JSON. */
export function jsonIn(text: string): object | undefined {
  if (!/^\s*[[{]/.test(text) || !isSafeToParse(text, MAX_JSON_BYTES)) return undefined;
  try {
    return parseJson(text) as object;
  } catch {
    return undefined;
  }
}

/** Whether JSON only wraps a text, as a file server's structured content does. It then adds nothing to it. */
export function wraps(json: string, text: string): boolean {
  const string = json.length > text.length ? JSON.stringify(text) : undefined;
  return string !== undefined && json.length < string.length + MAX_WRAPPER_CHARS && json.includes(string);
}

/** As `text.slice`, but each end moves back if it would split a surrogate pair. */
export function slice(text: string, from: number, to: number): string {
  const whole = (at: number) => (at > 0 && (text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at);
  return text.slice(whole(Math.max(from, 0)), whole(to));
}

/** A preview only has to show what a result is like, so it takes a part of the limit. */
export function previewChars(maxChars: number): number {
  return Math.ceil(maxChars / 6);
}
