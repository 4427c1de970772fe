// Holds people's listings in memory. What several of them have is held once, and the total is bounded.
import { commonOf, stillCommon } from './common.js';
import { digestOf, isMasked, type Listing } from './listing.js';

// About what the host needs for an item besides its text, and for a listing's reference to one.
const ITEM_BYTES = 1024;
const REFERENCE_BYTES = 64;

export interface Held {
  readonly listing: Listing;
  readonly digest: string;
  /** When it was last read from the server, in epoch milliseconds. */
  readonly readAt: number;
}

interface Text {
  readonly json: string;
  readonly isMasked: boolean;
  holders: number;
}

/** The texts that people have under one id. */
interface Versions {
  readonly texts: Map<string, Text>;
  /** What the texts that then counted had in common. */
  common?: { readonly value: unknown; readonly of: ReadonlySet<string> };
  isStale?: boolean;
}

export class ListingTable {
  /** By caller id, least recently used first. */
  readonly people = new Map<string, Held>();
  private readonly listings = new Map<string, { readonly listing: Listing; holders: number }>();
  private readonly items = new Map<string, Versions>();
  private bytes = 0;

  /** `salt` keeps a digest, which the store does not encrypt, from confirming a guess at a listing. */
  constructor(
    private readonly maxBytes: number,
    private readonly salt: string,
  ) {}

  get hasRoom(): boolean {
    return this.bytes < this.maxBytes / 2;
  }

  byDigest(digest: string): Listing | undefined {
    return this.listings.get(digest)?.listing;
  }

  /** A person's listing, which is then the last to be forgotten. */
  use(person: string): Held | undefined {
    const held = this.people.get(person);
    if (held && this.people.delete(person)) this.people.set(person, held);
    return held;
  }

  /** Forgets other people if it needs the room. */
  set(person: string, given: Listing, readAt: number): Held {
    const digest = digestOf([this.salt, [...given].sort(([a], [b]) => (a < b ? -1 : 1))]);
    const shared = this.listings.get(digest) ?? { listing: this.addItems(given), holders: 0 };
    this.listings.set(digest, shared);
    shared.holders++;
    this.delete(person);
    const held = { listing: shared.listing, digest, readAt };
    this.people.set(person, held);
    this.bytes += ITEM_BYTES;
    for (const other of this.people.keys()) {
      if (this.bytes <= this.maxBytes || other === person) break;
      this.delete(other);
    }
    return held;
  }

  delete(person: string): void {
    const { digest = '' } = this.people.get(person) ?? {};
    const shared = this.listings.get(digest);
    if (!shared) return;
    this.people.delete(person);
    this.bytes -= ITEM_BYTES;
    if (--shared.holders > 0) return;
    this.listings.delete(digest);
    for (const [id, json] of shared.listing) this.removeItem(id, json);
  }

  ids(): Iterable<string> {
    return this.items.keys();
  }

  /**
   * The texts that count under an id, each the same object while anyone has it. A masked one counts only if all are,
   * or a person could spoil a tool for everyone by entering one of its words as a secret.
   */
  versions(id: string): readonly Readonly<Text>[] {
    const texts = [...(this.items.get(id)?.texts.values() ?? [])];
    return texts.every((text) => text.isMasked) ? texts : texts.filter((text) => !text.isMasked);
  }

  /** What all versions of an item have in common. */
  common(id: string): unknown {
    const versions = this.items.get(id);
    if (!versions?.isStale) return versions?.common?.value;
    const all = this.versions(id).map(({ json }) => json);
    const { value, of = new Set() } = versions.common ?? {};
    const added = all.filter((json) => !of.has(json));
    const holds = of.size > 0 && stillCommon(value, all, added, all.length - added.length < of.size);
    versions.isStale = false;
    versions.common = {
      value: holds ? value : commonOf(all.sort().map((json) => JSON.parse(json))),
      of: new Set(all),
    };
    return versions.common.value;
  }

  private addItems(given: Listing): Listing {
    const listing = new Map<string, string>();
    for (const [id, json] of given) {
      const versions: Versions = this.items.get(id) ?? { texts: new Map() };
      const text = versions.texts.get(json) ?? { json, isMasked: isMasked(json), holders: 0 };
      if (text.holders++ === 0) {
        this.items.set(id, { ...versions, texts: versions.texts.set(json, text), isStale: true });
        this.bytes += ITEM_BYTES + json.length;
      }
      this.bytes += REFERENCE_BYTES + id.length;
      listing.set(id, text.json);
    }
    return listing;
  }

  private removeItem(id: string, json: string): void {
    const versions = this.items.get(id);
    const text = versions?.texts.get(json);
    this.bytes -= REFERENCE_BYTES + id.length;
    if (!versions || !text || --text.holders > 0) return;
    this.bytes -= ITEM_BYTES + json.length;
    versions.texts.delete(json);
    versions.isStale = true;
    if (versions.texts.size === 0) this.items.delete(id);
  }
}
