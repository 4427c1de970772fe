// Splits a large result into what is kept and the preview that takes its place.
import { type CallResult, clip, ExactNumber, stringifyJson } from 'flowforge-mcp';
import { type Block, labelOf } from './blocks.js';
import type { Whole } from './kept-results.js';
import { largeParts, type Sizes } from './large-parts.js';
import { type Shrunk, shrink, shrinkLists } from './shrink.js';
import { jsonIn, slice, wraps } from './text.js';

const RESULT_KEY = 'flowforge-mcp/result';

export interface Split {
  readonly whole: Whole;
  /** The result to send. `id` is unset if the whole could not be kept, and `reason` then says why. */
  preview(id: string | undefined, reason?: string): CallResult;
}

export interface PreviewSizes extends Sizes {
  /** If set, JSON is cut only between items, and may take this much. */
  readonly wholeItems?: number;
}

/** `structured` is the result's structured content, if that is to count. */
export function split(result: CallResult, structured: unknown, sizes: PreviewSizes): Split {
  const { content = [] } = result;
  const { json, text } = largeParts(content, structured, sizes);
  const whole = text ? { text: text.text, json: json?.text } : { text: json?.text ?? '' };
  const { wholeItems } = sizes;
  const shrunk =
    json && ((wholeItems && shrinkLists(json.value, wholeItems)) || shrink(json.value, sizes.preview));
  const start = text && startOf(text.text, sizes.preview);
  const about = [start?.about, shrunk && aboutJson(json.text, shrunk)].filter(Boolean).join('; it also has ');
  const offset = start && !start.isJson ? start.text.length : 0;
  const uses = `offset (${offset} to go on)${shrunk || start?.isJson ? ', grep or select' : ' or grep'}`;

  const preview: Split['preview'] = (id, reason) => {
    const advice = id
      ? `For more, call read_result with id "${id}" and ${uses}.`
      : `The rest could not be kept: ${reason}. The call did run, so repeat it only if that is safe, and ask for less.`;
    // Some clients show a model only the structured content, so that must tell of the cut too.
    const note = `Cut to ${shrunk?.cuts}. ${id ? `read_result has it all, as id "${id}".` : advice}`;
    const value = json?.isStructured ? withNote(shrunk?.value, note) : shrunk?.value;
    const [first] = text?.blocks ?? [];
    const replace = (block: Block): Block[] => {
      if (block === json?.block) return textBlocks(block, stringifyJson(value));
      if (!start || !text.blocks.has(block)) return [block];
      const label = text.blocks.size === 1 ? labelOf(block) : undefined;
      return block === first ? textBlocks(block, ...(label ? [clip(label)] : []), start.text) : [];
    };
    return {
      ...result,
      content: [
        ...content.flatMap(replace),
        { type: 'text', text: `[Cut: the result has ${about}. ${advice}]` },
      ],
      ...(json?.isStructured && { structuredContent: value }),
      _meta: { ...result._meta, [RESULT_KEY]: { id, chars: charsOf(whole) } },
    } as CallResult;
  };
  return { whole, preview };
}

function startOf(text: string, chars: number): { text: string; about: string; isJson: boolean } {
  const value = jsonIn(text);
  const shrunk = value && shrink(value, chars);
  if (shrunk) return { text: stringifyJson(shrunk.value), about: aboutJson(text, shrunk), isJson: true };
  const start = slice(text, 0, chars);
  return {
    text: start,
    about: `${text.length} characters, and this shows the first ${start.length}`,
    isJson: false,
  };
}

function aboutJson(json: string, { cuts }: Shrunk): string {
  return `${json.length} characters of JSON, and this shows ${cuts || 'it without its spaces'}`;
}

function charsOf({ text, json = '' }: Whole): number {
  return text.length + (wraps(json, text) ? 0 : json.length);
}

function textBlocks({ annotations }: Block, ...texts: string[]): Block[] {
  return texts.map((text) => ({ type: 'text', text, annotations }));
}

function withNote(value: unknown, note: string): unknown {
  const isObject =
    typeof value === 'object' && value && !Array.isArray(value) && !(value instanceof ExactNumber);
  return isObject ? { ...value, [RESULT_KEY]: note } : value;
}
