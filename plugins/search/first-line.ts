// Shortens a description to one line.
import { clip } from 'flowforge-mcp';

/** The first sentences of the first paragraph, within `chars`. A sentence that is cut ends in `…`. */
export function firstLine(text: string, chars: number, most = Infinity): string {
  const [paragraph = ''] = text
    .slice(0, 10 * chars)
    .replace(/^#+ .*\n(?=\s*\S)/gm, '')
    .trim()
    .split(/\n\s*(?:\n|[-*] )/);
  const plain = paragraph.replace(/\[([^[\]]*)\]\([^()]*\)/g, '$1').replace(/\s+/g, ' ');
  const [first = '', ...others] = plain.split(/(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs)\.) /);
  // Leaves no half word and no open bracket.
  if (first.length > chars) return clip(first, chars).replace(/,? \([^()]*…$|,? \S{0,30}…$/, '…');
  let line = first;
  for (const sentence of others.slice(0, most - 1)) {
    if (line.length + sentence.length >= chars) break;
    line += ` ${sentence}`;
  }
  return line;
}
