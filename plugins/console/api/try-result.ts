// Makes of a tool's result what the page shows: bounded, and with nothing that a browser would load or run.
import { type Catalog, clip, stringifyJson } from 'flowforge-mcp';
import type { ResultBlock, ShownResult } from './try-types.js';

type Result = Awaited<ReturnType<Catalog['call']>>;
type Block = Result['content'][number];

/** For the text blocks together, and again for the structured content. */
const MAX_CHARS = 100_000;
const MAX_BLOCKS = 100;
/** Of Base64, for the images together. */
const MAX_IMAGE_CHARS = 2_000_000;
const INERT_IMAGE = /^image\/(png|jpeg|gif|webp)$/;

export function showResult({ content = [], structuredContent }: Result): ShownResult {
  let isCut = content.length > MAX_BLOCKS;
  const left = { text: MAX_CHARS, image: MAX_IMAGE_CHARS };
  const cut = (text: string, room: number) => {
    isCut ||= text.length > room;
    return clip(text, room);
  };
  const text = (whole: string, label?: string): ResultBlock => {
    const shown = cut(whole, left.text);
    left.text = Math.max(0, left.text - whole.length);
    return { type: 'text', text: shown, label: label && clip(label) };
  };
  const show = (block: Block): ResultBlock => {
    if (block.type === 'text') return text(block.text);
    if (block.type === 'resource_link') return text(block.uri, `Link to the resource ${block.name}`);
    if (block.type === 'resource') {
      const { resource } = block;
      const label = `Resource ${resource.uri}`;
      return 'text' in resource ? text(resource.text, label) : note(label, resource.blob);
    }
    const { type, mimeType, data } = block;
    if (type !== 'image' || !INERT_IMAGE.test(mimeType) || data.length > left.image)
      return note(`${type === 'image' ? 'An image' : 'Audio'} of the type ${mimeType}`, data);
    left.image -= data.length;
    return { type, mimeType, data };
  };
  const blocks = content.slice(0, MAX_BLOCKS).map(show);
  const structured = structuredContent === undefined ? undefined : cut(indent(structuredContent), MAX_CHARS);
  return { blocks, structured, isCut };
}

/** Indenting can make deep JSON many times as long, so what will be cut anyway goes without. */
function indent(value: unknown): string {
  const compact = stringifyJson(value);
  return compact.length > MAX_CHARS ? compact : stringifyJson(value, 2);
}

function note(what: string, base64: string): ResultBlock {
  const bytes = Buffer.byteLength(base64, 'base64').toLocaleString('en');
  return { type: 'note', text: `${clip(what)} (${bytes} bytes) is not shown.` };
}
