// Takes the tools that a policy always denies out of every list, and so out of search, scripts and suggestions.
import { Catalog, Hook, inject, type Listing, type ListRequest } from 'flowforge-mcp';
import type { PolicyOptions } from './options.js';
import { Policies } from './policies.js';
import { isRedirect } from './redirects.js';

export function alwaysDenies({ action, mode, when }: PolicyOptions): boolean {
  return action === 'deny' && mode === 'enforce' && when === undefined;
}

@Hook('listTools', { first: true })
export class HideDeniedTools {
  /** The same list gives the same array, so that the host and search keep what they have made of it. */
  private readonly lists = new WeakMap<readonly Listing[], readonly Listing[]>();

  constructor(
    @inject(Policies) private readonly policies: Policies,
    @inject(Catalog) private readonly catalog: Catalog,
  ) {}

  run(tools: readonly Listing[], request: ListRequest): readonly Listing[] {
    const kept = this.lists.get(tools) ?? this.filter(tools, request);
    this.lists.set(tools, kept);
    return kept;
  }

  private filter(tools: readonly Listing[], request: ListRequest): readonly Listing[] {
    const denials = this.policies.all.filter(alwaysDenies);
    const served = new Map(this.catalog.all(request).map((one) => [one.listing.name, one]));
    const kept = tools.filter((listing) => {
      const isMeta = request.isForClient && request.metaTools.includes(listing.name);
      const tool = { ...served.get(listing.name), listing, isMeta };
      // Hiding a redirect would look as if it were denied.
      return isRedirect(tool) || !denials.some(({ covers }) => covers(tool));
    });
    return kept.length === tools.length ? tools : kept;
  }
}
