// The `find_tools` tool.
import {
  type Context,
  inject,
  jsonSchema,
  type Listing,
  Param,
  type Reply,
  reply,
  Service,
  Setup,
  Tool,
  z,
} from 'flowforge-mcp';
import { fitMatches } from './matches.js';
import { FIND } from './names.js';
import { Searchable } from './searchable.js';
import type { ToolIndex } from './tool-index.js';

const NOTHING_FOUND = "No tool matches. Try other words, or a plugin's name.";

/** The one index that all callers share. It is loaded at the first search. */
@Service()
class SharedIndex {
  private index: Promise<ToolIndex> | undefined;

  get(): Promise<ToolIndex> {
    this.index ??= import('./tool-index.js').then(({ ToolIndex }) => new ToolIndex());
    return this.index;
  }
}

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
    @inject(SharedIndex) private readonly index: SharedIndex,
    @inject(Setup) private readonly setup: Setup,
  ) {}

  async run(ctx: Context): Promise<Reply> {
    const { query, limit } = this;
    const index = await this.index.get();
    const allowed = this.tools.allowed(ctx);
    const isAllowed = ({ listing }: { listing: Listing }) => allowed.has(listing.name);
    const found = await index.search(this.tools.all(ctx), { query, limit, isAllowed });
    // Indexing takes time, in which the caller may have lost a tool.
    const listings = found.flatMap(
      ({ tool: { listing } }) => this.tools.allowed(ctx).get(listing.name) ?? [],
    );
    return reply({
      structured: { tools: fitMatches(listings, this.setup.limits.resultBytes) },
      content: listings.length === 0 ? [{ type: 'text', text: NOTHING_FOUND }] : [],
    });
  }
}
