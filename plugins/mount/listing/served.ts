// Joins the public listing and people's own into one publication, and says who has what of it.
import type { Publication, Selection, ToolDefinition } from 'flowforge-mcp';
import { textIn } from '../json.js';
import type { ListCache } from '../list-cache.js';
import { LIST_NAMES } from '../upstream/lists.js';
import { INSTRUCTIONS, isSame, type Listing, type ListingReader } from './listing.js';
import type { ListingTable } from './table.js';

export class ServedListing {
  hasPublicTools = false;
  private everyones: Listing = new Map();
  private description?: string;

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

  /** `connect` is for those without a listing, unless the server lists tools to everyone. */
  build(connect: ToolDefinition): {
    publication: Publication;
    select(person: string | undefined): Selection<object>;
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

    const selectionOf = (own: Listing | undefined): Selection<object> => {
      const has = (id: string) => everyones.has(id) || own?.has(id) === true;
      return {
        entries: { has: (one) => (one === connect ? !own : (listCache.idsOf(one)?.some(has) ?? true)) },
        hasInstructions: has(INSTRUCTIONS),
      };
    };
    // A copy, since an audience's answers must not change.
    const people = new Map(this.table.people);
    const selections = new Map<Listing | undefined, Selection<object>>();
    return {
      publication: { ...rest, tools: hasPublicTools ? tools : [...tools, connect] },
      select(person) {
        const own = person === undefined ? undefined : people.get(person)?.listing;
        const selection = selections.get(own) ?? selectionOf(own);
        selections.set(own, selection);
        return selection;
      },
    };
  }
}
