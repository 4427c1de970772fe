// Reduces a JSON Schema to the little that a brief answer shows of it. Any schema takes bounded work.
import { clip, resolveRef, stringifyJson } from 'flowforge-mcp';

type Schema = Readonly<Record<string, unknown>>;

/** One way in which a value may be written. A `type` is such as `integer` or `any`, or `…` for what was not read. */
export type Shape = { readonly type: string } | { readonly items: readonly Shape[] } | Values | Fields;

export interface Values {
  readonly values: readonly string[];
  /** With those that were not read. */
  readonly count: number;
}

export interface Fields {
  /** The required ones first. */
  readonly fields: readonly Field[];
  /** With those that were not read. */
  readonly count: number;
}

export interface Field {
  readonly name: string;
  readonly isRequired: boolean;
  readonly isDeprecated: boolean;
  readonly description: string;
  readonly shapes: readonly Shape[];
}

const CUT: Shape = { type: '…' };
const TYPES = new Set<unknown>(['string', 'number', 'integer', 'boolean', 'object', 'array']);
const FORMATS = new Set<unknown>(['date', 'date-time']);
/** Of objects within objects: the arguments, `body`, and its own objects. */
const MAX_LEVELS = 3;
/** Of arrays and unions too. */
const MAX_DEPTH = 8;
const MAX_PARTS = 16;
const MAX_CHOICES = 8;
const MAX_VALUES = 30;
const MAX_FIELDS = 60;
const MAX_DESCRIPTION = 600;

/** The ways in which a value can fit a schema, leaving `null` out. Each schema, field and value read is a step. */
export function shapesOf(root: Schema, maxSteps: number): Shape[] {
  let steps = maxSteps;

  /** The schemas that all apply: these, and what their `$ref` and `allOf` add. */
  function partsOf(schemas: readonly unknown[]): Schema[] {
    const parts = new Set(schemas.filter(isSchema));
    for (const { $ref, allOf } of parts) {
      if (parts.size > MAX_PARTS) break;
      for (const part of [resolveRef($ref, root), ...listOf(allOf, MAX_PARTS)].filter(isSchema))
        parts.add(part);
    }
    steps -= parts.size;
    return [...parts];
  }

  function read(parts: readonly Schema[], level: number, depth: number): Shape[] {
    if (depth > MAX_DEPTH || steps < 0) return [CUT];
    const first = (keyword: string) => parts.find((part) => part[keyword] !== undefined)?.[keyword];
    const values = first('const') === undefined ? first('enum') : [first('const')];
    if (Array.isArray(values)) {
      steps -= Math.min(values.length, MAX_VALUES);
      return [valuesOf(values)];
    }

    const union = first('anyOf') ?? first('oneOf');
    const choices = listOf(union, MAX_CHOICES).map((choice) => partsOf([choice]));
    if (first('properties')) return [level < MAX_LEVELS ? objectOf(parts, choices, level, depth) : CUT];
    const ofChoices = choices.flatMap((choice) => read(choice, level, depth + 1));
    if (ofChoices.some((shape) => !('type' in shape) || shape.type !== 'any'))
      return (union as unknown[]).length > MAX_CHOICES ? [...ofChoices, CUT] : ofChoices;

    const type = first('type') ?? (first('items') ? 'array' : 'any');
    return (Array.isArray(type) ? listOf(type, MAX_CHOICES) : [type]).flatMap((one): Shape | [] => {
      if (one === 'null') return [];
      if (one === 'array') return { items: read(partsOf([first('items')]), level, depth + 1) };
      if (one === 'string' && FORMATS.has(first('format'))) return { type: String(first('format')) };
      return { type: TYPES.has(one) ? String(one) : 'any' };
    });
  }

  /** A field that only some choices have is shown as optional. */
  function objectOf(parts: readonly Schema[], choices: Schema[][], level: number, depth: number): Shape {
    const required = new Set<unknown>();
    const schemas = new Map<string, unknown>();
    for (const part of [...parts, ...choices.flat()]) {
      if (steps < 0) return CUT;
      const properties = isSchema(part.properties) ? part.properties : {};
      const keys = Object.keys(properties);
      const names = parts.includes(part) ? listOf(part.required, Infinity) : [];
      // The root is read only once, and however wide it is, its first fields need their types.
      steps -= level === 0 && part === parts[0] ? 0 : keys.length + names.length;
      if (level > 0 && keys.length > maxSteps) return CUT;
      for (const name of names) required.add(name);
      for (const name of keys)
        if (properties[name] !== false && !schemas.has(name)) schemas.set(name, properties[name]);
    }
    const names = [...schemas.keys()];
    const fields = [
      ...names.filter((name) => required.has(name)),
      ...names.filter((name) => !required.has(name)),
    ]
      .slice(0, MAX_FIELDS)
      .map((name): Field => {
        const own = steps < 0 ? [] : partsOf([schemas.get(name)]);
        const text = own.find(({ description }) => typeof description === 'string')?.description;
        const description = String(text ?? '').slice(0, MAX_DESCRIPTION);
        return {
          name,
          description,
          isRequired: required.has(name),
          isDeprecated:
            own.some(({ deprecated }) => deprecated === true) || /^\W*deprecated/i.test(description),
          shapes: read(own, level + 1, depth + 1),
        };
      });
    return { fields, count: names.length };
  }

  return read(partsOf([root]), 0, 0);
}

function valuesOf(all: readonly unknown[]): Shape {
  const first = all.slice(0, MAX_VALUES);
  const values = first
    .filter((value) => value !== null)
    .map((value) => {
      if (typeof value === 'object') return '…';
      return typeof value === 'string' ? quote(value) : stringifyJson(value);
    });
  return { values, count: values.length + all.length - first.length };
}

/** In single quotes, which cost less within JSON. */
export function quote(text: string): string {
  return `'${JSON.stringify(clip(text, 60)).slice(1, -1).replaceAll("'", "\\'")}'`;
}

function isSchema(value: unknown): value is Schema {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function listOf(value: unknown, most: number): readonly unknown[] {
  return Array.isArray(value) ? value.slice(0, most) : [];
}
