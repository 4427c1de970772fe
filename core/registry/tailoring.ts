// Tailoring is what the operator changes about a plugin's entries in the config. See docs/tailoring.md.
import { hashed, isTooLong, type Names, type Naming, prefixed } from '../config/names.js';
import type { PluginEntry } from '../config/plugin-entry.js';
import type { Entry, Kind } from '../model/entry.js';
import type { Finding, Preset, Subject } from '../rules/index.js';
import { type Rename, renameInDescriptions, renameInText } from './mentions.js';
import { applyOverrides, type Overridden } from './override.js';
import { inheritFromTemplates, type Matched, OverrideMatcher } from './override-matcher.js';

/** One entry after tailoring, with what the guards and the rules need to know about it. */
export interface TailoredEntry extends Overridden, Pick<Subject, 'preset' | 'rules'> {
  readonly untailored: Entry;
  readonly kind: Kind;
  /** The names by which the config may refer to it. */
  readonly names: Names;
  /** The name that clients see. */
  readonly listed: string;
  /** Set once the rules have checked it. */
  findings?: readonly Finding[];
}

/** Whether another plugin holds this name. */
export type IsTaken = (kind: Kind, name: string) => boolean;

interface Cached {
  readonly tailored: TailoredEntry;
  /** The keys of the overrides that applied. */
  readonly keys: string;
  /** Each name that its text might mention, and what that name was changed to. */
  readonly mentions: ReadonlyMap<string, string | undefined>;
}

/** Applies the operator's `prefix`, `scopes` and `overrides` to one plugin's entries. */
export class Tailoring {
  private readonly changesNothing: boolean;
  private readonly matcher: OverrideMatcher;
  private readonly cache = new WeakMap<Entry, Cached>();

  constructor(
    private readonly settings: PluginEntry,
    private readonly naming: Naming,
    readonly preset: Preset,
  ) {
    const { scopes, overrides } = settings;
    this.matcher = new OverrideMatcher(overrides, naming);
    this.changesNothing =
      !naming.isForeign && !naming.prefix && scopes.length + Object.keys(overrides).length === 0;
  }

  /**
   * Gives the tailored entries in their order, and `alsoRenamed` plus the new name of each, by the one that the plugin
   * gave. An entry that has not changed since the last time, and mentions none that has, is the same object again.
   */
  apply(
    originals: readonly Entry[],
    alsoRenamed: ReadonlyMap<string, string>,
    isTaken: IsTaken = () => false,
  ): { entries: TailoredEntry[]; renamed: ReadonlyMap<string, string> } {
    if (this.changesNothing) {
      const entries = originals.map((entry) =>
        this.describe(entry, [entry.listing.name], { entry, paths: [] }),
      );
      return { entries, renamed: new Map() };
    }
    const matched = this.matcher.byName(originals);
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
    const entries = originals.map((entry) =>
      this.applyToOne(entry, names.get(entry) as string, matched.get(entry) as Matched, renamed),
    );
    const templates = this.naming.isForeign ? entries.flatMap(({ fixedUri }) => fixedUri ?? []) : [];
    const guarded = entries.map((one) => {
      const entry = templates.reduce((listed, template) => template.guardListed(listed), one.entry);
      return entry === one.entry ? one : { ...one, entry };
    });
    return { entries: guarded, renamed };
  }

  /** Each entry's prefixed or overridden name. One that is taken or too long is cut and ends in a hash. */
  private listedNames(matched: ReadonlyMap<Entry, Matched>, isTaken: IsTaken): Map<Entry, string> {
    const { naming } = this;
    const finalName = (entry: Entry) =>
      matched.get(entry)?.matches.find(({ override }) => override.name)?.override.name;
    const usualName = ({ kind, listing: { name } }: Entry) =>
      kind === 'resource' ? name : prefixed(naming, name);
    const wanted = new Map([...matched.keys()].map((entry) => [entry, finalName(entry) ?? usualName(entry)]));
    const claimants = new Map<string, Entry>();
    // Which entry keeps a contested name must not depend on the order in which a server lists its tools.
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

  private applyToOne(
    original: Entry,
    name: string,
    { names, matches }: Matched,
    renamed: ReadonlyMap<string, string>,
  ): TailoredEntry {
    const keys = matches.map(({ by, key }) => `${by} ${key}`).join('\n');
    const known = this.cache.get(original);
    if (
      known?.tailored.listed === name &&
      known.keys === keys &&
      [...known.mentions].every(([old, now]) => renamed.get(old) === now)
    )
      return known.tailored;

    const mentions = new Map<string, string | undefined>();
    const rename: Rename = (old) => mentions.set(old, renamed.get(old)).get(old);
    const overridden = applyOverrides(original, matches);
    const { listing, scopes, siblings } = overridden.entry;
    const { description, inputSchema, outputSchema, arguments: args } = listing;
    const usual = original.kind === 'resource' ? name : prefixed(this.naming, original.listing.name);
    const entry: Entry = {
      ...overridden.entry,
      ...(usual !== name && { formerName: usual }),
      scopes: [...new Set([...this.settings.scopes, ...scopes])],
      siblings: siblings?.map((sibling) => rename(sibling) ?? sibling),
      listing: {
        ...listing,
        name,
        ...(typeof description === 'string' && { description: renameInText(description, rename) }),
        ...(inputSchema && { inputSchema: renameInDescriptions(inputSchema, rename) }),
        ...(outputSchema && { outputSchema: renameInDescriptions(outputSchema, rename) }),
        ...(Array.isArray(args) && { arguments: renameInDescriptions(args, rename) }),
      },
    };
    const tailored = this.describe(original, names, { ...overridden, entry });
    this.cache.set(original, { tailored, keys, mentions });
    return tailored;
  }

  private describe(untailored: Entry, names: Names, overridden: Overridden): TailoredEntry {
    const { entry, override } = overridden;
    const rules = override ? { ...this.settings.rules, ...override.rules } : this.settings.rules;
    return {
      untailored,
      kind: entry.kind,
      names,
      listed: entry.listing.name,
      preset: this.preset,
      rules,
      ...overridden,
    };
  }
}
