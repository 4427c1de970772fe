// Helpers for writing to a terminal: escaping, colour and messages on stderr.
import { printable } from './report/printable.js';

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };

export type Paint = (style: keyof typeof STYLES, text: string) => string;

/** By default, colour is on when stdout is a terminal and `NO_COLOR` is not set. */
export function painter(isColored: boolean = process.stdout.isTTY && !process.env.NO_COLOR): Paint {
  return (style, text) => (isColored ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text);
}

/** Escapes the control characters in untrusted text, except for line breaks and tabs. */
export function escapeControls(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, printable);
}

/** The text with a final newline. It is escaped for a terminal, and left exact for a pipe or file. */
export function shown(text: string, { isTTY }: { readonly isTTY?: boolean }): string {
  const lines = isTTY ? escapeControls(text) : text;
  return lines === '' || lines.endsWith('\n') ? lines : `${lines}\n`;
}

/** Prints a message on stderr, since stdout is for the command's result. */
export function tell(text: string): void {
  process.stderr.write(shown(text, process.stderr));
}

/** Whether an argument or a typed line was not UTF-8. Node replaces such bytes with U+FFFD. */
export function isGarbled(text: string): boolean {
  return text.includes('\uFFFD');
}
