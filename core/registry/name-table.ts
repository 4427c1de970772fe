// Keeps the names of tools and prompts, and the URIs of resources, unique across plugins.
import { type Entry, type Kind, keyOf } from '../model/entry.js';
import { normalizeUri } from '../schema/uri.js';

/** What no two entries of a kind may share: the name, or a resource's URI in its normal form. */
export function uniqueKey(entry: Entry): string {
  return entry.kind === 'resource' && !entry.template ? normalizeUri(keyOf(entry)) : keyOf(entry);
}

/** Which entry holds each name and URI. The page of a tool's App holds its URI as any resource does. */
export class NameTable {
  private readonly holders = new Map<string, Entry>();

  has(kind: Kind, key: string): boolean {
    return this.holders.has(`${kind} ${key}`);
  }

  /** The entry that already holds this one's name or URI, or the URI of its page. */
  rivalOf(entry: Entry): Entry | undefined {
    return (
      keysOf(entry)
        .map((key) => this.holders.get(key))
        .find(Boolean) ??
      (entry.page && this.rivalOf(entry.page))
    );
  }

  claim(entry: Entry): void {
    for (const key of keysOf(entry)) this.holders.set(key, entry);
    if (entry.page) this.claim(entry.page);
  }

  release(entry: Entry): void {
    for (const key of keysOf(entry)) if (this.holders.get(key) === entry) this.holders.delete(key);
    if (entry.page) this.release(entry.page);
  }
}

const known = new WeakMap<Entry, readonly string[]>();

function keysOf(entry: Entry): readonly string[] {
  let keys = known.get(entry);
  if (!keys) {
    // Other servers' resources often share a name. A plugin's own may not, if they are listed.
    const isNamed = entry.kind === 'resource' && entry.origin !== 'source' && !entry.unlisted;
    keys = [`${entry.kind} ${uniqueKey(entry)}`, ...(isNamed ? [`named ${entry.listing.name}`] : [])];
    known.set(entry, keys);
  }
  return keys;
}
