// Compares two snapshots, to tell clients which of their lists have changed.
import { isDeepStrictEqual } from 'node:util';
import type { Caller } from '../model/caller.js';
import { type Entry, KINDS, type Kind } from '../model/entry.js';
import type { ServedPlugin, Snapshot } from '../model/snapshot.js';

/** The kinds whose list differs between two snapshots: for this caller, or without one for anybody. */
export function changedKinds(before: Snapshot, after: Snapshot, caller?: Caller): Kind[] {
  const changed = (one: Snapshot, other: Snapshot) =>
    one.servedPlugins.filter((servedPlugin) => !other.servedPlugins.includes(servedPlugin));
  const [old, now] = [changed(before, after), changed(after, before)];
  return KINDS.filter((kind) => {
    const listed = (servedPlugins: readonly ServedPlugin[], snapshot: Snapshot) =>
      servedPlugins.flatMap(({ entries }) =>
        entries.filter((entry) => entry.kind === kind && !entry.unlisted && snapshot.allows(caller, entry)),
      );
    const [a, b] = [listed(old, before), listed(now, after)];
    const isSame = (entry: Entry, other: Entry | undefined) =>
      entry === other || isDeepStrictEqual([entry.listing, entry.scopes], [other?.listing, other?.scopes]);
    return a.length !== b.length || !a.every((entry, index) => isSame(entry, b[index]));
  });
}
