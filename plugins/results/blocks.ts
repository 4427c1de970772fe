// Sees a tool's result as the texts that a model reads.
import { type CallResult, stringifyJson } from 'flowforge-mcp';
import { jsonIn } from './text.js';

export type Block = NonNullable<CallResult['content']>[number];

/** What a block counts for besides its text, so that thousands of tiny ones are cut too. */
export const BLOCK_CHARS: number = 10;

/** A model takes these as media, and not as text. */
const MEDIA_TYPE = /^(image\/|audio\/|video\/|application\/pdf)/i;

/** `undefined` for media. */
export function textOf(block: Block): string | undefined {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return stringifyJson(block);
  if (block.type !== 'resource') return undefined;
  const { resource } = block;
  if ('text' in resource) return resource.text;
  return MEDIA_TYPE.test(resource.mimeType ?? '') ? undefined : resource.blob;
}

/** Says which resource a block embeds, for when its text is shown without it. */
export function labelOf(block: Block): string | undefined {
  if (block.type !== 'resource') return undefined;
  const { uri, mimeType } = block.resource;
  const details = [mimeType, 'blob' in block.resource && 'in Base64'].filter(Boolean);
  return `${[`The resource ${uri}`, ...details].join(', ')}:`;
}

/** Whether a text is this JSON, however it is indented. A model is shown only one of the two. */
export function isCopyOf(json: string, text: string): boolean {
  if (text === json) return true;
  const value = text.length > json.length && jsonIn(text);
  return !!value && stringifyJson(value) === json;
}
