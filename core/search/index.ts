import type { Logger } from 'pino';
import { nameMatcher } from '../config/tool-filter.js';
import type { Caller } from '../model/caller.js';
import type { Entry, Listing } from '../model/entry.js';
import { isObject, type JsonObject } from '../model/json.js';
import type { Failure } from '../model/outcome.js';
import type { ListName, Snapshot, Target } from '../model/snapshot.js';
import { Finder } from './finder.js';
import { CALL_READ_ONLY_TOOL, CALL_TOOL, FIND_TOOLS, findToolsFor, OWN_NAMES } from './listings.js';
import { unwrap } from './unwrap.js';

/** Gives the function that puts a snapshot's tools behind search. Its results share one index. */
export function withSearch(
  search: true | { readonly pinned: readonly string[] },
  { depth, resultBytes }: { readonly depth: number; readonly resultBytes: number },
  log: Logger,
): (snapshot: Snapshot) => Snapshot {
  const finder = new Finder(log, resultBytes);
  const matches = nameMatcher(search === true ? [] : search.pinned);
  const isPinned = ({ name }: Listing) => matches(name) && !OWN_NAMES.has(name);
  return (snapshot) => new SearchSnapshot(snapshot, finder, isPinned, depth);
}

/** Lists the pinned tools and the three of search. What may be found and called is still the whole's to say. */
class SearchSnapshot implements Snapshot {
  private readonly tools: readonly Entry[];
  private readonly lists = new WeakMap<readonly Listing[], readonly Listing[]>();

  constructor(
    private readonly whole: Snapshot,
    private readonly finder: Finder,
    private readonly isPinned: (listing: Listing) => boolean,
    private readonly depth: number,
  ) {
    this.tools = whole.shares.flatMap(({ entries }) => entries.filter(isForModels));
  }

  get shares(): Snapshot['shares'] {
    return this.whole.shares;
  }

  get scopes(): Snapshot['scopes'] {
    return this.whole.scopes;
  }

  get hasApps(): boolean {
    return this.whole.hasApps;
  }

  readonly get: Snapshot['get'] = (kind, key) => this.whole.get(kind, key);

  readonly instructions: Snapshot['instructions'] = (caller) => this.whole.instructions(caller);

  allows(...[caller, entry]: Parameters<Snapshot['allows']>): boolean {
    return entry.listing === FIND_TOOLS || this.whole.allows(caller, entry);
  }

  list(name: ListName, caller: Caller | undefined): readonly Listing[] {
    const all = this.whole.list(name, caller);
    if (name !== 'tools') return all;
    const known = this.lists.get(all);
    if (known) return known;
    const allowed = this.tools.filter((tool) => this.whole.allows(caller, tool));
    const plugins = [...new Set(allowed.map(({ owner }) => owner.name))];
    const listed = [...all.filter(this.isPinned), findToolsFor(plugins), CALL_READ_ONLY_TOOL, CALL_TOOL];
    this.lists.set(all, listed);
    return listed;
  }

  find(method: string, params: JsonObject, caller: Caller | undefined): Target | Failure {
    if (method !== 'tools/call' || !OWN_NAMES.has(params.name))
      return this.whole.find(method, params, caller);
    if (params.name !== FIND_TOOLS.name) return unwrap(this.whole, params, caller, this.depth);
    const entry = this.finder.entryFor(this.tools, (tool) => this.whole.allows(caller, tool));
    return { entry, args: isObject(params.arguments) ? params.arguments : {} };
  }
}

/** A client keeps a tool that is only for an App from its model, and search must not undo that. */
function isForModels({ kind, listing, unlisted }: Entry): boolean {
  const visibility = (listing._meta as { ui?: { visibility?: unknown } } | undefined)?.ui?.visibility;
  return kind === 'tool' && !unlisted && (!Array.isArray(visibility) || visibility.includes('model'));
}
