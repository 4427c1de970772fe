// The `find_tools` tool.
import { type Context, inject, jsonSchema, Param, type Reply, reply, Setup, Tool, z } from 'flowforge-mcp';
import { fitMatches } from './matches.js';
import { FIND } from './names.js';
import { Ranking } from './ranking.js';
import { Searchable } from './searchable.js';

const NOTHING_FOUND = "No tool matches. Try other words, or a plugin's name.";

@Tool({
  name: FIND,
  title: 'Find tools',
  description:
    'Find tools that are not in your list, sorted by best match, each with its description and input schema. ' +
    'Then run one with call_read_only_tool or call_tool. If none fits, search again in other words.',
  output: jsonSchema({
    type: 'object',
    properties: { tools: { type: 'array', items: { type: 'object' } } },
    required: ['tools'],
  }),
  annotations: { readOnlyHint: true, openWorldHint: false },
})
export class FindTools {
  @Param(
    z.string().min(1).max(2000),
    "A few words for one thing to do, e.g. 'create issue', or a plugin's or a tool's name.",
  )
  query!: string;

  @Param(z.int().min(1).max(100).default(5), 'Most tools to return.')
  limit!: number;

  constructor(
    @inject(Searchable) private readonly tools: Searchable,
    @inject(Ranking) private readonly ranking: Ranking,
    @inject(Setup) private readonly setup: Setup,
  ) {}

  async run(ctx: Context): Promise<Reply> {
    const found = await this.ranking.search(ctx, [this.query], this.limit);
    const listings = found.flatMap(({ listing }) => this.tools.allowed(ctx).get(listing.name) ?? []);
    return reply({
      structured: { tools: fitMatches(listings, this.setup.limits.resultBytes) },
      content: listings.length === 0 ? [{ type: 'text', text: NOTHING_FOUND }] : [],
    });
  }
}
