import type { Prompt, Resource, ResourceTemplateType, Tool } from '@modelcontextprotocol/server';
import type { JsonObject } from '../model/json.js';
import type { Item } from './item.js';

export interface Listings {
  readonly tools: Tool[];
  readonly prompts: Prompt[];
  readonly resources: Resource[];
  readonly resourceTemplates: ResourceTemplateType[];
}

/** Everything that the host serves. It never changes: a reload makes a new one. */
export class Catalog {
  readonly tools: ReadonlyMap<string, Item>;
  readonly prompts: ReadonlyMap<string, Item>;
  /** By URI or template. */
  readonly resources: ReadonlyMap<string, Item>;
  /** Every scope that an item names. */
  readonly scopes: readonly string[];
  private readonly templates: readonly Item[];
  private readonly listingsByScopes = new Map<string, Listings>();

  constructor(readonly items: readonly Item[]) {
    const index = (kind: Item['kind']) =>
      new Map(items.filter((item) => item.kind === kind).map((item) => [item.uri ?? item.name, item]));
    this.tools = index('tool');
    this.prompts = index('prompt');
    this.resources = index('resource');
    this.templates = items.filter((item) => item.template);
    this.scopes = [...new Set(items.flatMap((item) => item.scopes))];
  }

  /** A fixed URI beats a template, and an earlier template a later one. The variables are still encoded. */
  findResource(uri: string): { item: Item; variables: [string, string][] } | undefined {
    const fixed = this.resources.get(uri);
    if (fixed && !fixed.template) return { item: fixed, variables: [] };
    for (const item of this.templates) {
      const variables = item.template?.match(uri);
      if (variables) return { item, variables };
    }
    return undefined;
  }

  /** What a caller with these scopes may use. */
  listings(granted: ReadonlySet<string> | 'all' = 'all'): Listings {
    const held = this.scopes.filter((scope) => granted === 'all' || granted.has(scope));
    const key = held.join(' ');
    let listings = this.listingsByScopes.get(key);
    if (!listings) {
      const allowed = new Set(held);
      listings = listingsOf(this.items.filter((item) => item.scopes.every((scope) => allowed.has(scope))));
      Object.freeze(listings.tools);
      if (this.listingsByScopes.size >= MOST_REMEMBERED) this.listingsByScopes.clear();
      this.listingsByScopes.set(key, listings);
    }
    return listings;
  }
}

const MOST_REMEMBERED = 100;

export function listingsOf(items: readonly Item[]): Listings {
  const resources = items.filter((item) => item.kind === 'resource');
  return {
    tools: items.filter((item) => item.kind === 'tool').map(toolListing),
    prompts: items.filter((item) => item.kind === 'prompt').map(promptListing),
    resources: resources
      .filter((item) => !item.template)
      .map((item) => ({ uri: String(item.uri), ...about(item) })),
    resourceTemplates: resources
      .filter((item) => item.template)
      .map((item) => ({ uriTemplate: String(item.uri), ...about(item) })),
  };
}

function about({
  name,
  title,
  description,
  mimeType,
}: Item): Pick<Resource, 'name' | 'title' | 'description' | 'mimeType'> {
  return {
    name,
    ...(title && { title }),
    ...(description && { description }),
    ...(mimeType && { mimeType }),
  };
}

function toolListing(item: Item): Tool {
  return {
    ...about(item),
    inputSchema: item.inputSchema as Tool['inputSchema'],
    ...(item.output && { outputSchema: item.output.json }),
    ...(item.annotations && { annotations: item.annotations }),
  };
}

function promptListing(item: Item): Prompt {
  const { properties, required = [] } = item.inputSchema as {
    properties: Record<string, JsonObject>;
    required?: string[];
  };
  const args = Object.entries(properties).map(([name, { description }]) => ({
    name,
    description: description as string | undefined,
    required: required.includes(name),
  }));
  return { ...about(item), arguments: args };
}
