// Compares the lock file's pins with the current ones, and applies the accepted changes.
import { mapInSlices } from '../../time/slices.js';
import type { Locked } from './file.js';
import { isSame, type Pin } from './pins.js';

/** One pin that is new, gone or different. */
export interface Change {
  readonly plugin: string;
  readonly id: string;
  readonly pin: Pin;
  readonly before: Pin | undefined;
  readonly after: Pin | undefined;
}

/** Sorted by plugin, kind and name. */
export async function changesBetween(locked: Locked, current: Locked): Promise<Change[]> {
  const keysOf = (...maps: (ReadonlyMap<string, unknown> | undefined)[]) =>
    [...new Set(maps.flatMap((map) => [...(map?.keys() ?? [])]))].sort();
  const ids = keysOf(locked, current).flatMap((plugin) =>
    keysOf(locked.get(plugin), current.get(plugin)).map((id) => ({ plugin, id })),
  );
  const changes = await mapInSlices(ids, ({ plugin, id }) => {
    const [before, after] = [locked.get(plugin)?.get(id), current.get(plugin)?.get(id)];
    const pin = after ?? before;
    return !pin || (before && after && isUnchanged(before, after)) ? [] : { plugin, id, pin, before, after };
  });
  return changes.flat();
}

/** The value that each locked pin was last found to equal, since `Inventory.changes` may be polled. */
const equals = new WeakMap<Pin, unknown>();

function isUnchanged(before: Pin, { value }: Pin): boolean {
  if (equals.get(before) !== value && isSame(before.value, value)) equals.set(before, value);
  return equals.get(before) === value;
}

export function typeOfChange({ before, after }: Change): 'new' | 'changed' | 'removed' {
  return before ? (after ? 'changed' : 'removed') : 'new';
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
