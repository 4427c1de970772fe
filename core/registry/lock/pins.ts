// A pin is the lock file's record of one listing, or of one plugin's instructions.
import { type Entry, type Kind, keyOf } from '../../model/entry.js';
import { canonicalJson, isDeeperThan, isObject, type JsonObject } from '../../model/json.js';

// A nesting limit: far beyond any schema that a model can use, and well within the stack.
const DEEPEST = 500;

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

/** Published resources with a fixed URI change too often to pin. App pages (`ui:`) are the exception. */
export function needsPin({ kind, origin, template, unlisted, listing, standsIn }: Entry): boolean {
  if (kind !== 'resource') return !standsIn;
  return !unlisted && (origin !== 'source' || template !== undefined || /^ui:/i.test(String(listing.uri)));
}

export function pinOf(entry: Entry): Pin {
  return { kind: entry.kind, key: keyOf(entry), value: entry.listing };
}

export function instructionsPin(text: string): Pin {
  return { kind: 'instructions', key: '', value: text };
}

/** Indexes pins by id. Of two with one name it keeps the first, which is the one that is served. */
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

/** A tool's listing without these top-level parameters. */
export function withoutParameters(
  { inputSchema, ...listing }: JsonObject,
  names: readonly string[],
): JsonObject {
  const { properties, ...schema } = Object(inputSchema);
  const others = Object.entries(Object(properties)).filter(([name]) => !names.includes(name));
  return { ...listing, inputSchema: { ...schema, properties: Object.fromEntries(others) } };
}

/** Sorts every `required` list in a schema, so that reordering its keys does not count as a change. */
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
