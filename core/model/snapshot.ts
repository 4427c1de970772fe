// What the registry gives the rest of the host: an immutable catalog of the entries that are served.
import type { Audience } from './audience.js';
import type { Caller } from './caller.js';
import type { Entry, Kind, Listing } from './entry.js';
import type { JsonObject } from './json.js';
import type { Failure } from './outcome.js';

/** The field of a list's result that holds its entries. */
export type ListName = 'tools' | 'prompts' | 'resources' | 'resourceTemplates';

/** What a model may be told of a plugin, besides its listings and instructions. */
export interface About {
  readonly description: string | undefined;
  readonly tags: readonly string[];
}

/** What one plugin serves. A plugin whose entries have not changed keeps this object from snapshot to snapshot. */
export interface ServedPlugin {
  readonly plugin: string;
  readonly entries: readonly Entry[];
  /** No other entry may be read in their place. */
  readonly withheldResources: readonly Entry[];
  /** The names of the tools that a `withhold` hook keeps back, its meta tools included. */
  readonly withheldByHooks?: ReadonlySet<string>;
  readonly instructions: string | undefined;
  /** Worked out on first use, as most hosts never ask. */
  readonly about: () => About;
  /** What the operator demands for all of it. */
  readonly scopes: readonly string[];
  /** Set if its entries differ by caller. */
  readonly audience?: Audience<Entry>;
  /** Set in a profile that has none of its entries. */
  readonly isLeftOut?: boolean;
}

/** The entry that a request names. */
export interface Target {
  readonly entry: Entry;
  /** The arguments as they were sent. A template's variables are still percent-encoded. */
  readonly args: JsonObject;
  /** The URI that the entry knows, where the request has an alias of it. */
  readonly uri?: string;
  /** The request names no entry, and this tool stands in for the one that it may mean. */
  readonly isStandIn?: boolean;
}

/** Everything that is being served. It never changes: the registry makes the next one. */
export interface Snapshot {
  /** In the config's order. */
  readonly servedPlugins: readonly ServedPlugin[];
  /** Every scope and `anyOf` that an entry needs, in the form of `neededScopes`. */
  readonly scopes: readonly string[];
  /** Whether any tool has a page to show. */
  readonly hasApps: boolean;
  /** Whether any plugin's entries differ by caller. */
  readonly hasAudiences: boolean;
  /** Whether it may leave entries out, as most profiles do. */
  readonly isNarrowed: boolean;
  /** The registry's own, which this one was made from. */
  readonly unnarrowed: Snapshot;
  /** The entries that exist for this caller, whatever its scopes, and before any hook. `find` and the lists go by it. */
  selectedFor(caller: Caller | undefined): Snapshot;
  /** By the name that clients see; for a resource, by its URI or template. */
  get(kind: Kind, key: string): Entry | undefined;
  /** What a request names, whether or not the caller has its scopes. `params` may be of any shape. */
  find(method: string, params: JsonObject, caller: Caller | undefined): Target | Failure;
  /** Whether the caller may see and use the entry. */
  allows(caller: Caller | undefined, entry: Pick<Entry, 'scopes'> & Partial<Entry>): boolean;
  /** Callers with the same scopes get the same array. */
  list(name: ListName, caller: Caller | undefined): readonly Listing[];
  /** The config's, then those of each plugin that the caller may use. */
  instructions(caller: Caller | undefined): string | undefined;
}

/** Whether a `withhold` hook keeps this entry back. */
export function isWithheldByHook({ servedPlugins }: Snapshot, { kind, listing, owner }: Entry): boolean {
  return servedPlugins.some(
    (one) => one.withheldByHooks?.has(listing.name) && one.plugin === owner.name && kind === 'tool',
  );
}

/** Who asks, and through which profile. Every `Sender` is one. */
export interface Viewer {
  readonly caller?: Caller;
  /** The profile's name. `undefined` on the main endpoint. */
  readonly profile: string | undefined;
}

/** What is served at one moment, on the main endpoint and in each profile. */
export interface Snapshots {
  /** It is empty if the profile does not exist, or if the caller lacks the scopes to enter it. */
  snapshotFor(viewer: Viewer): Snapshot;
  /** Every plugin's entries, before any hook. It is for the host's own needs, and never answers a request. */
  readonly unnarrowed: Snapshot;
  readonly hasProfiles: boolean;
}
