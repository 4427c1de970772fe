// Finds the parts of a large result that must be cut: at most one JSON value, and one text.
import { stringifyJson } from 'flowforge-mcp';
import { BLOCK_CHARS, type Block, isCopyOf, labelOf, textOf } from './blocks.js';
import { jsonIn } from './text.js';

export interface LargeJson {
  readonly value: unknown;
  readonly text: string;
  readonly isStructured: boolean;
  /** The text block that holds it, if any does. */
  readonly block?: Block;
}

export interface LargeText {
  readonly text: string;
  readonly blocks: ReadonlySet<Block>;
}

/** In characters. */
export interface Sizes {
  /** The preview of a part. */
  readonly preview: number;
  /** The short blocks that stay beside a large one, as an API's notes do. */
  readonly beside: number;
}

export function largeParts(
  content: readonly Block[],
  structured: unknown,
  sizes: Sizes,
): { json?: LargeJson; text?: LargeText } {
  const json = largeStructured(content, structured, sizes) ?? largeFirstBlock(content, sizes);
  const others = content.filter((block) => block !== json?.block);
  return { json, text: largeText(others, json ? sizes.beside : 0, sizes) };
}

function largeStructured(
  content: readonly Block[],
  value: unknown,
  { preview }: Sizes,
): LargeJson | undefined {
  const json = value === undefined ? '' : stringifyJson(value);
  if (json.length <= preview) return undefined;
  const block = content.find((block) => block.type === 'text' && isCopyOf(json, block.text));
  return { value, text: (block && textOf(block)) ?? json, isStructured: true, block };
}

function largeFirstBlock([block, second]: readonly Block[], { preview }: Sizes): LargeJson | undefined {
  if (block?.type !== 'text' || block.text.length <= preview) return undefined;
  // With more JSON after it, it is the first item of a list.
  const value = second?.type === 'text' && jsonIn(second.text) ? undefined : jsonIn(block.text);
  return value && { value, text: block.text, isStructured: false, block };
}

/** The blocks with text, but for the short ones if there are few. None, if all fit `allowed`. */
function largeText(
  content: readonly Block[],
  allowed: number,
  { preview, beside }: Sizes,
): LargeText | undefined {
  const all = content.flatMap((block) => {
    const [text, label] = [textOf(block), labelOf(block)];
    return text === undefined
      ? []
      : { block, text, label, chars: (label ?? '').length + text.length + BLOCK_CHARS };
  });
  const charsOf = (texts: typeof all) => texts.reduce((sum, { chars }) => sum + chars, 0);
  const chars = charsOf(all);
  if (chars <= allowed) return undefined;
  const longest = all.reduce((best, next) => (next.chars > best.chars ? next : best));
  if (chars - longest.chars <= beside) return { blocks: new Set([longest.block]), text: longest.text };
  const long = all.filter((one) => one.chars > preview);
  const texts = chars - charsOf(long) <= beside ? long : all;
  const lines = texts.flatMap(({ text, label }) => (label ? [label, text] : text));
  // Some servers send a list as one block for each item.
  const text = lines.every(jsonIn) ? `[${lines.join(',\n')}]` : lines.join('\n');
  return { blocks: new Set(texts.map(({ block }) => block)), text };
}
