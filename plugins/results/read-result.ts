// The `read_result` tool.
import {
  type Context,
  inject,
  KeyedQueue,
  OPTIONS,
  Param,
  type Reply,
  reply,
  Setup,
  Tool,
  z,
} from 'flowforge-mcp';
import { KeptResults } from './kept-results.js';
import { limitsFor, type Options } from './options.js';
import { type Answer, Reader } from './reader.js';

/** Of `maxChars`, for the note that follows a page. */
const NOTE_CHARS = 200;
/** Larger results are loaded one at a time, so that many reads at once cannot fill the heap. */
const MAX_UNQUEUED_CHARS = 1024 * 1024;

const loads = new KeyedQueue();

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

  @Param(z.string().min(1).max(250).optional(), "Plain text to look for, not a pattern, e.g. 'ERROR'.")
  grep?: string;

  @Param(
    z.array(z.string().max(200)).max(100).optional(),
    'Dotted paths to keep, which pass through lists, e.g. ["id", "user.login"].',
  )
  select?: string[];

  constructor(
    @inject(KeptResults) private readonly kept: KeptResults,
    @inject(OPTIONS) private readonly options: Options,
    @inject(Setup) private readonly setup: Setup,
  ) {}

  async run(ctx: Context): Promise<Reply> {
    const { text, notes } = await this.read(ctx);
    // The text is a block by itself, so that it parses, and so that pages join up.
    const content = notes.map((note) => ({ type: 'text' as const, text: `[${note}]` }));
    if (ctx.isNested) return reply({ text, content, _meta: { 'flowforge-mcp/notes': notes.length } });
    return reply({ text: text || undefined, content });
  }

  private async read(ctx: Context): Promise<Answer> {
    const kept = await this.kept.open(this.id, ctx);
    const most = Math.min(limitsFor(this.options, ctx).maxChars, this.setup.limits.resultBytes / 6);
    const reader = new Reader(kept, this, Math.ceil(Math.max(most - NOTE_CHARS, most / 2)));
    const isWhole = ctx.isNested && this.offset === undefined;
    if (!isWhole && this.grep === undefined && !this.select?.length) return reader.page();
    const filter = () => {
      ctx.signal.throwIfAborted();
      return reader.filter(isWhole);
    };
    if (kept.textChars + kept.jsonChars <= MAX_UNQUEUED_CHARS) return filter();
    // Each caller has only one read in the common queue, so callers take turns.
    return loads.run(`caller ${ctx.callerId}`, () => loads.run('all', filter));
  }
}
