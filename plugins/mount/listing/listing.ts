// A listing is all that a server lists on one connection, in a form that is easy to compare and to store.
import { createHash } from 'node:crypto';
import { idOf, type ListSink } from '../list-cache.js';
import { NoAnswer } from '../no-answer.js';
import type { ListName } from '../upstream/lists.js';
import type { UpstreamSession } from '../upstream/session.js';

const MAX_ITEMS = 2000;
const MAX_CHARS = 4 * 2 ** 20;
const CAPABILITIES = ['resources', 'completions'];

export const INSTRUCTIONS = 'instructions';

/** The JSON of each item, by ids such as `tools NAME`, `resources URI`, `capability NAME` and `instructions`. */
export type Listing = ReadonlyMap<string, string>;

export function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url');
}

/** Takes the lists of one session from a `ListWatcher`. */
export class ListingReader implements ListSink {
  description?: string;
  instructions?: string;
  /** Why a list has never been read, by its name. */
  readonly failures = new Map<ListName, string>();
  private items: Listing;

  /** `mask` is given for a person's connection, whose listing is also bounded. A list that fails stays as in `earlier`. */
  constructor(
    private readonly session: Pick<UpstreamSession, 'supports'>,
    earlier: Listing = new Map(),
    private readonly mask?: (json: string) => string,
  ) {
    this.items = earlier;
  }

  /** Throws if it is too large. */
  get listing(): Listing {
    const items = new Map(this.items);
    const set = (id: string, value: unknown) =>
      value ? items.set(id, this.toJson(value)) : items.delete(id);
    set(INSTRUCTIONS, this.instructions);
    for (const name of CAPABILITIES) set(`capability ${name}`, this.session.supports(name));
    if (this.mask && [...items].reduce((sum, [id, json]) => sum + id.length + json.length, 0) > MAX_CHARS)
      throw new NoAnswer('refused', `it lists more than ${MAX_CHARS} characters to this caller`);
    return items;
  }

  /** Takes an equal listing that is kept anyway in place of its own, to save memory. */
  share(listing: Listing): void {
    this.items = listing;
  }

  replace(name: ListName, listed: readonly unknown[]): boolean {
    const before = this.items;
    const after = new Map([...before].filter(([id]) => !id.startsWith(`${name} `)));
    for (const item of this.mask ? listed.slice(0, MAX_ITEMS) : listed) {
      try {
        const json = this.toJson(item);
        const id = idOf(name, JSON.parse(json));
        if (!after.has(id)) after.set(id, json);
      } catch {
        // It nests too deep to be served.
      }
    }
    this.items = after;
    this.failures.delete(name);
    return after.size !== before.size || [...after].some(([id, json]) => before.get(id) !== json);
  }

  noteFailed(name: ListName, reason: string): boolean {
    this.failures.set(name, reason);
    return false;
  }

  private toJson(value: unknown): string {
    const json = JSON.stringify(value);
    return this.mask?.(json) ?? json;
  }
}

export function isSame(one: Listing | undefined, other: Listing): boolean {
  return one?.size === other.size && [...other].every(([id, json]) => one.get(id) === json);
}

/** Whether a secret was taken out of an item. */
export function isMasked(json: string): boolean {
  return json.includes('[redacted]');
}
