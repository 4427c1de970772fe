// Finds the tools that best match a caller's queries.
import { type CallerInfo, type CatalogTool, inject, Service } from 'flowforge-mcp';
import { Searchable } from './searchable.js';
import type { ToolIndex } from './tool-index.js';

/** All callers share its index, which is loaded at the first search. */
@Service()
export class Ranking {
  private index: Promise<ToolIndex> | undefined;

  constructor(@inject(Searchable) private readonly tools: Searchable) {}

  /** The best tools that this caller may call, best first. `queries` are phrasings of one need. */
  async search(ctx: CallerInfo, queries: readonly string[], limit: number): Promise<CatalogTool[]> {
    this.index ??= import('./tool-index.js').then(({ ToolIndex }) => new ToolIndex());
    const index = await this.index;
    const isAllowed = ({ listing }: CatalogTool) => this.tools.allowed(ctx).has(listing.name);
    const rankings = await Promise.all(
      queries.map((query) => index.search(this.tools.all(ctx), { query, limit, isAllowed })),
    );
    const inTurn = Array.from({ length: limit }, (_, rank) =>
      rankings.flatMap((found) => found[rank]?.tool ?? []),
    );
    // Indexing takes time, in which the caller may have lost a tool.
    return [...new Set(inTurn.flat())].filter(isAllowed).slice(0, limit);
  }
}
