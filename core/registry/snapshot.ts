import { pagesOf } from '../loader/app.js';
import { type Caller, hasScopes } from '../model/caller.js';
import type { Entry, Kind, Listing } from '../model/entry.js';
import { clip, isObject, type JsonObject, preview } from '../model/json.js';
import { CODES, Failure } from '../model/outcome.js';
import type { ListName, Share, Snapshot, Target } from '../model/snapshot.js';
import { bySpecificity, normalizeUri } from '../schema/uri.js';
import type { UriTemplate } from '../schema/uri-template.js';
import { uniqueKey } from './holders.js';

const MOST_VIEWS = 100;

export interface Policy {
  /** The config's own. */
  readonly instructions?: string;
  readonly unscoped: 'allow' | 'deny';
}

/** What callers with one set of scopes see. Each part is made on first use. */
type View = { [List in ListName]?: readonly Listing[] } & { instructions?: { text: string | undefined } };

/** A snapshot over each plugin's share. Making one costs nothing for the shares that did not change. */
export class SharesSnapshot implements Snapshot {
  private readonly views = new Map<string, View>();
  private allScopes: readonly string[] | undefined;
  private templates: readonly Entry[] | undefined;

  constructor(
    readonly shares: readonly Share[],
    private readonly policy: Policy,
  ) {}

  get scopes(): readonly string[] {
    this.allScopes ??= [...new Set(this.shares.flatMap((share) => indexOf(share).scopes))];
    return this.allScopes;
  }

  get hasApps(): boolean {
    return this.shares.some((share) => indexOf(share).hasApps);
  }

  get(kind: Kind, key: string): Entry | undefined {
    for (const share of this.shares) {
      const entry = indexOf(share)[kind].get(key);
      if (entry) return entry;
    }
    return undefined;
  }

  find(method: string, params: JsonObject, caller: Caller | undefined): Target | Failure {
    const isResource = method.startsWith('resources/');
    const { name, uri } = method === 'completion/complete' && isObject(params.ref) ? params.ref : params;
    const kind = method === 'tools/call' ? 'tool' : isResource || name === undefined ? 'resource' : 'prompt';
    const key = kind === 'resource' ? uri : name;
    const target =
      typeof key !== 'string'
        ? undefined
        : isResource
          ? this.findResource(key)
          : this.findNamed(kind, key, params);
    if (target && !this.isClosed(caller, target.entry.scopes)) return target;
    const message = isResource
      ? `Resource not found: ${clip(String(key), 2000)}`
      : `Unknown ${kind} ${preview(key)}. List the ${kind}s to see their names.`;
    return new Failure('not_found', message, {
      code: CODES.invalidParams,
      ...(isResource && { data: { uri } }),
    });
  }

  allows(caller: Caller | undefined, { scopes }: Pick<Entry, 'scopes'>): boolean {
    return hasScopes(caller, scopes) && !this.isClosed(caller, scopes);
  }

  list(name: ListName, caller: Caller | undefined): readonly Listing[] {
    const view = this.viewOf(caller);
    view[name] ??= this.shares
      .flatMap(({ entries }) =>
        entries.filter((entry) => listNameOf(entry) === name && this.allows(caller, entry)),
      )
      .map(({ listing }) => listing);
    return view[name];
  }

  instructions(caller: Caller | undefined): string | undefined {
    const view = this.viewOf(caller);
    const isUsable = (share: Share) =>
      share.entries.length > 0
        ? share.entries.some((entry) => this.allows(caller, entry))
        : this.allows(caller, share);
    view.instructions ??= {
      text:
        [this.policy, ...this.shares.filter((share) => share.instructions && isUsable(share))]
          .flatMap(({ instructions }) => instructions || [])
          .join('\n\n') || undefined,
    };
    return view.instructions.text;
  }

  private isClosed(caller: Caller | undefined, scopes: readonly string[]): boolean {
    return caller !== undefined && scopes.length === 0 && this.policy.unscoped === 'deny';
  }

  private findNamed(kind: Kind, key: string, { arguments: args }: JsonObject): Target | undefined {
    const entry =
      this.get(kind, key) ?? (kind === 'resource' ? this.get(kind, normalizeUri(key)) : undefined);
    return entry && { entry, args: isObject(args) ? args : {} };
  }

  /**
   * A fixed URI comes first, then templates from the most specific on. A resource that covers the URI is last, since
   * another server may decide what it covers, and must not get round a template's scopes or the lock.
   */
  private findResource(uri: string): Target | undefined {
    const key = normalizeUri(uri);
    const fixed = this.get('resource', key);
    if (fixed && !fixed.template) return { entry: fixed, args: {} };
    this.templates ??= this.shares
      .flatMap((share) => indexOf(share).templates)
      .sort((a, b) => bySpecificity(a.template as UriTemplate, b.template as UriTemplate));
    for (const entry of this.templates) {
      const variables = entry.template?.match(uri);
      if (variables) return { entry, args: Object.fromEntries(variables) };
    }
    const covering = this.shares.flatMap((share) => indexOf(share).covering).find((one) => one.covers?.(uri));
    const reads = (one: Entry) => (one.template ? one.template.match(uri) : uniqueKey(one) === key);
    if (!covering || this.shares.some(({ withheldResources }) => withheldResources.some(reads)))
      return undefined;
    return { entry: covering, args: {} };
  }

  private viewOf(caller: Caller | undefined): View {
    const key = caller ? `:${this.scopes.filter((scope) => hasScopes(caller, [scope])).join(' ')}` : '';
    let view = this.views.get(key);
    if (!view) {
      if (this.views.size >= MOST_VIEWS) this.views.clear();
      view = {};
      this.views.set(key, view);
    }
    return view;
  }
}

/** The list that an entry is in, if any. */
export function listNameOf({ kind, template, unlisted }: Entry): ListName | undefined {
  if (unlisted) return undefined;
  return template ? 'resourceTemplates' : `${kind}s`;
}

type Index = Record<Kind, ReadonlyMap<string, Entry>> & {
  templates: readonly Entry[];
  covering: readonly Entry[];
  scopes: readonly string[];
  hasApps: boolean;
};

const indexes = new WeakMap<Share, Index>();

function indexOf(share: Share): Index {
  let index = indexes.get(share);
  if (!index) {
    const entries = [...share.entries, ...pagesOf(share.entries)];
    const ofKind = (kind: Kind) =>
      new Map(entries.filter((entry) => entry.kind === kind).map((entry) => [uniqueKey(entry), entry]));
    index = {
      tool: ofKind('tool'),
      prompt: ofKind('prompt'),
      resource: ofKind('resource'),
      hasApps: entries.some(
        ({ listing }) => (listing._meta as { ui?: JsonObject } | undefined)?.ui?.resourceUri,
      ),
      templates: entries.filter(({ template }) => template),
      covering: entries.filter(({ covers }) => covers),
      scopes: [...new Set([...share.scopes, ...entries.flatMap(({ scopes }) => scopes)])],
    };
    indexes.set(share, index);
  }
  return index;
}
