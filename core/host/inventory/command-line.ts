// Writes a command for a person to paste into a POSIX shell.
import type { Config } from '../../config/schema.js';

/** Whether a process can be given this text as an argument. A shell would cut it at a NUL, and so name something else. */
export function canBeArgument(text: string): boolean {
  return /^[^\0\p{Cs}]{1,1000}$/u.test(text);
}

/** `flowforge-mcp WORD` for this config. Without a file, the working folder decides the lock and the store. */
export function commandLine(
  { file, folder }: Config,
  word: string,
  flags: readonly string[] = [],
  name?: string,
): string {
  const names = name === undefined ? [] : name.startsWith('-') ? ['--', name] : [name];
  const words = [word, ...(file ? ['--config', file] : []), ...flags.map(withoutSecrets), ...names];
  return `${file ? '' : `cd ${quoted(folder)} && `}flowforge-mcp ${words.map(quoted).join(' ')}`;
}

/** One word of printable ASCII, so that no character of it can act on the terminal or hide from the reader. */
function quoted(text: string): string {
  if (/^[\w./:@,+-]+$/.test(text)) return text;
  // Some shells read a backslash even between single quotes.
  if (/^[ -&(-[\]-~]*$/.test(text)) return `'${text}'`;
  const escaped = (character: string) => Buffer.from(character).toString('hex').replace(/../g, '\\x$&');
  // A hex digit after an escape is escaped too, as ksh would take it for a third digit.
  return `$'${text.replace(/[^\w ./-]+[\da-fA-F]*/gu, escaped)}'`;
}

/** A URL's user and query may hold a credential, which its owner must fill in. */
function withoutSecrets(word: string): string {
  return /^https?:\/\//i.test(word)
    ? word.replace(/\/\/[^/]*@/, '//CREDENTIALS@').replace(/\?.*/s, '?QUERY')
    : word;
}
