import { isDeepStrictEqual } from 'node:util';
import type { ServerEventBus } from '@modelcontextprotocol/server';
import type { Caller } from '../model/caller.js';
import type { Kind } from '../model/entry.js';
import type { Snapshot } from '../model/snapshot.js';
import { limitNotice } from '../pipeline/gate.js';
import { HookedSnapshot } from '../pipeline/hooked-snapshot.js';
import { changedKinds } from '../registry/index.js';

/** Sends clients the `list_changed` notifications. A burst of publishes gets one notice for each list. */
export class Announcer {
  /** For each list, whether all callers are to hear of it. */
  private readonly pending = new Map<Kind, boolean>();
  private isDue = false;
  private last: Snapshot;

  constructor(
    private readonly bus: Pick<ServerEventBus, 'publish'>,
    private readonly current: () => Snapshot,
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
    const [before, after] = [this.last, this.current()];
    const hasAudiences = before.hasAudiences || after.hasAudiences;
    const known = new Map<unknown, Kind[]>();
    const changedFor = (caller: Caller | undefined) => {
      const isOwn = !caller || hasAudiences;
      const key = isOwn
        ? caller
        : JSON.stringify(caller.scopes === 'all' ? caller.scopes : [...caller.scopes]);
      const kinds =
        known.get(key) ?? changedKinds(before.selectedFor(caller), after.selectedFor(caller), caller);
      known.set(key, kinds);
      return kinds;
    };
    // With hooks or meta tools, only a caller's own two lists tell whether anything has changed for it.
    const isHooked = before !== after && [before, after].some((one) => one instanceof HookedSnapshot);
    if (isHooked && !this.pending.has('tool')) this.pending.set('tool', false);
    const hasChanged = (kind: Kind, caller: Caller | undefined) =>
      kind === 'tool' && isHooked
        ? !isDeepStrictEqual(before.list('tools', caller), after.list('tools', caller))
        : (!caller && !hasAudiences) || changedFor(caller).includes(kind);
    for (const [kind, toAll] of this.pending) {
      const notice = { kind: `${kind}s_list_changed` } as const;
      this.bus.publish(limitNotice(notice, (caller) => toAll || hasChanged(kind, caller)));
    }
    this.pending.clear();
    this.isDue = false;
    this.last = after;
  }
}
