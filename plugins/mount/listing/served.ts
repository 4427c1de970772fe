// Joins the public listing and people's own into one publication, and says who has what of it.
import type { Publication, Selection, ToolDefinition } from 'flowforge-mcp';
import { fieldsOf, textIn } from '../json.js';
import type { ListCache } from '../list-cache.js';
import { LIST_NAMES } from '../upstream/lists.js';
import { INSTRUCTIONS, isMasked, isSame, type Listing, type ListingReader } from './listing.js';
import type { ListingTable } from './table.js';

/** How many of people's versions of one item are compared with the lock. */
const MAX_VERSIONS = 10;

export class ServedListing {
  hasPublicTools = false;
  private everyones: Listing = new Map();
  private description?: string;
  /** The items of which the lock does not accept what is common, so that a person can have only their own version. */
  private contested = new Set<string>();
  private readonly versions = new WeakMap<object, object>();
  private readonly sources = new WeakMap<object, { readonly id: string; readonly json: string }>();

  constructor(
    private readonly table: ListingTable,
    private readonly listCache: ListCache,
  ) {}

  /** Says whether that changed anything. */
  setPublic(reader: ListingReader | undefined): boolean {
    const listing = new Map(reader?.listing);
    this.hasPublicTools = [...listing.keys()].some((id) => id.startsWith('tools '));
    // Instructions are about tools, and those of a server that lists none may only say to sign in.
    if (!this.hasPublicTools) listing.delete(INSTRUCTIONS);
    const hasChanged = !isSame(this.everyones, listing) || this.description !== reader?.description;
    this.everyones = listing;
    this.description = reader?.description;
    return hasChanged;
  }

  /** Whether the public listing may be out of date, as this person lacks some of it or has another version. */
  differsFromPublic(person: string): boolean {
    const own = this.table.people.get(person)?.listing;
    return this.hasPublicTools && own !== undefined && !isSame(own, this.everyones);
  }

  /** An item as it is published: the public version, or else what people's versions have in common. */
  itemOf(id: string): unknown {
    const json = this.everyones.get(id);
    return json === undefined ? this.table.common(id) : JSON.parse(json);
  }

  /** What decides whether, and as what, this person has an item. */
  itemFor(person: string | undefined, id: string): unknown {
    return this.contested.has(id) ? this.table.people.get(person ?? '')?.listing.get(id) : this.itemOf(id);
  }

  /** `connect` is for those without a listing, unless the server lists tools to everyone. */
  build(connect: ToolDefinition): {
    publication: Publication;
    select(person: string | undefined): Selection<object>;
    versionsOf(definition: object): object[];
  } {
    const { listCache, everyones, hasPublicTools } = this;
    const ids = [...new Set([...everyones.keys(), ...this.table.ids()])];
    for (const name of LIST_NAMES)
      listCache.replace(
        name,
        ids.filter((id) => id.startsWith(`${name} `)).map((id) => this.itemOf(id)),
      );
    listCache.description = this.description;
    listCache.instructions = textIn(this.itemOf(INSTRUCTIONS));
    const { tools = [], ...rest } = listCache.publication();

    const masked = new Set(ids.filter((id) => this.table.versions(id)[0]?.isMasked));
    const selectionOf = (own: Listing | undefined): Selection<object> => {
      const has = (id: string) => {
        const json = own?.get(id);
        return everyones.has(id) || (json !== undefined && (masked.has(id) || !isMasked(json)));
      };
      const hasEntry = (one: object) => {
        const version = this.sources.get(one);
        if (version) return own?.get(version.id) === version.json;
        return one === connect ? !own : (listCache.idsOf(one)?.some(has) ?? true);
      };
      return { entries: { has: hasEntry }, hasInstructions: has(INSTRUCTIONS) };
    };
    // A copy, since an audience's answers must not change.
    const people = new Map(this.table.people);
    const selections = new Map<Listing | undefined, Selection<object>>();
    this.contested = new Set();
    return {
      versionsOf: (definition) => this.versionsOf(definition),
      publication: { ...rest, tools: hasPublicTools ? tools : [...tools, connect] },
      select(person) {
        const own = person === undefined ? undefined : people.get(person)?.listing;
        const selection = selections.get(own) ?? selectionOf(own);
        selections.set(own, selection);
        return selection;
      },
    };
  }

  private versionsOf(definition: object): object[] {
    const [id = ''] = this.listCache.idsOf(definition) ?? [];
    const list = LIST_NAMES.find((name) => id.startsWith(`${name} `));
    // A page goes by the id of a tool that names it.
    const isPage = list === 'tools' && fieldsOf(definition).kind !== 'tool';
    const texts = this.table.versions(id).toSorted((a, b) => b.holders - a.holders);
    if (!list || isPage || this.everyones.has(id) || texts.length < 2) return [];
    this.contested.add(id);
    return texts.slice(0, MAX_VERSIONS).flatMap((text) => {
      try {
        const version = this.versions.get(text) ?? this.listCache.define(list, text.json);
        this.versions.set(text, version);
        this.sources.set(version, { id, json: text.json });
        return version;
      } catch {
        return [];
      }
    });
  }
}
