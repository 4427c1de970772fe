// Converts a call's values to those that CEL works with, and measures them on the way.
import { type Call, type CallerInfo, ExactNumber, scopesOf } from 'flowforge-mcp';
import type { Path } from './syntax.js';

/** This many characters count as one value. */
const CHARACTERS_PER_VALUE = 8;
const WHOLE_NUMBER = /^-?\d{1,100}$/;

/** The fields that a condition uses. `true` stands for all that lies below. */
export type Selection = true | ReadonlyMap<string, Selection>;

export function selectionOf(paths: readonly Path[]): Selection {
  if (paths.some((path) => path.length === 0)) return true;
  const fields = new Set(paths.map(([field]) => field as string));
  const below = (field: string) => paths.flatMap(([first, ...rest]) => (first === field ? [rest] : []));
  return new Map([...fields].map((field) => [field, selectionOf(below(field))]));
}

export function selectionAt(selection: Selection | undefined, field: string): Selection | undefined {
  return selection === true || selection?.get(field);
}

/** Converts only what is selected, so that a large argument which no policy reads costs nothing. */
export class Converter {
  /** How many values it has converted. */
  size = 0;

  convert(value: unknown, selection: Selection): unknown {
    this.size += typeof value === 'string' ? 1 + value.length / CHARACTERS_PER_VALUE : 1;
    if (typeof value !== 'object' || value === null) return value ?? null;
    if (Array.isArray(value) || value instanceof Set)
      return [...value].map((item) => this.convert(item, true));
    if (value instanceof ExactNumber)
      return WHOLE_NUMBER.test(String(value)) ? BigInt(String(value)) : Number(value);
    if (value instanceof Date) return value;
    if (value instanceof Uint8Array) {
      this.size += value.length / CHARACTERS_PER_VALUE;
      return new Uint8Array(value);
    }
    if (value instanceof Map) return this.toMap(Object.fromEntries(value), selection);
    // Such as a URL, which a schema's transform may give.
    const { toJSON } = value as { toJSON?: unknown };
    return typeof toJSON === 'function'
      ? this.convert(toJSON.call(value), selection)
      : this.toMap(value, selection);
  }

  /** A `Map`, since the library takes an object with the key `constructor` for an instance of a class. */
  toMap(object: object, selection: Selection | undefined): Map<string, unknown> {
    const map = new Map<string, unknown>();
    for (const key of selection === true ? Object.keys(object) : (selection?.keys() ?? [])) {
      const value: unknown = Object.hasOwn(object, key) ? Reflect.get(object, key) : undefined;
      if (value === undefined) continue;
      this.size += key.length / CHARACTERS_PER_VALUE;
      map.set(key, this.convert(value, selectionAt(selection, key) as Selection));
    }
    return map;
  }
}

/** A hint that the tool leaves out has MCP's default. */
export function toolOf({
  listing: { name, title, annotations = {} },
  plugin,
}: Pick<Call, 'listing' | 'plugin'>): object {
  const readOnlyHint = annotations.readOnlyHint === true;
  return {
    name,
    plugin,
    annotations: {
      title: String(Reflect.get(annotations, 'title') ?? title ?? ''),
      readOnlyHint,
      // MCP's default is meant only for a tool that writes.
      destructiveHint: readOnlyHint
        ? annotations.destructiveHint === true
        : annotations.destructiveHint !== false,
      idempotentHint: annotations.idempotentHint === true,
      openWorldHint: annotations.openWorldHint !== false,
    },
  };
}

export function callerOf(
  caller: CallerInfo,
  selection: Selection,
  converter: Converter,
): Record<'name' | 'scopes' | 'claims', unknown> {
  const { tokenInfo, callerId } = caller;
  // Without authentication nobody has proved a scope, so a policy that demands one denies.
  const scopes = tokenInfo && selectionAt(selection, 'scopes') ? scopesOf(caller) : [];
  return {
    name: converter.convert(tokenInfo?.sub ?? callerId ?? 'anonymous', true),
    scopes: scopes === 'all' ? everyScope(tokenInfo?.scopes) : converter.convert(scopes, true),
    claims: converter.toMap(tokenInfo?.claims ?? {}, selectionAt(selection, 'claims')),
  };
}

/** For a key with `*`. The library takes a set for a list, and answers `in` with its `has`. */
function everyScope(listed: readonly string[] | undefined): Set<string> {
  return Object.assign(new Set(listed), { has: () => true });
}
