// What the JSON and YAML editors share: where a file's values lie in its text, and how a format writes new ones.

export interface Span {
  readonly start: number;
  readonly end: number;
}

/** A key with its value, or an item of a list. */
export interface Member extends Span {
  readonly key: string | number;
  readonly value: Value;
}

export interface Value extends Span {
  /** `bracketed` is JSON's style and YAML's flow style. An `alias` is YAML's `*name`. */
  readonly style: 'scalar' | 'alias' | 'bracketed' | 'block';
  readonly members: readonly Member[];
}

export interface Format {
  /** Both throw an `EditError` for a text that is not valid. A text of only comments has no tree. */
  tree(text: string): Value | undefined;
  parse(text: string): unknown;
  /** A value in brackets: on one line, or with an `indent` perhaps on several. */
  bracketed(value: unknown, indent?: string): string;
  /** A value as indented lines, in a format that has that style. */
  block?(value: unknown, indent: string): string;
}

/** A file cannot be edited. The message continues a sentence that names the file. */
export class EditError extends Error {
  override name = 'EditError';
}

export const splice = (text: string, start: number, end: number, added = ''): string =>
  text.slice(0, start) + added + text.slice(end);

export const lineStart = (text: string, at: number): number => text.slice(0, at).lastIndexOf('\n') + 1;

/** Where the line ends, before its line break. */
export const lineEnd = (text: string, at: number): number => at + text.slice(at).search(/\r?\n|$/);

export const nextLine = (text: string, at: number): number => text.indexOf('\n', at) + 1 || text.length;

export const startsLine = (text: string, at: number): boolean => !text.slice(lineStart(text, at), at).trim();

/** The white space that the line begins with. */
export const indentAt = (text: string, at: number): string =>
  /^[ \t]*/.exec(text.slice(lineStart(text, at)))?.[0] ?? '';

export const lineBreakOf = (text: string): string => /\r?\n/.exec(text)?.[0] ?? '\n';

/** `lines` with the text's own line breaks, and each but the first indented. */
export const indented = (text: string, lines: string, indent: string): string =>
  lines.replaceAll('\n', lineBreakOf(text) + indent);

export function syntaxError(text: string, at: number, format: string): EditError {
  // A parser's own message quotes the line, which may hold a key.
  return new EditError(`is not valid ${format} at line ${text.slice(0, at).split('\n').length}. Correct it.`);
}

/** The text with one more line. */
export function withLine(text: string, line: string): string {
  const end = lineBreakOf(text);
  return `${text}${/[^\n]$/.test(text) ? end : ''}${line}${end}`;
}
