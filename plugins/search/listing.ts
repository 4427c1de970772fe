// What a client lists under search.
import { Catalog, Hook, inject, type Listing, type ListRequest, nameMatcher, OPTIONS } from 'flowforge-mcp';
import { FIND } from './names.js';
import type { Options } from './options.js';
import { Overview } from './overview.js';

type Lists = WeakMap<readonly Listing[], { overview: string; listed: readonly Listing[] }>;

/** Leaves a client the pinned tools and the meta tools, and has `find_tools` describe the plugins that it can search. */
@Hook('listTools')
export class ListPinnedTools {
  /** By profile, since two may start from the same list and pin different tools. */
  private readonly lists = new Map<string | undefined, Lists>();

  constructor(
    @inject(OPTIONS) private readonly options: Options,
    @inject(Catalog) private readonly catalog: Catalog,
    @inject(Overview) private readonly overview: Overview,
  ) {}

  run(tools: readonly Listing[], request: ListRequest): readonly Listing[] | undefined {
    if (!request.isForClient) return undefined;
    // Callers who start from the same list may still find different tools, if another hook hides some.
    const overview = this.overview.text(request);
    const lists: Lists = this.lists.get(request.profile) ?? new WeakMap();
    const known = lists.get(tools);
    const listed = known?.overview === overview ? known.listed : this.shorten(tools, request, overview);
    this.lists.set(request.profile, lists.set(tools, { overview, listed }));
    return listed;
  }

  private shorten(tools: readonly Listing[], request: ListRequest, overview: string): Listing[] {
    const { pinned, profiles } = this.options;
    const isPinned = nameMatcher(profiles[request.profile ?? '']?.pinned ?? pinned);
    const ordinary = new Set(this.catalog.all(request).map(({ listing }) => listing.name));
    return tools
      .filter(({ name }) => request.metaTools.includes(name) || !ordinary.has(name) || isPinned(name))
      .map((tool) =>
        tool.name === FIND && overview ? { ...tool, description: `${tool.description} ${overview}` } : tool,
      );
  }
}
