// The one check of who may get what. It runs when something is delivered, since a reload or a publish may have
// changed the answer after the request came.
import type { Caller } from '../model/caller.js';
import type { Origin } from '../model/context.js';
import { type Entry, keyOf } from '../model/entry.js';
import type { Sender } from '../model/invocation.js';
import type { Snapshot, Viewer } from '../model/snapshot.js';

export function originOf({ owner, kind, original, scopes }: Entry): Origin {
  return { plugin: owner.name, kind, key: keyOf({ kind, listing: original }), scopes };
}

/**
 * Whether the caller may have what came from this entry, by the entry's scopes in this snapshot. A profile refuses
 * what it does not serve, unless `was` is the tool that this came from, and the profile would still include that.
 */
export function mayReceive(
  snapshot: Snapshot,
  caller: Caller | undefined,
  from: Origin,
  was?: Entry,
): boolean {
  if (!caller && !snapshot.isNarrowed) return true;
  if (entriesFor(snapshot, from).length > 0) return mayUse(snapshot, caller, from);
  const isGone = was?.kind === 'tool' && !was.isMeta && entriesFor(snapshot.unnarrowed, from).length === 0;
  if (snapshot.isNarrowed && !(isGone && snapshot.allows(undefined, was))) return false;
  const servedPlugin = snapshot.servedPlugins.find(({ plugin }) => plugin === from.plugin);
  return snapshot.allows(caller, { scopes: [...from.scopes, ...(servedPlugin?.scopes ?? [])] });
}

/** Whether the entry is still served to this caller. Reading new data through it, as by a link, needs that. */
export function mayUse(snapshot: Snapshot, caller: Caller | undefined, from: Origin): boolean {
  return entriesFor(snapshot, from).some((entry) => snapshot.allows(caller, entry));
}

/** The scopes to name when `mayReceive` has refused. */
export function scopesNeededFor(snapshot: Snapshot, from: Origin): readonly string[] {
  return entriesFor(snapshot, from)[0]?.scopes ?? from.scopes;
}

/** There may be several: an App's page has one entry for each set of scopes that may open it. */
function entriesFor(snapshot: Snapshot, from: Origin): Entry[] {
  const tool = from.kind === 'tool' ? snapshot.get('tool', from.key) : undefined;
  if (tool?.isMeta && tool.owner.name === from.plugin) return [tool];
  const entries = snapshot.servedPlugins.find(({ plugin }) => plugin === from.plugin)?.entries ?? [];
  return entries.filter(
    ({ kind, original }) => kind === from.kind && keyOf({ kind, listing: original }) === from.key,
  );
}

const audiences = new WeakMap<object, (viewer: Viewer) => boolean>();

/** Gives the notice, which from now on is only for the callers that `isFor` accepts. */
export function limitNotice<T extends object>(notice: T, isFor: (viewer: Viewer) => boolean): T {
  audiences.set(notice, isFor);
  return notice;
}

export function mayHear(viewer: Viewer, notice: object): boolean {
  return audiences.get(notice)?.(viewer) ?? true;
}

/** Runs `deliver` unless a reload has revoked the sender's credentials. Deliveries keep their order. */
export function whileAccepted({ recheck }: Sender, deliver: () => void): void {
  const verdict = recheck?.();
  if (verdict) void verdict.then((isAccepted) => isAccepted && deliver());
  else deliver();
}
