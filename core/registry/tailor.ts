import { hashed, isTooLong, type Names, type Naming, prefixed } from '../config/names.js';
import type { PluginEntry } from '../config/plugin-entry.js';
import type { Entry, Kind } from '../model/entry.js';
import { inheritFromTemplates, type Match, type Matched, OverrideMatcher } from './matches.js';
import { followIn, followInDescriptions, type Rename } from './mentions.js';
import { applyOverrides, type Overridden } from './override.js';

/** One entry after tailoring, and how it came to be so. */
export interface Tailored extends Overridden {
  readonly names: Names;
}

export interface Fitted {
  readonly items: readonly Tailored[];
  /** By the name that the plugin gave. */
  readonly renamed: ReadonlyMap<string, string>;
}

interface Cached {
  readonly tailored: Tailored;
  /** The overrides that applied. */
  readonly keys: string;
  /** Each name that its text might mention, and what that name was changed to. */
  readonly mentions: ReadonlyMap<string, string | undefined>;
}

/** Fits one plugin's entries to what the operator has written beside its `use`. */
export class Tailor {
  private readonly isIdle: boolean;
  private readonly matcher: OverrideMatcher;
  private readonly cache = new WeakMap<Entry, Cached>();

  constructor(
    private readonly settings: PluginEntry,
    private readonly naming: Naming,
  ) {
    const { scopes, overrides } = settings;
    this.matcher = new OverrideMatcher(overrides, naming);
    this.isIdle = !naming.isForeign && !naming.prefix && scopes.length + Object.keys(overrides).length === 0;
  }

  /** An entry that has not changed since the last time, and mentions none that has, is the same object again. */
  fit(
    entries: readonly Entry[],
    isTaken: (kind: Kind, name: string) => boolean,
    alsoRenamed?: Fitted['renamed'],
  ): Fitted {
    if (this.isIdle) {
      const items = entries.map((entry) => ({ entry, names: [entry.listing.name], paths: [] }));
      return { items, renamed: new Map() };
    }
    const matched = this.matcher.byName(entries);
    const names = this.listedNames(matched, isTaken);
    const renamed = new Map(alsoRenamed);
    // Tools last: where a prompt has a tool's name, a mention means the tool.
    for (const [entry, name] of [...names].sort(
      ([a], [b]) => Number(a.kind === 'tool') - Number(b.kind === 'tool'),
    )) {
      if (name !== entry.listing.name) renamed.set(entry.listing.name, name);
      matched.set(entry, this.matcher.withGlobs(matched.get(entry) as Matched, name));
    }
    if (this.naming.isForeign) inheritFromTemplates(matched);
    const items = entries.map((entry) =>
      this.fitOne(entry, names.get(entry) as string, matched.get(entry) as Matched, renamed),
    );
    return { items, renamed };
  }

  private listedNames(
    matched: ReadonlyMap<Entry, Matched>,
    isTaken: (kind: Kind, name: string) => boolean,
  ): Map<Entry, string> {
    const { naming } = this;
    const finalName = (entry: Entry) =>
      matched.get(entry)?.matches.find(({ override }) => override.name)?.override.name;
    const usualName = ({ kind, listing: { name } }: Entry) =>
      kind === 'resource' ? name : prefixed(naming, name);
    const wanted = new Map([...matched.keys()].map((entry) => [entry, finalName(entry) ?? usualName(entry)]));
    const claimants = new Map<string, Entry>();
    // Who keeps a contested name must not depend on the order in which a server lists its tools.
    const rank = (entry: Entry) =>
      `${finalName(entry) ? 0 : wanted.get(entry)?.endsWith(entry.listing.name) ? 1 : 2}${entry.listing.name}`;
    for (const [entry, name] of wanted) {
      const rival = claimants.get(`${entry.kind} ${name}`);
      if (!rival || rank(entry) < rank(rival)) claimants.set(`${entry.kind} ${name}`, entry);
    }
    for (const [entry, name] of wanted) {
      const { kind, listing } = entry;
      if (kind === 'resource' || finalName(entry) || !(naming.isForeign || name !== listing.name)) continue;
      const claimant = claimants.get(`${kind} ${name}`) ?? entry;
      const clashes =
        (claimant.listing.name !== listing.name && (naming.isForeign || !finalName(claimant))) ||
        (naming.isForeign && isTaken(kind, name));
      if (clashes || isTooLong(name)) wanted.set(entry, hashed(naming, listing.name));
    }
    return wanted;
  }

  private fitOne(
    original: Entry,
    name: string,
    { names, matches }: Matched,
    renamed: ReadonlyMap<string, string>,
  ): Tailored {
    const keys = keysOf(matches);
    const known = this.cache.get(original);
    if (
      known?.tailored.entry.listing.name === name &&
      known.keys === keys &&
      [...known.mentions].every(([old, now]) => renamed.get(old) === now)
    )
      return known.tailored;

    const mentions = new Map<string, string | undefined>();
    const rename: Rename = (old) => mentions.set(old, renamed.get(old)).get(old);
    const overridden = applyOverrides(original, matches);
    const { listing, scopes, siblings } = overridden.entry;
    const { description, inputSchema, outputSchema, arguments: args } = listing;
    const entry: Entry = {
      ...overridden.entry,
      scopes: [...new Set([...this.settings.scopes, ...scopes])],
      siblings: siblings?.map((sibling) => rename(sibling) ?? sibling),
      listing: {
        ...listing,
        name,
        ...(typeof description === 'string' && { description: followIn(description, rename) }),
        ...(inputSchema && { inputSchema: followInDescriptions(inputSchema, rename) }),
        ...(outputSchema && { outputSchema: followInDescriptions(outputSchema, rename) }),
        ...(Array.isArray(args) && { arguments: followInDescriptions(args, rename) }),
      },
    };
    const tailored = { ...overridden, entry, names };
    this.cache.set(original, { tailored, keys, mentions });
    return tailored;
  }
}

function keysOf(matches: readonly Match[]): string {
  return matches.map(({ by, key }) => `${by} ${key}`).join('\n');
}
