// Answers what requests ask of the registry: lists, lookups by name or URI, and who may see what.
import { pagesOf } from '../loader/app.js';
import { type Caller, hasScopes } from '../model/caller.js';
import type { Entry, Kind, Listing } from '../model/entry.js';
import { clip, isObject, type JsonObject, preview } from '../model/json.js';
import { CODES, Failure } from '../model/outcome.js';
import type { ListName, ServedPlugin, Snapshot, Target } from '../model/snapshot.js';
import { bySpecificity, normalizeUri } from '../schema/uri.js';
import type { UriTemplate } from '../schema/uri-template.js';
import { uniqueKey } from './name-table.js';
import { byPrecedence, type UriClaims } from './uri-claims.js';
import { hasEntries, selected, standInPrefix, View } from './view.js';

const MAX_SCOPE_VIEWS = 100;
const MAX_SELECTIONS = 100;

export interface Policy {
  /** The config's own, which come before those of the plugins. */
  readonly instructions?: string;
  readonly unscoped: 'allow' | 'deny';
}

/** A snapshot of what each plugin serves. Making one costs nothing for the plugins that did not change. */
export class RegistrySnapshot implements Snapshot {
  readonly hasAudiences: boolean;
  readonly unnarrowed: Snapshot;
  private readonly views = new WeakMap<View, RegistrySnapshot>();
  /** By an audience's selection. Each keeps its own lists and their JSON, so only the newest are kept. */
  private readonly selections = new Map<object, RegistrySnapshot>();
  /** What callers see, by the scopes that they have. */
  private readonly scopeViews = new Map<string, View>();
  private readonly lists: { [List in ListName]?: readonly Listing[] } = {};
  private allInstructions: string | undefined;
  private allScopes: readonly string[] | undefined;
  private readonly precedence: readonly UriClaims[][];

  constructor(
    readonly servedPlugins: readonly ServedPlugin[],
    private readonly policy: Policy,
    private readonly claims: readonly UriClaims[] = [],
    /** The views that narrowed it, if any. */
    private readonly narrowedBy: readonly View[] = [],
    unnarrowed?: Snapshot,
  ) {
    this.unnarrowed = unnarrowed ?? this;
    this.precedence = byPrecedence(claims);
    this.hasAudiences = servedPlugins.some(({ audience }) => audience);
  }

  /** Narrows one plugin at a time, so that callers with the same selections share a snapshot. */
  selectedFor(caller: Caller | undefined): RegistrySnapshot {
    const first = this.hasAudiences ? this.servedPlugins.find(({ audience }) => audience) : undefined;
    if (!first?.audience) return this;
    const selection = first.audience.select({ callerId: caller?.id, tokenInfo: caller?.tokenInfo });
    let narrowed = this.selections.get(selection);
    if (!narrowed) {
      const servedPlugins = this.servedPlugins.map((one) => (one === first ? selected(one, selection) : one));
      narrowed = new RegistrySnapshot(
        servedPlugins,
        this.policy,
        this.claims,
        this.narrowedBy,
        this.unnarrowed,
      );
      const [oldest] = this.selections.keys();
      if (oldest && this.selections.size >= MAX_SELECTIONS) this.selections.delete(oldest);
      this.selections.set(selection, narrowed);
    }
    return narrowed.selectedFor(caller);
  }

  /** The same running plugins with only the view's entries. The others cannot be listed, found or called in it. */
  view(view: View): RegistrySnapshot {
    let narrowed = this.views.get(view);
    if (!narrowed) {
      const { unscoped, instructions } = this.policy;
      const policy = { unscoped, instructions: view.instructions ?? instructions };
      const servedPlugins = this.servedPlugins.map((servedPlugin) => view.narrow(servedPlugin));
      narrowed = new RegistrySnapshot(
        servedPlugins,
        policy,
        this.claims,
        [...this.narrowedBy, view],
        this.unnarrowed,
      );
      this.views.set(view, narrowed);
    }
    return narrowed;
  }

  /** As if these plugins were not running. */
  without(plugins: ReadonlySet<string>): RegistrySnapshot {
    if (plugins.size === 0) return this;
    const others = this.servedPlugins.filter(({ plugin }) => !plugins.has(plugin));
    return new RegistrySnapshot(others, this.policy, this.claims, this.narrowedBy, this.unnarrowed);
  }

  /** With no plugin and no instructions. */
  emptied(): RegistrySnapshot {
    return new RegistrySnapshot([], { unscoped: 'deny' }, [], [new View(() => false)], this.unnarrowed);
  }

  get isNarrowed(): boolean {
    return this.narrowedBy.some(({ isWhole }) => !isWhole);
  }

  get scopes(): readonly string[] {
    this.allScopes ??= [
      ...new Set(this.servedPlugins.flatMap((servedPlugin) => indexOf(servedPlugin).scopes)),
    ];
    return this.allScopes;
  }

  get hasApps(): boolean {
    return this.servedPlugins.some((servedPlugin) => indexOf(servedPlugin).hasApps);
  }

  get(kind: Kind, key: string): Entry | undefined {
    for (const servedPlugin of this.servedPlugins) {
      const entry = indexOf(servedPlugin)[kind].get(key)?.[0];
      if (entry) return entry;
    }
    return undefined;
  }

  find(method: string, params: JsonObject, caller: Caller | undefined): Target | Failure {
    if (this.hasAudiences) return this.selectedFor(caller).find(method, params, caller);
    const isResource = method.startsWith('resources/');
    const { name, uri } = method === 'completion/complete' && isObject(params.ref) ? params.ref : params;
    const kind = method === 'tools/call' ? 'tool' : isResource || name === undefined ? 'resource' : 'prompt';
    const key = kind === 'resource' ? uri : name;
    const target =
      typeof key !== 'string'
        ? undefined
        : isResource
          ? this.findResource(key, caller)
          : (this.findNamed(kind, key, params) ?? (kind === 'tool' ? this.findStandIn(key) : undefined));
    if (target && !this.isClosed(caller, target.entry.scopes)) return target;
    const message = isResource
      ? `Resource not found: ${clip(String(key), 2000)}`
      : `Unknown ${kind} ${preview(key)}. List the ${kind}s to see their names.`;
    return new Failure('not_found', message, {
      code: CODES.invalidParams,
      ...(isResource && { data: { uri } }),
    });
  }

  allows(caller: Caller | undefined, entry: Pick<Entry, 'scopes'> & Partial<Entry>): boolean {
    if (!hasScopes(caller, entry.scopes) || this.isClosed(caller, entry.scopes)) return false;
    // Without a listing, the question is only about scopes.
    return !entry.listing || this.narrowedBy.every((view) => view.includes(entry as Entry));
  }

  list(name: ListName, caller: Caller | undefined): readonly Listing[] {
    const seen = this.seenBy(caller);
    // A set, as an App's page may be there once for each of its tools.
    seen.lists[name] ??= [
      ...new Set(
        seen.servedPlugins
          .flatMap(({ entries }) => entries.filter((entry) => listNameOf(entry) === name))
          .map(({ listing }) => listing),
      ),
    ];
    return seen.lists[name];
  }

  instructions(caller: Caller | undefined): string | undefined {
    const seen = this.seenBy(caller);
    // A plugin that has no entries is judged by the scopes that the config demands for it.
    seen.allInstructions ??= [
      this.policy,
      ...seen.servedPlugins.filter((one) => hasEntries(one) || this.allows(caller, one)),
    ]
      .flatMap(({ instructions }) => instructions || [])
      .join('\n\n');
    return seen.allInstructions || undefined;
  }

  /** The view of what a caller may use. Callers with the same scopes share one. */
  private seenBy(caller: Caller | undefined): RegistrySnapshot {
    if (this.hasAudiences) return this.selectedFor(caller).seenBy(caller);
    if (!caller) return this;
    const key = this.scopes.filter((scope) => hasScopes(caller, [scope])).join('\n');
    const view = this.scopeViews.get(key) ?? new View(({ scopes }) => this.allows(caller, { scopes }));
    if (this.scopeViews.size >= MAX_SCOPE_VIEWS && !this.scopeViews.has(key)) this.scopeViews.clear();
    this.scopeViews.set(key, view);
    return this.view(view);
  }

  /** Under `unscoped: deny`, what needs no scope is hidden from every authenticated caller. */
  private isClosed(caller: Caller | undefined, scopes: readonly string[]): boolean {
    return caller !== undefined && scopes.length === 0 && this.policy.unscoped === 'deny';
  }

  private findNamed(kind: Kind, key: string, { arguments: args }: JsonObject): Target | undefined {
    const entry =
      this.get(kind, key) ?? (kind === 'resource' ? this.get(kind, normalizeUri(key)) : undefined);
    return entry && { entry, args: isObject(args) ? args : {} };
  }

  /** Every name with a plugin's prefix leads to its stand-in, so this tells nothing about which names exist. */
  private findStandIn(tool: string): Target | undefined {
    const [entry] = this.servedPlugins
      .flatMap((servedPlugin) => indexOf(servedPlugin).standIns)
      .filter((one) => standInPrefix(one) !== '' && tool.startsWith(standInPrefix(one)))
      .sort((a, b) => standInPrefix(b).length - standInPrefix(a).length);
    return entry && { entry, args: {}, isStandIn: true };
  }

  /**
   * Only the plugins with the first claim on a URI may read it, even if they do not serve it now. A resource with
   * `covers` is tried last: a server decides what it covers, and must not bypass scopes or the lock that way.
   */
  private findResource(uri: string, caller: Caller | undefined): Target | undefined {
    const owners = this.precedence.find((claims) => claims.some((one) => one.claimOn(uri) !== undefined));
    if (!owners) {
      const entry = this.servedPlugins
        .flatMap((servedPlugin) => indexOf(servedPlugin).covering)
        .find((one) => one.covers?.(uri));
      return entry && { entry, args: {} };
    }
    const indexes = this.servedPlugins
      .filter((servedPlugin) => owners.some(({ plugin }) => plugin === servedPlugin.plugin))
      .map(indexOf);
    const key = normalizeUri(uri);
    const fixed = indexes
      .flatMap(({ resource }) => resource.get(key) ?? [])
      .filter(({ template }) => !template);
    const entry = fixed.find((one) => this.allows(caller, one)) ?? fixed[0];
    if (entry) return { entry, args: {} };
    if (indexes.some(({ withheldUris }) => withheldUris.has(key))) return undefined;
    const [best] = indexes
      .flatMap(({ templates }) => templates.find(({ template }) => template.match(uri)) ?? [])
      .sort(byTemplate);
    return best?.entry && { entry: best.entry, args: Object.fromEntries(best.template.match(uri) ?? []) };
  }
}

/** The list that an entry is in, if any. */
function listNameOf({ kind, template, unlisted }: Entry): ListName | undefined {
  if (unlisted) return undefined;
  return template ? 'resourceTemplates' : `${kind}s`;
}

/** Without an entry, the template is withheld, and no broader one may be read in its place. */
type Template = { template: UriTemplate; entry?: Entry };

function byTemplate(a: Template, b: Template): number {
  return bySpecificity(a.template, b.template) || Number(!a.entry) - Number(!b.entry);
}

/** The lookup tables of one plugin, built on first use. */
type Index = Record<Kind, ReadonlyMap<string, readonly Entry[]>> & {
  /** The most specific first. */
  templates: readonly Template[];
  withheldUris: ReadonlySet<string>;
  covering: readonly Entry[];
  standIns: readonly Entry[];
  scopes: readonly string[];
  hasApps: boolean;
};

const indexes = new WeakMap<ServedPlugin, Index>();

function indexOf(servedPlugin: ServedPlugin): Index {
  let index = indexes.get(servedPlugin);
  if (!index) {
    const entries = [...servedPlugin.entries, ...pagesOf(servedPlugin.entries)];
    const ofKind = (kind: Kind) => {
      const byKey = new Map<string, Entry[]>();
      for (const entry of entries.filter((one) => one.kind === kind)) {
        const key = uniqueKey(entry);
        byKey.set(key, [...(byKey.get(key) ?? []), entry]);
      }
      return byKey;
    };
    const templatesOf = (some: readonly Entry[], isServed: boolean) =>
      some.flatMap((entry): Template[] =>
        entry.template ? [{ template: entry.template as UriTemplate, ...(isServed && { entry }) }] : [],
      );
    index = {
      tool: ofKind('tool'),
      prompt: ofKind('prompt'),
      resource: ofKind('resource'),
      hasApps: entries.some(
        ({ listing }) => (listing._meta as { ui?: JsonObject } | undefined)?.ui?.resourceUri,
      ),
      templates: [...templatesOf(entries, true), ...templatesOf(servedPlugin.withheldResources, false)].sort(
        byTemplate,
      ),
      withheldUris: new Set(servedPlugin.withheldResources.map(uniqueKey)),
      standIns: entries.filter(({ standsIn, unlisted }) => standsIn && !unlisted),
      covering: entries.filter(({ covers }) => covers),
      scopes: [...new Set([...servedPlugin.scopes, ...entries.flatMap(({ scopes }) => scopes)])],
    };
    indexes.set(servedPlugin, index);
  }
  return index;
}
