import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { Config } from '../config/schema.js';
import { nameMatcher, toolFilter } from '../config/tool-filter.js';
import type { LoadedPlugin } from '../loader/assemble.js';
import { isSamePlugin } from '../loader/definition.js';
import { type Entry, KINDS, type Kind } from '../model/entry.js';
import type { Share, Snapshot } from '../model/snapshot.js';
import type { Finding } from '../rules/index.js';
import { describeFinding, reasonFor, type Withheld } from './findings.js';
import { Holders } from './holders.js';
import { judgeCases } from './judging.js';
import { Lock } from './lock/index.js';
import { instructionsPin, needsPin, type Pins, pinOf, toPins } from './lock/pins.js';
import { Shelf, type Stock, type Stockroom } from './shelf.js';
import { SharesSnapshot } from './snapshot.js';
import { withTokenParameter } from './token-parameter.js';

/** Entries in, snapshots out: the operator's tailoring, the rules, one entry for each name, and the lock. */
export class Registry {
  snapshot: Snapshot;
  /** Called with the kinds whose lists have changed, after each new snapshot. */
  onChange: ((kinds: readonly Kind[]) => void) | undefined;
  /** The findings that are about the config and no plugin. */
  readonly ownFindings: readonly Finding[];
  readonly lock: Lock;
  private readonly shelves = new Map<LoadedPlugin, Shelf>();
  /** Of the plugins that have joined. */
  private readonly shares = new Map<Shelf, Share | undefined>();
  private readonly logged = new Map<Shelf, ReadonlySet<string>>();
  private readonly leaving: (() => void)[] = [];
  private readonly offers: (entry: Entry) => boolean;
  isOpen = false;

  /** Tailors and judges what the plugins declare. */
  constructor(
    plugins: readonly LoadedPlugin[],
    private readonly config: Config,
    private readonly log: Logger,
    wantsAdvice: boolean,
  ) {
    this.lock = new Lock(plugins, config);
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
    this.ownFindings = findings.get(undefined) ?? [];
    const keeps = toolFilter(config.tools);
    this.offers = ({ kind, listing }) =>
      kind !== 'tool' ||
      (keeps(listing.name) && (!config.tools.readOnly || listing.annotations?.readOnlyHint === true));
    this.snapshot = new SharesSnapshot([], config);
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
    this.makeSnapshot();
    const names = [...this.shelves.values()]
      .flatMap((shelf) => shelf.entries())
      .flatMap(({ kind, listing }) => (kind === 'tool' ? listing.name : []));
    const { tools, search } = this.config;
    for (const glob of [
      ...tools.include,
      ...tools.exclude,
      ...(typeof search === 'object' ? search.pinned : []),
    ]) {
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
    return [...stocksOf(shelf).flatMap(({ findings }) => findings), ...this.straysOf(shelf)];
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
    const { name, settings, definition } = shelf.plugin;
    if (definition?.sources) {
      // What the lock has for a server that is down is kept for it, so that nobody's names depend on who is up.
      const absent = [...this.shelves.values()].filter((other) => other.isAwaited && other !== shelf);
      shelf.restock((kind, key) => absent.some(({ plugin }) => this.lock.has(plugin, kind, key)));
    }
    shelf.served = this.lock.screen(shelf.plugin, shelf.entries().filter(this.offers), shelf.instructions());
    const { entries, instructions: text } = shelf.served;
    this.shares.set(shelf, {
      plugin: name,
      entries: this.config.tools.confirmByToken ? entries.map(withTokenParameter) : entries,
      withheldResources: stocksOf(shelf)
        .flatMap(({ withheld }) => withheld)
        .flatMap(({ entry }) => (entry?.kind === 'resource' ? entry : [])),
      // Another server's words must not pass for the host's own.
      instructions: text && definition?.foreign ? `## ${name}\n\n${text}` : text,
      scopes: settings.scopes,
    });
    this.logNews(shelf);
  }

  private makeSnapshot(): void {
    const shares = [...this.shelves.values()].flatMap((shelf) => this.shares.get(shelf) ?? []);
    this.snapshot = new SharesSnapshot(shares, this.config);
  }

  /** Until a source has published, an override may be meant for what is to come. */
  private straysOf(shelf: Shelf): Finding[] {
    const { published } = shelf.instance;
    const isKnown =
      !shelf.plugin.definition?.sources || published.entries.length + published.withheld.length > 0;
    return isKnown && this.isOpen ? shelf.strays() : [];
  }

  private logNews(shelf: Shelf): void {
    const { name: plugin } = shelf.plugin;
    const earlier = this.logged.get(shelf);
    const lines = new Set<string>();
    const tell = (about: object, line: string) => {
      if (!earlier?.has(line) && !lines.has(line)) this.log.warn({ plugin, ...about }, line);
      lines.add(line);
    };
    for (const one of [...shelf.published.withheld, ...shelf.served.withheld]) {
      const what = one.kind === 'instructions' ? 'its instructions are' : `the ${one.kind} ${one.name} is`;
      tell({ [one.kind]: one.name }, `${what} withheld: ${reasonFor(one)}`);
    }
    for (const finding of [
      ...[...shelf.published.findings, ...shelf.served.findings].filter(
        ({ severity }) => severity === 'warn',
      ),
      ...this.straysOf(shelf),
    ]) {
      tell({ tool: finding.tool, rule: finding.rule }, describeFinding(finding));
    }
    this.logged.set(shelf, lines);
  }
}

function stocksOf({ declared, published, served }: Shelf): Stock[] {
  return [declared, published, served];
}

/** The kinds of which some caller's list differs between two snapshots. */
export function changedKinds(before: Snapshot, after: Snapshot): Kind[] {
  const changed = (one: Snapshot, other: Snapshot) =>
    one.shares.filter((share) => !other.shares.includes(share));
  const [old, now] = [changed(before, after), changed(after, before)];
  return KINDS.filter((kind) => {
    const listed = (shares: readonly Share[]) =>
      shares.flatMap(({ entries }) => entries.filter((entry) => entry.kind === kind && !entry.unlisted));
    const [a, b] = [listed(old), listed(now)];
    const isSame = (entry: Entry, other: Entry | undefined) =>
      entry === other || isDeepStrictEqual([entry.listing, entry.scopes], [other?.listing, other?.scopes]);
    return a.length !== b.length || !a.every((entry, index) => isSame(entry, b[index]));
  });
}
