import { clip } from '../../model/json.js';

export { clip };

export function quote(text: string): string {
  return `"${clip(text)}"`;
}

/** `"a", "b" or "c"`. */
export function quoteAll(texts: readonly string[], conjunction: 'and' | 'or'): string {
  const quoted = texts.map(quote);
  const last = quoted.pop() ?? '';
  return quoted.length > 0 ? `${quoted.join(', ')} ${conjunction} ${last}` : last;
}
