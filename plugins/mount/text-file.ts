import { readFileSync } from 'node:fs';

/** A file that a person wrote. UTF-16, which PowerShell writes, is refused, as it would pass for other text. */
export function readText(path: string): string {
  const text = new TextDecoder().decode(readFileSync(path));
  if (text.includes('\0')) throw new Error('it is not UTF-8; save it as that');
  return text;
}
