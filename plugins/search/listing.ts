// What a client lists under search.
import { Catalog, Hook, inject, type Listing, type ListRequest, nameMatcher, OPTIONS } from 'flowforge-mcp';
import { FIND } from './names.js';
import type { Options } from './options.js';
import { Overview } from './overview.js';

/** Leaves a client the pinned tools and the meta tools, and has `find_tools` describe the plugins that it can search. */
@Hook('listTools')
export class ListPinnedTools {
  private readonly isPinned: (name: string) => boolean;
  private readonly lists = new WeakMap<
    readonly Listing[],
    { overview: string; listed: readonly Listing[] }
  >();

  constructor(
    @inject(OPTIONS) { pinned }: Options,
    @inject(Catalog) private readonly catalog: Catalog,
    @inject(Overview) private readonly overview: Overview,
  ) {
    this.isPinned = nameMatcher(pinned);
  }

  run(tools: readonly Listing[], request: ListRequest): readonly Listing[] | undefined {
    if (!request.isForClient) return undefined;
    // Callers who start from the same list may still find different tools, if another hook hides some.
    const overview = this.overview.text(request);
    const known = this.lists.get(tools);
    const listed = known?.overview === overview ? known.listed : this.shorten(tools, request, overview);
    this.lists.set(tools, { overview, listed });
    return listed;
  }

  private shorten(tools: readonly Listing[], request: ListRequest, overview: string): Listing[] {
    const ordinary = new Set(this.catalog.all(request).map(({ listing }) => listing.name));
    return tools
      .filter(({ name }) => request.metaTools.includes(name) || !ordinary.has(name) || this.isPinned(name))
      .map((tool) =>
        tool.name === FIND && overview ? { ...tool, description: `${tool.description} ${overview}` } : tool,
      );
  }
}
