import { printable } from './report/printable.js';

/** Foreign text with its lines and tabs, but nothing else that moves a cursor. */
export function inert(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, printable);
}

/** Whole lines for a stream: inert on a terminal, and exact for a program. */
export function shown(text: string, { isTTY }: { readonly isTTY?: boolean }): string {
  const lines = isTTY ? inert(text) : text;
  return lines === '' || lines.endsWith('\n') ? lines : `${lines}\n`;
}

/** Says something that is not the command's result. */
export function tell(text: string): void {
  process.stderr.write(shown(text, process.stderr));
}

/** Node decodes the command line and typed lines itself, and puts U+FFFD in the place of what is not UTF-8. */
export function isGarbled(text: string): boolean {
  return text.includes('\uFFFD');
}
