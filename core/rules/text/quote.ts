const LONGEST = 200;

/** Keeps a huge name from being repeated in full by every finding about it. */
export function clip(text: string): string {
  return text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text;
}

export function quote(text: string): string {
  return `"${clip(text)}"`;
}

/** `"a", "b" or "c"`. */
export function quoteAll(texts: readonly string[], conjunction: 'and' | 'or'): string {
  const quoted = texts.map(quote);
  const last = quoted.pop() ?? '';
  return quoted.length > 0 ? `${quoted.join(', ')} ${conjunction} ${last}` : last;
}
