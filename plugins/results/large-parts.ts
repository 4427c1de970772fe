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

/** The longest block, if the others are short. Otherwise all that have text. None, if they fit `allowed`. */
function largeText(content: readonly Block[], allowed: number, { beside }: Sizes): LargeText | undefined {
  const texts = content.flatMap((block) => {
    const text = textOf(block);
    return text === undefined ? [] : { block, text, label: labelOf(block) };
  });
  const chars = texts.reduce(
    (sum, { text, label = '' }) => sum + label.length + text.length + BLOCK_CHARS,
    0,
  );
  if (chars <= allowed) return undefined;
  const longest = texts.reduce((best, next) => (next.text.length > best.text.length ? next : best));
  if (chars - longest.text.length <= beside) return { blocks: new Set([longest.block]), text: longest.text };
  const lines = texts.flatMap(({ text, label }) => (label ? [label, text] : text));
  // Some servers send a list as one block for each item.
  const text = lines.every(jsonIn) ? `[${lines.join(',\n')}]` : lines.join('\n');
  return { blocks: new Set(texts.map(({ block }) => block)), text };
}
