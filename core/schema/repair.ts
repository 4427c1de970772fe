// Repairs a model's common mistakes in arguments before they are validated.
import { z } from 'zod';
import { hasSameDigits, parseJson } from '../model/exact-json.js';
import { isDeeperThan, type JsonObject, typeOf } from '../model/json.js';
import type { UnknownKey } from './key-hints.js';
import { mayBeRounded, readArgumentNumber } from './numbers.js';
import type { Path } from './path.js';
import { declaredKeys, lacks, type UnknownKeyRule, undeclared } from './unknown-keys.js';
import { elementSchema, propertySchema, takes, type Variant } from './variant.js';
import { type VariantsOf, variantsIn } from './variant-reader.js';

export interface Repaired {
  /** The repaired arguments. It is the same object if nothing had to change. */
  readonly value: unknown;
  /** The first keys that are refused as unknown. All such keys are left out of `value`. */
  readonly unknownKeys: readonly UnknownKey[];
  /** The first integers that are too long to be exact. */
  readonly rounded: readonly Path[];
}

const DATE_TIME = z.iso.datetime({ offset: true });
const MAX_NOTED = 100;
const ABSENT = Symbol('absent');

/**
 * Parses JSON that was sent as text, and drops `null` for an optional value, where the schema allows only that reading.
 * It also collects unknown keys and rounded numbers, which a validator would let through.
 */
export function repair(
  args: unknown,
  root: JsonObject,
  depth: number,
  isUnknownKey: UnknownKeyRule = undeclared,
): Repaired {
  const variantsOf = variantsIn(root);
  const unknownKeys: UnknownKey[] = [];
  const rounded: Path[] = [];
  const path: PropertyKey[] = [];
  let unreadable = 0;

  function visit(sent: unknown, variants: readonly Variant[]): unknown {
    const value = typeof sent === 'string' ? visitText(sent, variants) : sent;
    if (typeof value === 'number' && mayBeRounded(value, variants) && rounded.length < MAX_NOTED) {
      rounded.push([...path]);
    }
    if (typeof value !== 'object' || value === null || value instanceof Date) return value;
    const type = typeOf(value);
    const fitting = variants.filter((variant) => takes(variant, type));
    if (fitting.length === 0) return value;
    return Array.isArray(value) ? visitArray(value, fitting) : visitObject(value as JsonObject, fitting);
  }

  function visitText(text: string, variants: readonly Variant[]): unknown {
    // A parse that fails is slow, and after so many the call is refused anyway.
    if (unreadable > MAX_NOTED || variants.some((variant) => takes(variant, 'string'))) return text;
    const value = readText(text, variants, depth - path.length);
    if (value === text) unreadable++;
    return value;
  }

  function visitMember(key: PropertyKey, sent: unknown, variants: readonly Variant[]): unknown {
    path.push(key);
    const value = visit(sent, variants);
    path.pop();
    return value;
  }

  function visitArray(value: readonly unknown[], variants: readonly Variant[]): readonly unknown[] {
    const tupleLength = Math.max(...variants.map(({ prefixItems }) => prefixItems.length));
    let elements: readonly Variant[] = [];
    let copy: unknown[] | undefined;
    for (const [index, sent] of value.entries()) {
      if (index <= tupleLength)
        elements = variantsOf(variants.map((variant) => elementSchema(variant, index)));
      const element = visitMember(index, sent, elements);
      if (element === sent) continue;
      copy ??= [...value];
      copy[index] = element;
    }
    return copy ?? value;
  }

  function visitObject(value: JsonObject, all: readonly Variant[]): JsonObject {
    const keys = Object.keys(value);
    if (keys.length === 0) return value;
    const meant = choose(all, value, variantsOf);
    const object = { value, all, meant, param: path[0] };
    let copy: JsonObject | undefined;
    for (const key of keys) {
      const isRefused = isUnknownKey(key, object);
      if (isRefused && unknownKeys.length < MAX_NOTED)
        unknownKeys.push({ path: [...path, key], value: value[key], valid: declaredKeys(meant) });
      const member = isRefused ? ABSENT : visitProperty(key, value[key], meant);
      if (member === value[key]) continue;
      copy ??= { ...value };
      if (member === ABSENT) delete copy[key];
      else copy[key] = member;
    }
    return copy ?? value;
  }

  function visitProperty(key: string, sent: unknown, owners: readonly Variant[]): unknown {
    const variants = variantsOf(owners.map((owner) => propertySchema(owner, key)));
    const meansAbsent =
      sent === null &&
      !variants.some((variant) => takes(variant, 'null')) &&
      owners.some(({ properties, required }) => properties?.has(key) && !required.has(key));
    return meansAbsent ? ABSENT : visitMember(key, sent, variants);
  }

  return { value: visit(args, variantsOf([root])), unknownKeys, rounded };
}

/** Whether repair found nothing to refuse. */
export function isClean({ unknownKeys, rounded }: Repaired): boolean {
  return unknownKeys.length === 0 && rounded.length === 0;
}

function readText(text: string, variants: readonly Variant[], depth: number): unknown {
  const isTaken = (type: string) => variants.some((variant) => takes(variant, type));
  if (isTaken('date') && DATE_TIME.safeParse(text).success) return new Date(text);
  try {
    const value = parseJson(text, readArgumentNumber);
    const isExact =
      typeof value === 'number' ? hasSameDigits(text, value) : !isDeeperThan(value, Math.max(depth, 0));
    return isExact && isTaken(typeOf(value)) ? value : text;
  } catch {
    return text;
  }
}

/** Picks the members of a union that an object is meant to match: by its constant fields, then by its keys. */
function choose(variants: readonly Variant[], value: JsonObject, variantsOf: VariantsOf): readonly Variant[] {
  if (variants.length === 1) return variants;
  const keys = Object.keys(value);
  const fitsTag = (schema: unknown, sent: unknown) => {
    const [only, another] = variantsOf([schema]);
    return (
      !only?.constant || another || typeof sent === 'object' || asText(only.constant[0]) === asText(sent)
    );
  };
  const tagged = variants.filter(({ properties }) =>
    keys.every((key) => !properties?.has(key) || fitsTag(properties.get(key), value[key])),
  );
  const candidates = tagged.length > 0 ? tagged : variants;
  const misses = candidates.map((variant) => keys.filter((key) => lacks(variant, key)).length);
  const fewest = Math.min(...misses);
  const best = candidates.filter((_, index) => misses[index] === fewest);
  return fewest === 0 ? best : best.slice(0, 1);
}

function asText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
