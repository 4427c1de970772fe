// The tools that a model may find.
import {
  type CallerInfo,
  Catalog,
  type CatalogTool,
  inject,
  isForModels,
  type Listing,
  Service,
} from 'flowforge-mcp';

/** Each answer is kept for as long as the catalog has not changed. */
@Service()
export class Searchable {
  private readonly forModels = new WeakMap<readonly CatalogTool[], readonly CatalogTool[]>();
  private readonly byName = new WeakMap<readonly Listing[], ReadonlyMap<string, Listing>>();

  constructor(@inject(Catalog) private readonly catalog: Catalog) {}

  /** Whoever may call them, and in whichever profile, so that one index serves all. */
  all(ctx: CallerInfo): readonly CatalogTool[] {
    const served = this.catalog.all(ctx, { everyProfile: true });
    const tools = this.forModels.get(served) ?? served.filter(({ listing }) => isForModels(listing));
    this.forModels.set(served, tools);
    return tools;
  }

  /** Those that this caller may call. */
  findable(ctx: CallerInfo): CatalogTool[] {
    const allowed = this.allowed(ctx);
    return this.all(ctx).filter(({ listing }) => allowed.has(listing.name));
  }

  /** This caller's listings, by name. */
  allowed(ctx: CallerInfo): ReadonlyMap<string, Listing> {
    const listings = this.catalog.list(ctx);
    const allowed = this.byName.get(listings) ?? new Map(listings.map((listing) => [listing.name, listing]));
    this.byName.set(listings, allowed);
    return allowed;
  }
}
