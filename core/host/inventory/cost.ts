// What a client's lists cost a model, for `list` and `Inventory`.

import type { Entry, Listing } from '../../model/entry.js';
import { perObject } from '../../model/memoize.js';
import { tokensIn, tokensOf } from '../../rules/tokens.js';

export interface Total {
  /** How many are in the client's list. */
  readonly tools: number;
  readonly tokens: number;
}

/** Counts each tool as the client gets it, after the `listTools` hooks. One that they leave out costs nothing. */
export class ListCost {
  private readonly byName: ReadonlyMap<string, Listing>;
  private readonly metaNames: ReadonlySet<string>;

  /** `entries` are all that the caller may use. */
  constructor(
    private readonly clientTools: readonly Listing[],
    private readonly entries: readonly Entry[],
  ) {
    this.byName = new Map(clientTools.map((tool) => [tool.name, tool]));
    this.metaNames = new Set(entries.flatMap(({ isMeta, listing }) => (isMeta ? listing.name : [])));
  }

  /** As the client gets it, if it does. A meta tool takes the place of another tool of its name. */
  listingOf({ kind, listing, isMeta }: Entry): Listing | undefined {
    if (kind !== 'tool') return listing;
    return isMeta || !this.metaNames.has(listing.name) ? this.byName.get(listing.name) : undefined;
  }

  tokensOf(entries: readonly Entry[], instructions?: string): number {
    return sum(
      entries.flatMap((entry) => this.listingOf(entry) ?? []),
      instructions,
    );
  }

  /** It includes any tool that a hook has added. */
  total(instructions: string | undefined): Total {
    const others = this.entries.flatMap(({ kind, listing }) => (kind === 'tool' ? [] : listing));
    return { tools: this.clientTools.length, tokens: sum([...this.clientTools, ...others], instructions) };
  }
}

function sum(listings: readonly Listing[], instructions = ''): number {
  return listings.reduce((tokens, listing) => tokens + costOf(listing), tokensIn(instructions));
}

export const costOf: (listing: Listing) => number = perObject((listing) =>
  tokensOf({ kind: 'tool', name: listing.name, listing }),
);
