// The word diff of `lock`, for a terminal.
import { diffWords, spellOut } from '../../registry/lock/words.js';
import { printable } from '../report/printable.js';
import type { Paint } from '../terminal.js';

const CONTEXT = 50;

/** One line in the form of `git diff --word-diff`: `[-gone-]{+new+}`, with long unchanged parts cut. */
export function wordDiff(before: string, after: string, paint: Paint): string {
  return diffWords(before, after)
    .map(({ type, text }, index, parts) => {
      if (type === 'same') return reveal(context(text, index === 0, index === parts.length - 1));
      return type === 'removed' ? paint('red', `[-${reveal(text)}-]`) : paint('green', `{+${reveal(text)}+}`);
    })
    .join('');
}

/** The text as one escaped line, with a name for each character that a reader would miss or mistake. */
export function reveal(text: string): string {
  return printable(spellOut(text));
}

function context(text: string, isFirst: boolean, isLast: boolean): string {
  if (text.length <= 3 * CONTEXT) return text;
  const start = isFirst ? '' : text.slice(0, CONTEXT).replace(/\S*$/, '');
  const end = isLast ? '' : text.slice(-CONTEXT).replace(/^\S*/, '');
  return `${start}…${end}`;
}
