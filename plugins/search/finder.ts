// Decides what queries ask for: tools by their exact names, the tools of a plugin or a tag, or the best matches.
import { type CallerInfo, type CatalogTool, inject, type Listing, Service } from 'flowforge-mcp';
import { Ranking } from './ranking.js';
import { Searchable } from './searchable.js';

const DEFAULT_LIMIT = 5;
export const MAX_LIMIT = 100;

export interface Found {
  /** As this caller sees them, best first. */
  readonly listings: readonly Listing[];
  /** The queries that are a tool's exact name. */
  readonly names: ReadonlySet<string>;
  /** All the tools of the plugins and tags that the queries name. */
  readonly members: readonly CatalogTool[];
}

@Service()
export class Finder {
  constructor(
    @inject(Searchable) private readonly tools: Searchable,
    @inject(Ranking) private readonly ranking: Ranking,
  ) {}

  /** Whether each query is a tool's exact name. */
  hasNames(ctx: CallerInfo, queries: ReadonlySet<string>): boolean {
    const allowed = this.tools.allowed(ctx);
    return [...queries].every((query) => allowed.has(query));
  }

  /** Without a limit, queries that are all exact names get those tools alone. */
  async find(ctx: CallerInfo, queries: ReadonlySet<string>, limit: number | undefined): Promise<Found> {
    const findable = this.tools.findable(ctx);
    const named = findable.filter(({ listing }) => queries.has(listing.name));
    const names = new Set(named.map(({ listing }) => listing.name));
    const count = limit ?? (names.size === queries.size ? names.size : Math.max(names.size, DEFAULT_LIMIT));
    const members = names.size === 0 ? membersOf(findable, queries) : [];
    const depth = members.length > 0 ? MAX_LIMIT : count;
    const ranked = named.length < count ? await this.ranking.search(ctx, [...queries], depth) : [];

    const isMember = new Set(members);
    const ordered = new Set([
      ...named,
      ...ranked.filter((tool) => isMember.has(tool)),
      ...members.filter(({ listing }) => listing.annotations?.readOnlyHint),
      ...members,
      ...ranked,
    ]);
    // Ranking takes time, in which the caller may have lost a tool.
    const allowed = this.tools.allowed(ctx);
    const listings = [...ordered].slice(0, count).flatMap(({ listing }) => allowed.get(listing.name) ?? []);
    return { listings, names, members: members.filter(({ listing }) => allowed.has(listing.name)) };
  }
}

/** None, unless each query names a plugin or a tag: beside other phrasings, "issues" is only one more. */
function membersOf(tools: readonly CatalogTool[], queries: ReadonlySet<string>): CatalogTool[] {
  const asked = new Set([...queries].map((query) => query.toLowerCase()));
  const met = new Set<string>();
  const members = tools.filter(({ plugin, tags }) => {
    const groups = [plugin, ...tags].map((name) => name.toLowerCase()).filter((name) => asked.has(name));
    for (const group of groups) met.add(group);
    return groups.length > 0;
  });
  return met.size === asked.size ? members : [];
}
