import { type Entry, type Kind, keyOf } from '../model/entry.js';
import { normalizeUri } from '../schema/uri.js';

/** What no two entries of a kind may share: the name, or a resource's URI in its normal form. */
export function uniqueKey(entry: Entry): string {
  return entry.kind === 'resource' && !entry.template ? normalizeUri(keyOf(entry)) : keyOf(entry);
}

/** Which entry holds each name and URI. */
export class Holders {
  private readonly holders = new Map<string, Entry>();

  get(kind: Kind, key: string): Entry | undefined {
    return this.holders.get(`${kind} ${key}`);
  }

  /** The other entry that holds one of this one's keys. */
  rivalOf(entry: Entry): Entry | undefined {
    return keysOf(entry)
      .map((key) => this.holders.get(key))
      .find((holder) => holder !== undefined && holder !== entry);
  }

  claim(entry: Entry): void {
    for (const key of keysOf(entry)) this.holders.set(key, entry);
  }

  release(entry: Entry): void {
    for (const key of keysOf(entry)) if (this.holders.get(key) === entry) this.holders.delete(key);
  }
}

const known = new WeakMap<Entry, readonly string[]>();

function keysOf(entry: Entry): readonly string[] {
  let keys = known.get(entry);
  if (!keys) {
    // Other servers' resources often share a name. A plugin's own may not.
    const isNamed = entry.kind === 'resource' && entry.origin !== 'source';
    keys = [`${entry.kind} ${uniqueKey(entry)}`, ...(isNamed ? [`named ${entry.listing.name}`] : [])];
    known.set(entry, keys);
  }
  return keys;
}
