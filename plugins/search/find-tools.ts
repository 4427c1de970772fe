// The `find_tools` tool.
import {
  Catalog,
  type Context,
  clipList,
  inject,
  jsonSchema,
  Param,
  type Reply,
  reply,
  Setup,
  Tool,
  z,
} from 'flowforge-mcp';
import { briefsOf } from './brief.js';
import { Finder, type Found, MAX_LIMIT } from './finder.js';
import { fitMatches } from './matches.js';
import { FIND } from './names.js';
import { Overview } from './overview.js';

const MAX_PHRASINGS = 10;
const NOTHING_FOUND = 'No tool matches. Try other words, or the name of a plugin or a tag.';
/** Long enough for most servers to start. One that downloads itself is named instead. */
const START_MS = 3000;
const CUT = "… marks a cut. Search a tool's exact name for its whole listing.";

const phrasing = z.string().min(1).max(2000);

@Tool({
  name: FIND,
  title: 'Find tools',
  description:
    'Find tools that are not in your list, sorted by best match, each with its parameters in short: ? is optional, ' +
    'and no type means string. Then run one with call_read_only_tool or call_tool.',
  output: jsonSchema({
    type: 'object',
    properties: { tools: { type: 'array', items: { type: 'object' } }, note: { type: 'string' } },
    required: ['tools'],
  }),
  annotations: { readOnlyHint: true, openWorldHint: false },
})
export class FindTools {
  @Param(
    z.union([phrasing, z.array(phrasing).min(1).max(MAX_PHRASINGS)]),
    "A few words for one thing to do, e.g. 'create issue', or several phrasings of it. Or a plugin or tag, or a tool's exact name for its whole listing.",
  )
  query!: string | string[];

  @Param(
    z.int().min(1).max(MAX_LIMIT).optional(),
    'Most tools to return. Default: 5, or 1 for an exact name.',
  )
  limit?: number;

  @Param(z.enum(['brief', 'full']).default('brief'), "'brief', or 'full' for whole listings.")
  detail!: 'brief' | 'full';

  constructor(
    @inject(Finder) private readonly finder: Finder,
    @inject(Overview) private readonly overview: Overview,
    @inject(Catalog) private readonly catalog: Catalog,
    @inject(Setup) private readonly setup: Setup,
  ) {}

  async run(ctx: Context): Promise<Reply> {
    const queries = new Set([this.query].flat().map((query) => query.trim()));
    const waitMs = this.finder.hasNames(ctx, queries) ? 0 : Math.min(START_MS, this.setup.limits.callMs / 3);
    const starting = aboutStarts(await this.catalog.awaitStarts(ctx, waitMs));
    const found = await this.finder.find(ctx, queries, this.limit);
    const { listings, names } = found;
    if (listings.length === 0) {
      const note = [starting, NOTHING_FOUND, this.overview.text(ctx)].filter(Boolean).join(' ');
      return reply({ structured: { tools: [], note }, text: note });
    }
    const isFull = this.detail === 'full' || names.size === queries.size;
    const whole = isFull ? listings : listings.filter(({ name }) => names.has(name));
    const briefs = briefsOf(listings.slice(whole.length), [...queries]);
    const isCut = briefs.some(({ parameters, returns }) => `${parameters}${returns}`.includes('…'));
    const note = [starting, isCut && CUT, this.aboutGroup(ctx, found, queries)].filter(Boolean).join(' ');
    const tools = fitMatches(whole, briefs, note, this.setup.limits.resultBytes);
    // A part of a listing would give the model a false schema.
    const mayBeCut = this.catalog.hasMetaTool('read_result', ctx);
    const _meta = mayBeCut ? { 'flowforge-mcp/whole-items': true } : undefined;
    return reply({ structured: { tools, ...(note && { note }) }, _meta });
  }

  /** Says how to see the rest of a plugin's or a tag's tools. */
  private aboutGroup(ctx: Context, { members, listings }: Found, queries: ReadonlySet<string>): string {
    if (members.length <= listings.length) return '';
    const asked = [...queries].map((query) => query.toLowerCase());
    const plugins = this.overview.text(ctx, (plugin) => asked.includes(plugin.toLowerCase()));
    const advice = listings.length < MAX_LIMIT ? 'add words, or raise limit' : 'add words to see others';
    return `These are ${listings.length} of ${members.length}: ${advice}. ${plugins}`.trimEnd();
  }
}

/** Without it, a model would take a missing tool for one that does not exist. */
function aboutStarts(plugins: readonly string[]): string {
  return plugins.length > 0
    ? `Still starting, so their tools are missing here: ${clipList(plugins, 300)}. Search again shortly.`
    : '';
}
