// Compares the lock file's pins with the current ones, and applies the accepted changes.
import type { Locked } from '../../registry/lock/file.js';
import { isSame, type Pin } from '../../registry/lock/pins.js';

/** One pin that is new, gone or different. */
export interface Change {
  readonly plugin: string;
  readonly id: string;
  readonly pin: Pin;
  readonly before: Pin | undefined;
  readonly after: Pin | undefined;
}

/** Sorted by plugin, kind and name. */
export function changesBetween(locked: Locked, current: Locked): Change[] {
  const keysOf = (...maps: (ReadonlyMap<string, unknown> | undefined)[]) =>
    [...new Set(maps.flatMap((map) => [...(map?.keys() ?? [])]))].sort();
  return keysOf(locked, current).flatMap((plugin) =>
    keysOf(locked.get(plugin), current.get(plugin)).flatMap((id) => {
      const [before, after] = [locked.get(plugin)?.get(id), current.get(plugin)?.get(id)];
      const pin = after ?? before;
      return !pin || (before && after && isSame(before.value, after.value))
        ? []
        : { plugin, id, pin, before, after };
    }),
  );
}

export function withChanges(locked: Locked, changes: readonly Change[]): Locked {
  const next = new Map([...locked].map(([plugin, pins]) => [plugin, new Map(pins)]));
  for (const { plugin, id, after } of changes) {
    const pins = next.get(plugin) ?? new Map<string, Pin>();
    if (after) pins.set(id, after);
    else pins.delete(id);
    next.set(plugin, pins);
  }
  return next;
}
