// What a client lists under search.
import {
  Catalog,
  clip,
  Hook,
  inject,
  type Listing,
  type ListRequest,
  nameMatcher,
  OPTIONS,
} from 'flowforge-mcp';
import { FIND, OWN_NAMES } from './names.js';
import type { Options } from './options.js';
import { Searchable } from './searchable.js';

const MAX_PLUGINS_NAMED = 50;

/** Leaves a client the pinned tools and the meta tools, and has `find_tools` name the plugins that it can search. */
@Hook('listTools')
export class ListPinnedTools {
  private readonly isPinned: (name: string) => boolean;
  private readonly lists = new WeakMap<readonly Listing[], readonly Listing[]>();

  constructor(
    @inject(OPTIONS) { pinned }: Options,
    @inject(Catalog) private readonly catalog: Catalog,
    @inject(Searchable) private readonly searchable: Searchable,
  ) {
    this.isPinned = nameMatcher(pinned);
  }

  run(tools: readonly Listing[], request: ListRequest): readonly Listing[] | undefined {
    if (!request.isForClient) return undefined;
    const listed = this.lists.get(tools) ?? this.shorten(tools, request);
    this.lists.set(tools, listed);
    return listed;
  }

  private shorten(tools: readonly Listing[], request: ListRequest): Listing[] {
    const ordinary = new Set(this.catalog.all(request).map(({ listing }) => listing.name));
    const allowed = this.searchable.allowed(request);
    const plugins = this.searchable
      .all(request)
      .flatMap(({ listing, plugin }) => (allowed.has(listing.name) ? plugin : []));
    return tools
      .filter(({ name }) => OWN_NAMES.has(name) || !ordinary.has(name) || this.isPinned(name))
      .map((tool) => (tool.name === FIND ? namingPlugins(tool, [...new Set(plugins)]) : tool));
  }
}

function namingPlugins(tool: Listing, plugins: readonly string[]): Listing {
  if (plugins.length === 0) return tool;
  const named = plugins.slice(0, MAX_PLUGINS_NAMED).map((plugin) => clip(plugin, 64));
  const rest = plugins.length > named.length ? ` and ${plugins.length - named.length} more` : '';
  return { ...tool, description: `${tool.description} Plugins: ${named.join(', ')}${rest}.` };
}
