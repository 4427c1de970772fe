import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { configMistake } from '../config/parse.js';
import type { Config } from '../config/schema.js';
import { nameMatcher, toolFilter } from '../config/tool-filter.js';
import type { LoadedPlugin } from '../loader/assemble.js';
import { isSamePlugin } from '../loader/definition.js';
import { accidentalCopies } from '../loader/sharing.js';
import type { Caller } from '../model/caller.js';
import { type Entry, KINDS, type Kind, keyOf } from '../model/entry.js';
import type { Share, Snapshot } from '../model/snapshot.js';
import type { Finding } from '../rules/index.js';
import type { Withheld } from './findings.js';
import { FindingsLog } from './findings-log.js';
import { Holders } from './holders.js';
import { judgeCases } from './judging.js';
import { Lock } from './lock/index.js';
import { instructionsPin, needsPin, type Pins, pinOf, toPins } from './lock/pins.js';
import { GuardReview } from './review.js';
import { shareOf } from './share.js';
import { Shelf, type Stock, type Stockroom } from './shelf.js';
import { SharesSnapshot } from './snapshot.js';
import { UriClaims } from './uri-claims.js';

/** Entries in, snapshots out: the operator's tailoring, the rules, one entry for each name, and the lock. */
export class Registry {
  snapshot: Snapshot;
  /** Called with the kinds whose lists have changed, after each new snapshot. */
  onChange: ((kinds: readonly Kind[]) => void) | undefined;
  readonly lock: Lock;
  private readonly shelves = new Map<LoadedPlugin, Shelf>();
  /** Of the plugins that have joined. */
  private readonly shares = new Map<Shelf, Share | undefined>();
  /** What each share was made from. While that is the same, so is the share. */
  private readonly inputs = new Map<Shelf, readonly unknown[]>();
  private readonly claims = new Map<LoadedPlugin, UriClaims>();
  private readonly siblingFindings: readonly Finding[];
  private readonly guards: GuardReview;
  private readonly findingsLog: FindingsLog;
  private readonly leaving: (() => void)[] = [];
  private readonly offers: (entry: Entry) => boolean;
  isOpen = false;

  /** Tailors and judges what the plugins declare. */
  constructor(
    private readonly plugins: readonly LoadedPlugin[],
    private readonly config: Config,
    private readonly log: Logger,
    wantsAdvice: boolean,
    earlierLock?: Lock,
  ) {
    this.lock = new Lock(plugins, config, earlierLock);
    this.findingsLog = new FindingsLog(log);
    const overlooks = (name: string) => [...this.shelves.values()].some((shelf) => shelf.overlooks(name));
    const ruleSettings = { rules: config.rules, siblings: config.siblings, overlooks };
    const stockroom: Stockroom = { holders: new Holders(), tools: new Map(), ruleSettings, wantsAdvice };
    for (const plugin of plugins) {
      if (plugin.instance) this.shelves.set(plugin, new Shelf(plugin, plugin.instance, config, stockroom));
    }
    const shelves = [...this.shelves.values()];
    // A pair in the config may name a tool that a source has yet to publish.
    const hasSources = plugins.some(({ definition }) => definition?.sources);
    const findings = judgeCases(
      shelves.flatMap(({ cases }) => cases),
      {
        ...ruleSettings,
        overlooks: (name) =>
          overlooks(name) || (hasSources && config.siblings.some((pair) => pair.includes(name))),
      },
    );
    for (const shelf of shelves) {
      const isRepeat = shelves.find(({ plugin }) => isSamePlugin(plugin, shelf.plugin)) !== shelf;
      const own = shelf.cases.flatMap((one) => findings.get(one) ?? []);
      // A plugin's second instance reads like its first, by design.
      shelf.take(isRepeat ? own.filter(({ rule }) => rule !== 'similar-tools') : own);
    }
    this.siblingFindings = findings.get(undefined) ?? [];
    const unused = config.plugins.filter((entry) => !plugins.some(({ settings }) => settings === entry));
    this.guards = new GuardReview(shelves, config.tools.exclude, unused);
    for (const plugin of plugins) this.noteUris(plugin);
    const keeps = toolFilter(config.tools);
    this.offers = ({ kind, listing }) =>
      kind !== 'tool' ||
      (keeps(listing.name) && (!config.tools.readOnly || listing.annotations?.readOnlyHint === true));
    this.snapshot = new SharesSnapshot([], config);
  }

  get findings(): Finding[] {
    const { plugins } = this;
    return [
      ...plugins.flatMap((plugin) => this.findingsOf(plugin)),
      ...this.ownFindings,
      ...accidentalCopies(plugins),
    ];
  }

  /** The findings that are about the config and no plugin. */
  get ownFindings(): Finding[] {
    return [...this.siblingFindings, ...this.guards.ownFindings];
  }

  /** Claims the names that a plugin declares. `false` if it is not fit to be served; `findingsOf` says why. */
  reserve(plugin: LoadedPlugin): boolean {
    const isRepeat = ({ owner }: Entry) =>
      [...this.shelves.keys()].some(
        (other) => other !== plugin && other.name === owner.name && isSamePlugin(other, plugin),
      );
    this.release(plugin);
    const namesake = [...this.shelves.values()].find(
      (other) => other.isReserved && other.plugin.name === plugin.name,
    );
    return this.shelves.get(plugin)?.reserve(isRepeat, namesake?.plugin) ?? false;
  }

  release(plugin: LoadedPlugin): void {
    this.shelves.get(plugin)?.release();
  }

  /** Serves a plugin that has reserved its names and started, and follows what it publishes. */
  join(plugin: LoadedPlugin): void {
    const shelf = this.shelves.get(plugin) as Shelf;
    const update = () => this.isOpen && this.update(shelf);
    this.shares.set(shelf, undefined);
    shelf.instance.listeners.add(update);
    this.leaving.push(() => shelf.instance.listeners.delete(update));
    update();
  }

  /** Makes the first snapshot. Waiting until now lets the config's order, not the quickest source, decide a clash. */
  open(): void {
    this.isOpen = true;
    for (const shelf of this.shelves.values()) if (this.shares.has(shelf)) this.restock(shelf);
    for (const { plugin, items } of this.shelves.values()) {
      const { conflict, entry } = items.find(({ tailored }) => tailored?.conflict)?.tailored ?? {};
      const message = `For ${entry?.listing.name} of "${plugin.name}": ${conflict} Remove one.`;
      if (conflict) throw configMistake(this.config, 'fixed-conflict', message);
    }
    this.makeSnapshot();
    const names = [...this.shelves.values()]
      .flatMap((shelf) => shelf.entries())
      .flatMap(({ kind, listing }) => (kind === 'tool' ? listing.name : []));
    const { tools, search } = this.config;
    for (const glob of [...tools.include, ...(typeof search === 'object' ? search.pinned : [])]) {
      if (glob !== '*' && !names.some(nameMatcher([glob]))) this.log.warn(`no tool matches "${glob}"`);
    }
  }

  close(): void {
    this.isOpen = false;
    for (const leave of this.leaving.splice(0)) leave();
  }

  findingsOf(plugin: LoadedPlugin): Finding[] {
    const shelf = this.shelves.get(plugin);
    if (!shelf) return [];
    return [...stocksOf(shelf).flatMap(({ findings }) => findings), ...this.guards.findingsOf(shelf)];
  }

  withheldOf(plugin: LoadedPlugin): Withheld[] {
    const shelf = this.shelves.get(plugin);
    return shelf ? stocksOf(shelf).flatMap(({ withheld }) => withheld) : [];
  }

  /** What the lock file would hold of a plugin. What a rule withholds is in it, so that a new rule is no change. */
  pinsOf(plugin: LoadedPlugin): Pins {
    const shelf = this.shelves.get(plugin);
    if (!shelf) return new Map();
    const entries = [...shelf.entries(), ...shelf.published.withheld.flatMap(({ entry }) => entry ?? [])];
    const instructions = shelf.instructions(true);
    return toPins([
      ...entries.filter((entry) => this.offers(entry) && needsPin(entry)).map(pinOf),
      ...(instructions ? [instructionsPin(instructions)] : []),
    ]);
  }

  /** Every entry of a plugin that was judged and is not withheld, whether or not it is served. */
  judgedOf(plugin: LoadedPlugin): Entry[] {
    const shelf = this.shelves.get(plugin);
    return shelf ? [...shelf.cases.map(({ entry }) => entry), ...shelf.published.entries] : [];
  }

  private update(shelf: Shelf): void {
    const before = this.snapshot;
    // A server that starts late takes the names that the config's order gives it. No other publish takes one in use.
    const servers = [...this.shelves.values()].filter(({ plugin }) => plugin.definition?.foreign);
    const later =
      shelf.isArriving && servers.includes(shelf) ? servers.slice(servers.indexOf(shelf) + 1) : [];
    const outranked = later.filter(({ isStocked }) => isStocked);
    for (const other of outranked) other.vacate();
    for (const one of [shelf, ...outranked]) this.restock(one);
    // Another's entry may be withheld for a name that this plugin has given up, or a sibling that it has brought.
    for (const other of this.shares.keys()) if (other !== shelf && other.isWaitOver) this.restock(other);
    this.makeSnapshot();
    this.onChange?.(changedKinds(before, this.snapshot));
  }

  private restock(shelf: Shelf): void {
    if (!shelf.plugin.definition?.sources) return;
    // What the lock has for a server that is down is kept for it, so that nobody's names depend on who is up.
    const absent = [...this.shelves.values()].filter((other) => other.isAwaited && other !== shelf);
    shelf.restock((kind, key) => absent.some(({ plugin }) => this.lock.has(plugin, kind, key)));
    this.noteUris(shelf.plugin);
  }

  /** A plugin's URIs are its own even while it is rejected or down, or they are withheld. */
  private noteUris(plugin: LoadedPlugin): void {
    const items = this.shelves.get(plugin)?.items ?? [];
    const keys = items
      .flatMap(({ kind, tailored }) => (kind === 'resource' ? tailored?.entry : tailored?.entry.page) ?? [])
      .map(keyOf)
      .concat(this.lock.urisOf(plugin));
    if (!isDeepStrictEqual(keys, this.claims.get(plugin)?.keys))
      this.claims.set(plugin, new UriClaims(plugin.name, plugin.definition?.foreign === true, keys));
  }

  private makeSnapshot(): void {
    this.guards.update();
    const claims = [...this.claims.values()];
    const shelves = [...this.shelves.values()].filter((shelf) => this.shares.has(shelf));
    const shares = shelves.map((shelf) => this.shareOf(shelf, claims));
    this.snapshot = new SharesSnapshot(shares, this.config, claims);
    this.findingsLog.update(undefined, [], this.guards.ownFindings);
  }

  private shareOf(shelf: Shelf, claims: readonly UriClaims[]): Share {
    const { config, lock, guards, offers } = this;
    const own = this.claims.get(shelf.plugin) as UriClaims;
    const place = claims.indexOf(own);
    const before =
      own.isForeign && own.keys.length > 0 ? claims.filter((one, i) => !one.isForeign || i < place) : [];
    const inputs = [shelf.declared, shelf.published, ...guards.versionFor(shelf), ...before];
    const [known, earlier = []] = [this.shares.get(shelf), this.inputs.get(shelf)];
    if (known && inputs.length === earlier.length && inputs.every((one, i) => one === earlier[i]))
      return known;

    const share = shareOf(shelf, { config, lock, guards, offers, before });
    this.shares.set(shelf, share);
    this.inputs.set(shelf, inputs);
    const { published, served } = shelf;
    const warnings = [...published.findings, ...served.findings].filter(
      ({ severity }) => severity === 'warn',
    );
    this.findingsLog.update(
      share.plugin,
      [...published.withheld, ...served.withheld],
      [...warnings, ...guards.findingsOf(shelf)],
    );
    return share;
  }
}

function stocksOf({ declared, published, served }: Shelf): Stock[] {
  return [declared, published, served];
}

/** The kinds of which some caller's list differs between two snapshots. */
export function changedKinds(before: Snapshot, after: Snapshot, caller?: Caller): Kind[] {
  const changed = (one: Snapshot, other: Snapshot) =>
    one.shares.filter((share) => !other.shares.includes(share));
  const [old, now] = [changed(before, after), changed(after, before)];
  return KINDS.filter((kind) => {
    const listed = (shares: readonly Share[], snapshot: Snapshot) =>
      shares.flatMap(({ entries }) =>
        entries.filter((entry) => entry.kind === kind && !entry.unlisted && snapshot.allows(caller, entry)),
      );
    const [a, b] = [listed(old, before), listed(now, after)];
    const isSame = (entry: Entry, other: Entry | undefined) =>
      entry === other || isDeepStrictEqual([entry.listing, entry.scopes], [other?.listing, other?.scopes]);
    return a.length !== b.length || !a.every((entry, index) => isSame(entry, b[index]));
  });
}
