import type { Override, PluginEntry } from '../config/plugin-entry.js';
import type { Entry, Kind } from '../model/entry.js';
import { followIn, followInDescriptions, type Rename } from './mentions.js';
import { hashed, isTooLong, portable, withPrefix } from './names.js';
import { applyOverride, type Overridden } from './override.js';

interface Fitting extends Overridden {
  /** Each name that its text might mention, and what that name was changed to. */
  readonly mentions: ReadonlyMap<string, string | undefined>;
}

export interface Fitted {
  readonly entries: readonly Entry[];
  /** By the name that the plugin gave. */
  readonly renamed: ReadonlyMap<string, string>;
  /** The paths in overrides that lead to no parameter, by the name that the plugin gave. */
  readonly strayPaths: readonly (readonly [name: string, path: string])[];
}

/** Fits one plugin's entries to what the operator has written beside its `use`. */
export class Tailor {
  private readonly prefix: string;
  private readonly isIdle: boolean;
  private readonly fittings = new WeakMap<Entry, Fitting>();

  constructor(
    private readonly plugin: string,
    private readonly settings: PluginEntry,
    private readonly isForeign: boolean,
  ) {
    this.prefix = portable(settings.prefix ?? (isForeign ? plugin : ''));
    this.isIdle =
      !isForeign &&
      !this.prefix &&
      settings.scopes.length === 0 &&
      Object.keys(settings.overrides).length === 0;
  }

  overrideOf({ original: { name } }: Entry): Override | undefined {
    return Object.hasOwn(this.settings.overrides, name) ? this.settings.overrides[name] : undefined;
  }

  /** An entry that has not changed since the last time, and mentions none that has, is the same object again. */
  fit(
    entries: readonly Entry[],
    isTaken: (kind: Kind, name: string) => boolean,
    alsoRenamed?: Fitted['renamed'],
  ): Fitted {
    if (this.isIdle) return { entries, renamed: new Map(), strayPaths: [] };
    const names = this.namesOf(entries, isTaken);
    const renamed = new Map(alsoRenamed);
    // Tools last: where a prompt has a tool's name, a mention means the tool.
    for (const [{ listing }, name] of [...names].sort(
      ([a], [b]) => Number(a.kind === 'tool') - Number(b.kind === 'tool'),
    )) {
      if (name !== listing.name) renamed.set(listing.name, name);
    }
    const fittings = entries.map((entry) =>
      this.fitOne(entry, names.get(entry) ?? entry.listing.name, renamed),
    );
    return {
      renamed,
      entries: fittings.map(({ entry }) => entry),
      strayPaths: fittings.flatMap(({ entry, strayPaths }) =>
        strayPaths.map((path) => [entry.original.name, path] as const),
      ),
    };
  }

  private namesOf(
    entries: readonly Entry[],
    isTaken: (kind: Kind, name: string) => boolean,
  ): Map<Entry, string> {
    const wanted = new Map(entries.map((entry) => [entry, this.wantedName(entry)]));
    const claimants = new Map<string, Entry>();
    // Who keeps a contested name must not depend on the order in which a server lists its tools.
    const rank = (entry: Entry) =>
      `${this.overrideOf(entry)?.name ? 0 : wanted.get(entry)?.endsWith(entry.listing.name) ? 1 : 2}${entry.listing.name}`;
    for (const [entry, name] of wanted) {
      const rival = claimants.get(`${entry.kind} ${name}`);
      if (!rival || rank(entry) < rank(rival)) claimants.set(`${entry.kind} ${name}`, entry);
    }
    for (const [entry, name] of wanted) {
      const { kind, listing } = entry;
      if (kind === 'resource' || this.overrideOf(entry)?.name || !(this.isForeign || name !== listing.name))
        continue;
      const claimant = claimants.get(`${kind} ${name}`) ?? entry;
      const clashes =
        (claimant.listing.name !== listing.name && (this.isForeign || !this.overrideOf(claimant)?.name)) ||
        (this.isForeign && isTaken(kind, name));
      if (clashes || isTooLong(name)) wanted.set(entry, hashed(name, `${this.plugin}\n${listing.name}`));
    }
    return wanted;
  }

  private wantedName(entry: Entry): string {
    const { name } = entry.listing;
    const final = this.overrideOf(entry)?.name;
    if (final || entry.kind === 'resource') return final ?? name;
    return withPrefix(this.prefix, this.isForeign ? portable(name) : name);
  }

  private fitOne(original: Entry, name: string, renamed: ReadonlyMap<string, string>): Fitting {
    const known = this.fittings.get(original);
    if (
      known?.entry.listing.name === name &&
      [...known.mentions].every(([old, now]) => renamed.get(old) === now)
    )
      return known;

    const mentions = new Map<string, string | undefined>();
    const rename: Rename = (old) => mentions.set(old, renamed.get(old)).get(old);
    const override = this.overrideOf(original);
    const { entry, strayPaths } = override
      ? applyOverride(original, override)
      : { entry: original, strayPaths: [] };
    const { listing, scopes, siblings } = entry;
    const { description, inputSchema, outputSchema, arguments: args } = listing;
    const fitted: Entry = {
      ...entry,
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
    const fitting = { entry: fitted, strayPaths, mentions };
    this.fittings.set(original, fitting);
    return fitting;
  }
}
