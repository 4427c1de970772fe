// Quotes names and lists of names for a finding's message.
import { clip } from '../../model/json.js';

const MAX_QUOTED = 5;

export function quote(text: string): string {
  return `"${clip(text)}"`;
}

/** `"a", "b" or "c"`. */
export function quoteAll(texts: readonly string[], conjunction: 'and' | 'or'): string {
  const quoted = texts.map(quote);
  const last = quoted.pop() ?? '';
  return quoted.length > 0 ? `${quoted.join(', ')} ${conjunction} ${last}` : last;
}

/** `"a", "b", "c", "d", "e" and 3 more`. */
export function quoteSome(texts: readonly string[]): string {
  if (texts.length <= MAX_QUOTED + 1) return quoteAll(texts, 'and');
  return `${texts.slice(0, MAX_QUOTED).map(quote).join(', ')} and ${texts.length - MAX_QUOTED} more`;
}
