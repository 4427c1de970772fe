import { isDeepStrictEqual } from 'node:util';
import type { Cluster } from '../cluster/index.js';
import { KINDS, type Kind } from '../model/entry.js';
import type { Snapshots, Viewer } from '../model/snapshot.js';
import { limitNotice } from '../pipeline/gate.js';
import { HookedSnapshot } from '../pipeline/hooked-snapshot.js';
import { changedKinds } from '../registry/changed-kinds.js';

/** Sends clients the `list_changed` notifications. A burst of publishes gets one notice for each list. */
export class Announcer {
  /** For each list, whether all callers are to hear of it. */
  private readonly pending = new Map<Kind, boolean>();
  private isDue = false;
  private last: Snapshots;

  constructor(
    private readonly cluster: Pick<Cluster, 'bus' | 'localBus'>,
    private readonly current: () => Snapshots,
  ) {
    this.last = current();
  }

  /** Without `toAll`, a caller hears only of a change to what it may list. */
  announce(kinds: readonly Kind[], toAll = false): void {
    if (!this.isDue) queueMicrotask(() => this.flush());
    this.isDue = true;
    for (const kind of kinds) this.pending.set(kind, toAll || (this.pending.get(kind) ?? false));
  }

  private flush(): void {
    const [last, now] = [this.last, this.current()];
    const pending = new Map(this.pending);
    const known = new Map<unknown, readonly Kind[]>();
    const hasAudiences = last.unnarrowed.hasAudiences || now.unnarrowed.hasAudiences;
    const changedFor = (viewer: Viewer) => {
      const { caller, profile } = viewer;
      const key = hasAudiences
        ? viewer
        : JSON.stringify([profile, caller?.scopes === 'all' || (caller && [...caller.scopes])]);
      const [before, after] = [last.snapshotFor(viewer), now.snapshotFor(viewer)];
      const kinds =
        known.get(key) ?? changedKinds(before.selectedFor(caller), after.selectedFor(caller), caller);
      known.set(key, kinds);
      return kinds;
    };
    // With hooks or meta tools, only a caller's own two lists tell whether anything has changed for it.
    const isHooked = (viewer: Viewer) =>
      last !== now && [last, now].some((one) => one.snapshotFor(viewer) instanceof HookedSnapshot);
    const hasChanged = (kind: Kind, viewer: Viewer) => {
      const listed = (one: Snapshots) => one.snapshotFor(viewer).list('tools', viewer.caller);
      if (kind === 'tool' && isHooked(viewer)) return !isDeepStrictEqual(listed(last), listed(now));
      const seesAll = !viewer.caller && viewer.profile === undefined && !hasAudiences;
      return (seesAll && pending.has(kind)) || changedFor(viewer).includes(kind);
    };
    // A profile's lists can change while no entry does, and its prompts come and go with its tools.
    const hasProfiles = last !== now && (last.hasProfiles || now.hasProfiles);
    for (const kind of KINDS) {
      const isForAllReplicas = pending.has(kind) || (kind === 'tool' && isHooked({ profile: undefined }));
      if (!isForAllReplicas && !hasProfiles) continue;
      const notice = { kind: `${kind}s_list_changed` } as const;
      // Another replica would pass it on to every client, as only this one can tell whose list has changed.
      const bus = isForAllReplicas ? this.cluster.bus : this.cluster.localBus;
      bus.publish(limitNotice(notice, (viewer) => pending.get(kind) || hasChanged(kind, viewer)));
    }
    this.pending.clear();
    this.isDue = false;
    this.last = now;
  }
}
