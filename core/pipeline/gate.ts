// The one check of who may get what. It runs when something is delivered, since a reload or a publish may have
// changed the answer after the request came.
import type { Caller } from '../model/caller.js';
import { type Entry, type Kind, keyOf } from '../model/entry.js';
import type { Sender } from '../model/invocation.js';
import type { Snapshot } from '../model/snapshot.js';

/** Names an entry across snapshots and renames, without keeping its plugin in memory. */
export interface EntryRef {
  readonly plugin: string;
  readonly kind: Kind;
  /** As its plugin knows it. */
  readonly key: string;
  /** These still apply if the entry is no longer served. */
  readonly scopes: readonly string[];
}

export function refOf({ owner, kind, original, scopes }: Entry): EntryRef {
  return { plugin: owner.name, kind, key: keyOf({ kind, listing: original }), scopes };
}

/** Whether the caller may have what came from this entry, by the entry's scopes in this snapshot. */
export function mayReceive(snapshot: Snapshot, caller: Caller | undefined, from: EntryRef): boolean {
  if (!caller) return true;
  const share = snapshot.shares.find(({ plugin }) => plugin === from.plugin);
  // An App's page is there once for each set of scopes that opens it.
  const now = share?.entries.filter(
    ({ kind, original }) => kind === from.kind && keyOf({ kind, listing: original }) === from.key,
  );
  if (now?.length) return now.some((entry) => snapshot.allows(caller, entry));
  return snapshot.allows(caller, { scopes: [...from.scopes, ...(share?.scopes ?? [])] });
}

/** Runs `deliver` unless a reload has revoked the sender's credentials. Deliveries keep their order. */
export function whileAccepted({ recheck }: Sender, deliver: () => void): void {
  const verdict = recheck?.();
  if (verdict) void verdict.then((isAccepted) => isAccepted && deliver());
  else deliver();
}
