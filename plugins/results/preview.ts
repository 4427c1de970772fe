// Splits a large result into what is kept and the preview that takes its place.
import { type CallResult, clip, ExactNumber, stringifyJson } from 'flowforge-mcp';
import type { Whole } from './kept-results.js';
import { type Block, isCopyOf, labelOf, textOf } from './parts.js';
import { shrink } from './shrink.js';
import { jsonIn, slice } from './text.js';

export const RESULT_KEY = 'flowforge-mcp/result';

export interface Split {
  readonly whole: Whole;
  /** The result to send. `id` is unset if the whole could not be kept, and `reason` then says why. */
  preview(id: string | undefined, reason?: string): CallResult;
}

/** The blocks whose text is cut, and that text. */
interface Large {
  readonly blocks: ReadonlySet<Block>;
  readonly text: string;
}

/**
 * `structured` is the result's structured content, if that is to count. The preview takes `room` characters, and short
 * blocks beside the large one stay if they fit `sideRoom`.
 */
export function split(result: CallResult, structured: unknown, room: number, sideRoom: number): Split {
  const { content = [] } = result;
  const json = structured === undefined ? '' : stringifyJson(structured);
  const shrunk = json.length > room ? shrink(structured, room) : undefined;
  const large = largeText(content, shrunk ? room : 0, sideRoom);
  const isJsonOnly = shrunk !== undefined && (!large || isCopyOf(json, large.text));
  const whole = { text: large?.text ?? json, ...(shrunk && !isJsonOnly && { json }) };
  const parsed = isJsonOnly ? undefined : jsonIn(whole.text);
  const shown = isJsonOnly ? shrunk : parsed && shrink(parsed, room);
  const start = shown ? stringifyJson(shown.value) : slice(whole.text, 0, room);
  const about = shown
    ? `${whole.text.length} characters of JSON, and this shows ${shown.cuts || 'it without its spaces'}`
    : `${whole.text.length} characters, and this shows the first ${start.length}`;
  const uses = `offset (${shown ? 0 : start.length} to go on)${shown || shrunk ? ', grep or select' : ' or grep'}`;

  const preview: Split['preview'] = (id, reason) => {
    const advice = id
      ? `For more, call read_result with id "${id}" and ${uses}.`
      : `The rest could not be kept: ${reason}. The call did run, so repeat it only if that is safe, and ask for less.`;
    // Some clients show a model only the structured content, so that must tell of the cut too.
    const cut =
      shrunk && withNote(shrunk.value, `Cut. ${id ? `read_result has it all, as id "${id}".` : advice}`);
    const text = isJsonOnly ? stringifyJson(cut) : start;
    const note: Block = { type: 'text', text: `[Cut: the result has ${about}. ${advice}]` };
    return {
      ...result,
      content: [...(large ? replaced(content, large, text) : content), note],
      ...(shrunk && { structuredContent: cut }),
      _meta: { ...result._meta, [RESULT_KEY]: { id, chars: whole.text.length } },
    } as CallResult;
  };
  return { whole, preview };
}

/** The longest block, if the others are short, as an API's notes beside its answer are. Otherwise all that have text. */
function largeText(content: readonly Block[], room: number, sideRoom: number): Large | undefined {
  const texts = content.flatMap((block) => {
    const text = textOf(block);
    return text === undefined ? [] : { block, text, label: labelOf(block) };
  });
  const chars = texts.reduce((sum, { text, label = '' }) => sum + label.length + text.length, 0);
  if (chars <= room) return undefined;
  const longest = texts.reduce((best, next) => (next.text.length > best.text.length ? next : best));
  if (chars - longest.text.length <= sideRoom)
    return { blocks: new Set([longest.block]), text: longest.text };
  const text = texts.flatMap(({ text, label }) => (label ? [label, text] : text)).join('\n');
  return { blocks: new Set(texts.map(({ block }) => block)), text };
}

/** The content with one text in place of the large blocks. */
function replaced(content: readonly Block[], { blocks }: Large, text: string): Block[] {
  const [first] = blocks;
  return content.flatMap((block): Block[] => {
    if (block !== first) return blocks.has(block) ? [] : [block];
    const label = blocks.size === 1 && labelOf(block);
    const { annotations } = block;
    return [...(label ? [clip(label)] : []), text].map((text) => ({ type: 'text', text, annotations }));
  });
}

function withNote(value: unknown, note: string): unknown {
  const isObject =
    typeof value === 'object' && value && !Array.isArray(value) && !(value instanceof ExactNumber);
  return isObject ? { ...value, [RESULT_KEY]: note } : value;
}
