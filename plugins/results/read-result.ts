// The `read_result` tool.
import {
  type Context,
  clip,
  fieldsOf,
  inject,
  OPTIONS,
  Param,
  type Reply,
  reply,
  Setup,
  selectPaths,
  stringifyJson,
  Tool,
  ToolError,
  z,
} from 'flowforge-mcp';
import { grep, literal } from './grep.js';
import { CHUNK_CHARS, type KeptResult, KeptResults } from './kept-results.js';
import type { Options } from './options.js';
import { shrink } from './shrink.js';
import { jsonIn, previewChars, slice } from './text.js';

/** Of `maxChars`, for the note that follows a page. */
const NOTE_CHARS = 200;

/** Large results are loaded one at a time, so that many reads at once cannot fill the heap. */
let lastLoad: Promise<unknown> = Promise.resolve();

@Tool({
  name: 'read_result',
  title: 'Read a large result',
  description:
    'Read more of a result that was cut, without running its tool again. Returns a page of its text, the numbered ' +
    'lines that contain grep, or the selected fields of its JSON. Use grep or select when you need only a part.',
  annotations: { readOnlyHint: true, openWorldHint: false },
})
export class ReadResult {
  @Param(z.string().max(100), "The id that the cut result gave, e.g. 'r4f0c…'.")
  id!: string;

  @Param(z.int().min(0).optional(), 'The character to start at, e.g. 4000.')
  offset?: number;

  @Param(z.string().min(1).max(1000).optional(), "Plain text to look for, not a pattern, e.g. 'ERROR'.")
  grep?: string;

  @Param(
    z.array(z.string().max(200)).max(100).optional(),
    'Dotted paths to keep, which pass through lists, e.g. ["id", "user.login"].',
  )
  select?: string[];

  private readonly maxChars: number;

  constructor(
    @inject(KeptResults) private readonly kept: KeptResults,
    @inject(OPTIONS) { maxChars }: Options,
    @inject(Setup) { limits }: Setup,
  ) {
    const most = Math.min(maxChars, limits.resultBytes / 6);
    this.maxChars = Math.ceil(Math.max(most - NOTE_CHARS, most / 2));
  }

  async run(ctx: Context): Promise<Reply> {
    const kept = await this.kept.open(this.id, ctx);
    const isWhole = ctx.isNested && this.offset === undefined;
    if (!isWhole && this.grep === undefined && !this.select?.length)
      return this.page(kept.textChars, kept.read);
    if (kept.textChars + kept.jsonChars <= CHUNK_CHARS) return this.filter(kept, isWhole);
    const loaded = lastLoad.then(() => {
      ctx.signal.throwIfAborted();
      return this.filter(kept, isWhole);
    });
    lastLoad = loaded.then(
      () => {},
      () => {},
    );
    return loaded;
  }

  private async filter({ textChars, jsonChars, read }: KeptResult, isWhole: boolean): Promise<Reply> {
    const wantsJson = jsonChars > 0 && (this.select?.length || this.grep === undefined);
    const source = await (wantsJson ? read(textChars, textChars + jsonChars) : read(0, textChars));
    const { value, notes } = this.select?.length
      ? selected(source, this.select)
      : { value: undefined, notes: [] };
    const text = value === undefined ? source : stringifyJson(value);
    if (this.grep !== undefined) return this.matches(text, this.grep, notes);
    if (this.offset !== undefined)
      return this.page(text.length, async (from, to) => text.slice(from, to), notes);
    if (isWhole || text.length <= this.maxChars) return answer(text, notes);
    const { value: start, cuts } = shrink(value, previewChars(this.maxChars));
    const note = `Cut: the selection has ${text.length} characters, and this shows ${cuts}. Select less, or add grep or offset (0 for the first page).`;
    return answer(stringifyJson(start), [note, ...notes]);
  }

  private async page(total: number, read: KeptResult['read'], notes: string[] = []): Promise<Reply> {
    const { offset = 0, maxChars } = this;
    if (offset >= total)
      throw new ToolError(`offset ${offset} is past the end: there are ${total} characters.`);
    // One more on each side shows whether an end would split a character.
    const before = Math.min(offset, 1);
    const around = await read(offset - before, Math.min(offset + maxChars + 1, total));
    const text = slice(around, before, before + maxChars);
    const end = offset - before + slice(around, 0, before + maxChars).length;
    const next = end < total ? `Go on with offset ${end}.` : 'That is the end.';
    return answer(text, [`Characters ${end - text.length} to ${end} of ${total}. ${next}`, ...notes]);
  }

  private matches(text: string, wanted: string, notes: string[]): Reply {
    const find = (flags?: string) => grep(text, literal(wanted, flags), this.offset ?? 0, this.maxChars);
    const isExact = text.includes(wanted);
    const { lines, next } = find(isExact ? '' : 'i');
    if (lines.length === 0)
      return answer('No line contains that text. grep takes plain text, not a pattern.', notes);
    return answer(lines.join('\n'), [
      ...(isExact ? [] : ['These match only in other letter case.']),
      ...(next === undefined ? [] : [`There are more matches. Go on with offset ${next}.`]),
      ...notes,
    ]);
  }
}

function selected(text: string, paths: readonly string[]): { value: unknown; notes: string[] } {
  const json = jsonIn(text);
  if (!json) throw new ToolError('select needs a result that is JSON, and this is not. Use grep or offset.');
  const { kept, unmatched } = selectPaths(json, paths);
  if (unmatched.length === 0) return { value: kept, notes: [] };
  return {
    value: kept,
    notes: [
      `select found no ${clip(unmatched.join(', '))}. Its fields: ${clip(fieldsOf(json) || 'none', 2000)}.`,
    ],
  };
}

/** The text is a block by itself, so that it parses, and so that pages join up. */
function answer(text: string, notes: readonly string[]): Reply {
  return reply({ text, content: notes.map((note) => ({ type: 'text', text: `[${note}]` })) });
}
