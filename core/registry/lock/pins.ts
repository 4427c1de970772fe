import { type Entry, type Kind, keyOf } from '../../model/entry.js';
import { canonicalJson, isDeeperThan, isObject } from '../../model/json.js';

// Far beyond any schema that a model can use, and well within the stack.
const DEEPEST = 500;

/** One thing that a plugin tells the model: an entry's listing, or its instructions. */
export interface Pin {
  readonly kind: Kind | 'instructions';
  /** A name, or a resource's URI or template. Empty for instructions. */
  readonly key: string;
  readonly value: unknown;
}

/** One plugin's pins, by `idOf`. */
export type Pins = ReadonlyMap<string, Pin>;

export function idOf({ kind, key }: Pick<Pin, 'kind' | 'key'>): string {
  return `${kind} ${key}`;
}

/** Published resources with a fixed URI come and go, but the page of an App does not. */
export function needsPin({ kind, origin, template, unlisted, listing }: Entry): boolean {
  if (kind !== 'resource') return true;
  return !unlisted && (origin !== 'source' || template !== undefined || /^ui:/i.test(String(listing.uri)));
}

export function pinOf(entry: Entry): Pin {
  return { kind: entry.kind, key: keyOf(entry), value: entry.listing };
}

export function instructionsPin(text: string): Pin {
  return { kind: 'instructions', key: '', value: text };
}

/** Of two with one name, the first is the one that is served. */
export function toPins(pins: readonly Pin[]): Pins {
  const byId = new Map<string, Pin>();
  for (const pin of pins.filter(({ value }) => !isDeeperThan(value, DEEPEST))) {
    if (!byId.has(idOf(pin))) byId.set(idOf(pin), pin);
  }
  return byId;
}

export function isSame(locked: unknown, now: unknown): boolean {
  return (
    !isDeeperThan(now, DEEPEST) &&
    canonicalJson(withRequiredSorted(locked)) === canonicalJson(withRequiredSorted(now))
  );
}

/** A schema's `required` follows the order of its keys, which means nothing. */
export function withRequiredSorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withRequiredSorted);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [
      key,
      key === 'required' && Array.isArray(child) && child.every((name) => typeof name === 'string')
        ? child.toSorted()
        : withRequiredSorted(child),
    ]),
  );
}
