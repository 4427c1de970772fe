import { z } from 'zod';
import { isDeeperThan, isObject, type JsonObject } from '../model/json.js';
import { elementSchema, type Forms, formsOf, propertiesOf, propertySchema, typeOf } from './merged-forms.js';

export type Path = readonly PropertyKey[];

export interface Repaired {
  readonly value: unknown;
  /** Keys that their object does not have. They are left out of `value`. */
  readonly strays: readonly { readonly path: Path; readonly valid: readonly string[] }[];
}

const DATE_TIME = z.iso.datetime({ offset: true });

/**
 * Undoes what models commonly get wrong, where the schema leaves one reading: JSON sent as text, and
 * `null` for an absent value. Valid arguments come through unchanged.
 */
export function repair(args: unknown, root: JsonObject, depth: number): Repaired {
  const strays: { path: Path; valid: string[] }[] = [];

  function visit(sent: unknown, forms: Forms, path: Path): unknown {
    const { types } = forms;
    if (!types) return sent;
    const value = typeof sent === 'string' ? readText(sent, types, depth - path.length) : sent;
    const type = typeOf(value);
    if (value instanceof Date || (type !== 'array' && type !== 'object')) return value;
    const fitting = type === 'object' ? forms.objects : forms.arrays;
    if (fitting.length === 0) return value;
    if (isObject(value)) return visitObject(value, choose(fitting, value), path);
    return (value as unknown[]).map((element, index) =>
      visit(
        element,
        formsOf(
          fitting.map((form) => elementSchema(form, index)),
          root,
        ),
        [...path, index],
      ),
    );
  }

  function visitObject(value: JsonObject, forms: readonly JsonObject[], path: Path): JsonObject {
    const entries: [string, unknown][] = [];
    let valid: string[] | undefined;
    for (const [key, sent] of Object.entries(value)) {
      const schemas = forms.map((form) => propertySchema(form, key)).filter((schema) => schema !== false);
      if (schemas.length === 0) {
        valid ??= forms.flatMap((form) => Object.keys(propertiesOf(form)));
        strays.push({ path: [...path, key], valid });
        continue;
      }
      const property = formsOf(schemas, root);
      const meansAbsent =
        sent === null && property.types?.has('null') === false && forms.some((form) => isOptional(form, key));
      if (!meansAbsent) entries.push([key, visit(sent, property, [...path, key])]);
    }
    return Object.fromEntries(entries);
  }

  return { value: visit(args, formsOf([root], root), []), strays };
}

function readText(text: string, types: ReadonlySet<string>, depth: number): unknown {
  if (types.has('string')) return text;
  if (types.has('date') && DATE_TIME.safeParse(text).success) return new Date(text);
  try {
    const value: unknown = JSON.parse(text);
    const isExact =
      typeof value === 'number' ? isExactNumber(text, value) : !isDeeperThan(value, Math.max(depth, 0));
    return isExact && types.has(typeOf(value)) ? value : text;
  } catch {
    return text;
  }
}

// "9007199254740993" parses, but as another number.
function isExactNumber(text: string, value: number): boolean {
  const digits = (number: string) =>
    /[1-9](?:\d*[1-9])?/.exec(number.split(/e/i)[0]?.replace('.', '') ?? '')?.[0];
  return Number.isFinite(value) && digits(text) === digits(String(value));
}

/** The members of a union that the object is meant as: by its constant fields, then by the keys it uses. */
function choose(forms: readonly JsonObject[], value: JsonObject): readonly JsonObject[] {
  if (forms.length === 1) return forms;
  const tagged = forms.filter((form) =>
    Object.entries(propertiesOf(form)).every(
      ([key, schema]) =>
        !isObject(schema) ||
        !('const' in schema) ||
        !(key in value) ||
        asText(schema.const) === asText(value[key]),
    ),
  );
  const candidates = tagged.length > 0 ? tagged : forms;
  const misses = candidates.map(
    (form) => Object.keys(value).filter((key) => propertySchema(form, key) === false).length,
  );
  const fewest = Math.min(...misses);
  const best = candidates.filter((_, index) => misses[index] === fewest);
  return fewest === 0 ? best : best.slice(0, 1);
}

function asText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function isOptional(form: JsonObject, key: string): boolean {
  return (
    Object.hasOwn(propertiesOf(form), key) && !(Array.isArray(form.required) && form.required.includes(key))
  );
}
