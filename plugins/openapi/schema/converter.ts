import type { Document } from '../document/document.js';
import { Unservable } from '../failures.js';
import {
  asBoolean,
  asList,
  asObject,
  asText,
  asTexts,
  booleanAt,
  isBlank,
  isObject,
  type JsonObject,
} from '../json.js';
import { allows, plainKeywords, unicodePattern, withNull } from './keywords.js';
import { gather, partsOf, requiredBy, typingOf } from './parts.js';
import { SecretIndex } from './secret-index.js';
import { type Subtype, Subtypes, withDiscriminant } from './subtypes.js';
import type { Wire } from './values.js';

/**
 * Written out in full, a schema can be exponentially larger than its document. The first of these that fits is
 * listed: `levels` of properties and items, in about `size` characters. What lies deeper is free-form.
 */
const ATTEMPTS = [
  { levels: 16, size: 120_000 },
  { levels: 5, size: 40_000 },
  { levels: 3, size: 40_000 },
  { levels: 2, size: 40_000 },
  { levels: 1, size: 1_000_000 },
];
/** Subschemas of any kind, one inside the other. */
const MAX_NESTING = 24;
const SUBSCHEMA_SIZE = 20;
const STRUCTURAL = new Set([
  ...['properties', 'required', 'patternProperties', 'additionalProperties', 'unevaluatedProperties'],
  ...['propertyNames', 'dependentRequired', 'items', 'prefixItems', 'contains'],
  ...['oneOf', 'anyOf', 'not', 'if', 'discriminator'],
]);
const TOO_LARGE = Symbol('too large');

interface Fitted {
  /** Absent if no attempt fits. */
  readonly schema?: JsonObject;
  readonly size: number;
}

/** Where a schema is met. */
interface Position {
  /** How many more levels may be written out. */
  readonly levels: number;
  /** The unions around it that describe the same value, and so must not be opened again. */
  readonly opened: readonly JsonObject[];
  /** The properties that those unions mark `readOnly`. */
  readonly readOnly?: ReadonlySet<string>;
}

/** Turns a document's schemas into JSON Schema 2020-12 for requests, without references. Results are shared. */
export class Converter {
  private readonly results = { json: new Map<unknown, Fitted>(), text: new Map<unknown, Fitted>() };
  private readonly secrets: SecretIndex;
  private subtypes?: Subtypes;
  private wire: Wire = 'json';
  /** The schemas that are being written out, outermost first. */
  private ancestors: unknown[] = [];
  private sizeLeft = 0;
  private cuts = 0;

  constructor(private readonly document: Document) {
    this.secrets = new SecretIndex(document, (base) => this.subtypesOf(base).map(({ schema }) => schema));
  }

  convert(schema: unknown, wire: Wire = 'json'): JsonObject {
    this.wire = wire;
    const source = this.unwrap(schema);
    const result = this.results[wire].get(source) ?? this.fit(source);
    this.results[wire].set(source, result);
    // A shared schema costs nothing to make again, but is listed again.
    this.document.allowance.spend(result.size);
    if (result.schema) return result.schema;
    throw new Unservable('One of its schemas takes over 1 MB, even without what is nested in it.');
  }

  /** Whether a document's schema has a secret at any depth. */
  holdsSecret(schema: unknown): boolean {
    return this.secrets.holdsSecret(schema);
  }

  private fit(source: unknown): Fitted {
    for (const { levels, size } of ATTEMPTS) {
      this.sizeLeft = size;
      this.ancestors = [];
      try {
        return { schema: this.write([source], { levels, opened: [] }), size: size - this.sizeLeft };
      } catch (error) {
        this.document.allowance.spend(size - this.sizeLeft);
        if (error !== TOO_LARGE) throw error;
      }
    }
    return { size: 0 };
  }

  /** One schema that says what all of `sources` say. */
  private write(sources: readonly unknown[], at: Position): JsonObject {
    const parts = partsOf(sources, this.document);
    const schema = plainKeywords(parts, () => typingOf(parts, this.document, at.opened), this.wire);
    this.spend(SUBSCHEMA_SIZE * parts.length + JSON.stringify(schema).length);
    // A branch of a union may leave the type to its parent, which may allow null.
    if (at.opened.length === 0 && !schema.type && !schema.enum) {
      if (parts.some((part) => isObject(part.properties))) schema.type = 'object';
      else if (parts.some((part) => isObject(part.items))) schema.type = 'array';
    }

    if (schema.type === 'array' || parts.some(hasStructure)) {
      const identity = this.unwrap(sources.at(-1));
      const isCycle = at.opened.length === 0 && this.ancestors.includes(identity);
      if (isCycle || at.levels === 0 || this.ancestors.length >= MAX_NESTING) {
        this.cuts++;
        // The host could not find a secret in a value that is free-form.
        if (parts.some((part) => this.holdsSecret(part))) schema.writeOnly = true;
        // Some model APIs refuse an array without `items`.
        if (schema.type === 'array') schema.items = {};
      } else {
        this.ancestors.push(identity);
        Object.assign(schema, this.variants(parts, at) ?? this.structure(parts, schema, at));
        this.ancestors.pop();
      }
    }
    return parts.some((part) => booleanAt(part, 'nullable') || booleanAt(part, 'x-nullable'))
      ? withNull(schema)
      : schema;
  }

  /** For a schema with a discriminator: each of its subtypes, whole. */
  private variants(parts: readonly JsonObject[], at: Position): JsonObject | undefined {
    const base = parts.findLast((part) => part.discriminator && !at.opened.includes(part));
    const property =
      base && (asText(base.discriminator) ?? asText(asObject(base.discriminator).propertyName));
    if (!base || !property) return undefined;
    const subtypes = this.subtypesOf(base);
    const others = subtypes.filter(({ schema }) => schema !== base);
    if (others.length === 0 || others.some(({ schema }) => parts.includes(schema as JsonObject)))
      return undefined;

    const anyOf = subtypes.map((subtype) => {
      // The subtype is chosen, so only a union of its own is still to be opened.
      const settled = partsOf([subtype.schema], this.document).filter(
        (part) => part.discriminator && !isUnion(part),
      );
      const opened = [...at.opened, base, ...settled];
      return withDiscriminant(this.write([...parts, subtype.schema], { ...at, opened }), property, subtype);
    });
    return { anyOf };
  }

  private subtypesOf(base: JsonObject): Subtype[] {
    this.subtypes ??= new Subtypes(this.document);
    return this.subtypes.of(base);
  }

  private structure(parts: readonly JsonObject[], plain: JsonObject, at: Position): JsonObject {
    const inside = { levels: at.levels - 1, opened: [] };
    const members = this.members(parts, at, inside);
    return Object.assign(members, this.elements(parts, plain, inside), this.conditions(parts, at));
  }

  private members(parts: readonly JsonObject[], at: Position, inside: Position): JsonObject {
    const schema: JsonObject = {};
    const hasBranches = parts.some((part) => isUnion(part) && !at.opened.includes(part));
    const declared = gather(parts, 'properties');
    const asked = requiredBy(parts, declared);
    const required = new Set(asked.filter((name) => !at.readOnly?.has(name)));
    if (hasBranches && required.size > 0) {
      for (const name of this.readOnlyIn(this.branchesOf(parts, at))) required.delete(name);
    }
    const properties: [string, unknown][] = [];
    for (const [name, sources] of declared) {
      this.spend(name.length + 1);
      if (this.isReadOnly(sources)) required.delete(name);
      else properties.push([name, sources.includes(false) ? false : this.write(sources, inside)]);
    }
    if (properties.length > 0) schema.properties = Object.fromEntries(properties);
    if (required.size > 0) schema.required = [...required];
    this.spend([...required].join().length);

    const patterned = [...gather(parts, 'patternProperties')];
    const usable = patterned.filter(([pattern]) => unicodePattern(pattern));
    if (usable.length > 0) {
      schema.patternProperties = Object.fromEntries(
        usable.map(([pattern, sources]) => [unicodePattern(pattern), this.write(sources, inside)]),
      );
    }
    for (const key of ['additionalProperties', 'unevaluatedProperties', 'propertyNames']) {
      const written = parts.findLast((part) => key in part)?.[key];
      const value = asBoolean(written) ?? written;
      // Documents close an object that has a union, meaning to allow the properties of its branches.
      if (usable.length < patterned.length || (value !== true && hasBranches)) {
        if ([value, ...patterned.flat(2)].some((one) => this.holdsSecret(one))) schema.writeOnly = true;
      } else if (typeof value === 'boolean') schema[key] = value;
      else if (isObject(value) || !isBlank(value)) schema[key] = this.write([value], inside);
    }
    const dependents = [...gather(parts, 'dependentRequired')];
    if (dependents.length > 0) {
      schema.dependentRequired = Object.fromEntries(
        dependents.map(([name, lists]) => [name, [...new Set(lists.flatMap(asTexts))]]),
      );
    }
    return schema;
  }

  /** The parts of every branch of the unions that are still to be opened, and of the unions in those. */
  private branchesOf(parts: readonly JsonObject[], { opened }: Position): JsonObject[] {
    const found = new Set(parts.filter((part) => !opened.includes(part)));
    for (const { oneOf, anyOf } of found) {
      const branches = partsOf([...asList(oneOf), ...asList(anyOf)], this.document);
      this.spend(branches.length);
      for (const part of branches) if (!opened.includes(part)) found.add(part);
    }
    return [...found];
  }

  private readOnlyIn(parts: readonly JsonObject[]): string[] {
    const properties = [...gather(parts, 'properties')];
    this.spend(properties.length);
    return properties.filter(([, sources]) => this.isReadOnly(sources)).map(([name]) => name);
  }

  private isReadOnly(sources: readonly unknown[]): boolean {
    return partsOf(sources, this.document).some((part) => booleanAt(part, 'readOnly'));
  }

  private elements(parts: readonly JsonObject[], plain: JsonObject, inside: Position): JsonObject {
    const schema: JsonObject = {};
    const tuple = parts
      .map((part) => part.prefixItems ?? part.items)
      .filter(Array.isArray)
      .findLast((list) => list.length > 0);
    if (tuple) schema.prefixItems = tuple.map((item) => this.write([item], inside));
    const items = parts.map((part) => (Array.isArray(part.items) ? part.additionalItems : part.items));
    if (items.some((item) => asBoolean(item) === false)) schema.items = false;
    else if (items.some(isObject) || allows(plain, 'array')) {
      schema.items = this.write(items, inside);
    }
    const contains = parts.findLast((part) => isObject(part.contains))?.contains;
    if (contains) schema.contains = this.write([contains], inside);
    return schema;
  }

  /** Unions, `not` and `if`. `oneOf` becomes `anyOf`: real branches overlap, and a cut makes them overlap more. */
  private conditions(parts: readonly JsonObject[], at: Position): JsonObject {
    const found: JsonObject[] = [];
    for (const part of parts.filter((candidate) => !at.opened.includes(candidate))) {
      const beside = (source: unknown, readOnly?: Position['readOnly']) =>
        this.write([source], { levels: at.levels, opened: [...at.opened, part], readOnly });
      for (const branches of [asList(part.oneOf), asList(part.anyOf)].filter(({ length }) => length > 0)) {
        const readOnly = new Set([...(at.readOnly ?? []), ...this.readOnlyIn(parts)]);
        found.push({ anyOf: branches.map((branch) => beside(branch, readOnly)) });
      }
      for (const keys of [['not'], ['if', 'then', 'else']]) {
        if (!isObject(part[keys[0] as string])) continue;
        const cuts = this.cuts;
        const condition = keys.filter((key) => isObject(part[key])).map((key) => [key, beside(part[key])]);
        // A cut inside a condition would refuse good values.
        if (this.cuts === cuts) found.push(Object.fromEntries(condition));
      }
    }
    return found.length > 1 ? { allOf: found } : (found[0] ?? {});
  }

  /** The target of a schema that is a reference and nothing else. */
  private unwrap(schema: unknown): unknown {
    const isBare = isObject(schema) && typeof schema.$ref === 'string' && Object.keys(schema).length === 1;
    return isBare ? this.document.target(schema) : schema;
  }

  private spend(size: number): void {
    this.sizeLeft -= size;
    if (this.sizeLeft < 0) throw TOO_LARGE;
  }
}

function isUnion(part: JsonObject): boolean {
  return Boolean(part.oneOf ?? part.anyOf);
}

function hasStructure(part: JsonObject): boolean {
  for (const key in part) if (STRUCTURAL.has(key)) return true;
  return false;
}
