// Finds the tools that best match a caller's queries: by words, and by meaning if the config asks for it.
import {
  type CallerInfo,
  type CatalogTool,
  Hook,
  inject,
  type Listing,
  type ListRequest,
  LOGGER,
  type Logger,
  OPTIONS,
  Secrets,
  Service,
  Setup,
  Store,
} from 'flowforge-mcp';
import type { Embeddings } from './embeddings/index.js';
import type { Options } from './options.js';
import { Searchable } from './searchable.js';
import type { ToolIndex } from './tool-index.js';

/** How many matches of each ranking are merged. It is at least the greatest `limit`. */
const DEPTH = 100;

/** All callers share its indexes. That of words is loaded at the first search. */
@Service()
export class Ranking {
  private words: ToolIndex | undefined;
  private embeddings: Embeddings | undefined;

  constructor(
    @inject(Searchable) private readonly tools: Searchable,
    @inject(OPTIONS) private readonly options: Options,
    @inject(Setup) private readonly setup: Setup,
    @inject(Store) private readonly store: Store,
    @inject(Secrets) private readonly secrets: Secrets,
    @inject(LOGGER) private readonly log: Logger,
  ) {}

  /** Turns on search by meaning, if the config asks for it. */
  async start(): Promise<void> {
    const { options, setup, store, secrets, log } = this;
    if (!options.embeddings) return;
    const { Embeddings } = await import('./embeddings/index.js');
    this.embeddings = new Embeddings(options.embeddings, { setup, store, secrets, log });
  }

  /** Starts to embed the tools that are new. */
  prepare(ctx: CallerInfo): void {
    this.embeddings?.follow(this.tools.all(ctx));
  }

  /** The best tools that this caller may call, best first. `queries` are phrasings of one need. */
  async search(ctx: CallerInfo, queries: readonly string[], limit: number): Promise<CatalogTool[]> {
    const [{ ToolIndex }, { mergeMeaning, mergePhrasings }, { finalOrder }, { withUsualWords }] =
      await Promise.all([
        import('./tool-index.js'),
        import('./merge.js'),
        import('./order.js'),
        import('./rewrite.js'),
      ]);
    this.words ??= new ToolIndex();
    this.prepare(ctx);
    const { words } = this;
    const [all, allowed] = [this.tools.all(ctx), this.tools.allowed(ctx)];
    const isAllowed = ({ listing }: CatalogTool) => allowed.has(listing.name);
    const byWords = await Promise.all(
      queries.map((query) => words.search(all, { query, limit: DEPTH, isAllowed })),
    );
    const byMeaning = await this.embeddings?.compare(queries.map(withUsualWords), all.filter(isAllowed));
    const rankings = byWords.map((matches, index) => {
      const similarities = byMeaning?.[index];
      return similarities ? mergeMeaning(queries[index] as string, matches, similarities) : matches;
    });
    // All that takes time, in which the caller may have lost a tool.
    const stillAllowed = this.tools.allowed(ctx);
    const matches = mergePhrasings(rankings).filter(({ tool }) => stillAllowed.has(tool.listing.name));
    return finalOrder(matches, queries, limit).map(({ tool }) => tool);
  }
}

/** Only a host that serves starts its providers, so `check`, `list` and `lock` load no model. */
@Service()
export class StartRanking {
  constructor(@inject(Ranking) private readonly ranking: Ranking) {}

  init(): Promise<void> {
    return this.ranking.start();
  }
}

/** A client lists tools when it connects and when they change, which is well before its model searches. */
@Hook('listTools')
export class PrepareRanking {
  constructor(@inject(Ranking) private readonly ranking: Ranking) {}

  run(_tools: readonly Listing[], request: ListRequest): undefined {
    this.ranking.prepare(request);
  }
}
