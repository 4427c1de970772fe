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
  if (first.length > chars) {
    const start = clip(first, chars);
    return start.replace(/(?<=.{20}), .*…$|,? \S{0,20}…$/, '…');
  }
  let line = first;
  for (const sentence of others.slice(0, most - 1)) {
    if (line.length + sentence.length >= chars) break;
    line += ` ${sentence}`;
  }
  return line;
}
