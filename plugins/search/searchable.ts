import { type CallerInfo, Catalog, type CatalogTool, inject, type Listing, Service } from 'flowforge-mcp';

/** The host's tools that a model may find. Each answer is kept for as long as the catalog has not changed. */
@Service()
export class Searchable {
  private readonly forModels = new WeakMap<readonly CatalogTool[], readonly CatalogTool[]>();
  private readonly byName = new WeakMap<readonly Listing[], ReadonlyMap<string, Listing>>();

  constructor(@inject(Catalog) private readonly catalog: Catalog) {}

  /** Whoever may call them. */
  all(ctx: CallerInfo): readonly CatalogTool[] {
    const served = this.catalog.all(ctx);
    const tools = this.forModels.get(served) ?? served.filter(isForModels);
    this.forModels.set(served, tools);
    return tools;
  }

  /** This caller's listings, by name. */
  allowed(ctx: CallerInfo): ReadonlyMap<string, Listing> {
    const listings = this.catalog.list(ctx);
    const allowed = this.byName.get(listings) ?? new Map(listings.map((listing) => [listing.name, listing]));
    this.byName.set(listings, allowed);
    return allowed;
  }
}

/** A client keeps a tool that is only for an App from its model, and search must not undo that. */
function isForModels({ listing }: CatalogTool): boolean {
  const visibility = (listing._meta as { ui?: { visibility?: unknown } } | undefined)?.ui?.visibility;
  return !Array.isArray(visibility) || visibility.includes('model');
}
