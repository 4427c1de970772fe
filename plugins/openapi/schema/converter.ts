// Converts a document's schemas to self-contained JSON Schema 2020-12, for the inputs of tools.
import type { ApiDocument } from '../document/document.js';
import { OperationError } from '../errors.js';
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
import { collectByName, partsOf, requiredBy, typeInfoOf } from './parts.js';
import { SecretIndex } from './secret-index.js';
import { type Subtype, Subtypes, withDiscriminant } from './subtypes.js';
import type { ValueEncoding } from './values.js';

/**
 * With its references inlined, a schema can be exponentially larger than its document. These limits are tried in order
 * until one fits: `levels` of properties and items, in about `size` characters. Anything deeper accepts any value.
 */
const SIZE_LIMITS = [
  { levels: 16, size: 120_000 },
  { levels: 5, size: 40_000 },
  { levels: 3, size: 40_000 },
  { levels: 2, size: 40_000 },
  { levels: 1, size: 1_000_000 },
];
/** The deepest nesting of subschemas of any kind. */
const MAX_NESTING = 24;
const SUBSCHEMA_SIZE = 20;
const STRUCTURAL = new Set([
  ...['properties', 'required', 'patternProperties', 'additionalProperties', 'unevaluatedProperties'],
  ...['propertyNames', 'dependentRequired', 'items', 'prefixItems', 'contains'],
  ...['oneOf', 'anyOf', 'not', 'if', 'discriminator'],
]);
const TOO_LARGE = Symbol('too large');

interface SizedSchema {
  /** Absent if it exceeds even the last of `SIZE_LIMITS`. */
  readonly schema?: JsonObject;
  readonly size: number;
}

/** The context in which a subschema is converted. */
interface Position {
  /** How many more levels may be written out. */
  readonly levels: number;
  /** The enclosing unions that describe the same value. Expanding one again would never end. */
  readonly expanded: readonly JsonObject[];
  /** The properties that those unions mark `readOnly`. */
  readonly readOnly?: ReadonlySet<string>;
}

/** Results are cached and shared between tools, so callers must not change them. */
export class SchemaConverter {
  private readonly results = { json: new Map<unknown, SizedSchema>(), text: new Map<unknown, SizedSchema>() };
  private readonly secretIndex: SecretIndex;
  private subtypes?: Subtypes;
  private encoding: ValueEncoding = 'json';
  /** The schemas that are being written out, outermost first. */
  private ancestors: unknown[] = [];
  private sizeLeft = 0;
  private truncations = 0;

  constructor(private readonly document: ApiDocument) {
    this.secretIndex = new SecretIndex(document, (base) => this.subtypesOf(base).map(({ schema }) => schema));
  }

  convert(schema: unknown, encoding: ValueEncoding = 'json'): JsonObject {
    this.encoding = encoding;
    const source = this.unwrap(schema);
    const result = this.results[encoding].get(source) ?? this.convertWithinLimits(source);
    this.results[encoding].set(source, result);
    // A cached schema is listed once for each use, so each use counts.
    this.document.spendListing(result.size);
    if (result.schema) return result.schema;
    throw new OperationError('One of its schemas takes over 1 MB, even without what is nested in it.');
  }

  /** Whether a document's schema has a secret at any depth. */
  holdsSecret(schema: unknown): boolean {
    return this.secretIndex.holdsSecret(schema);
  }

  private convertWithinLimits(source: unknown): SizedSchema {
    for (const { levels, size } of SIZE_LIMITS) {
      this.sizeLeft = size;
      this.ancestors = [];
      try {
        return { schema: this.write([source], { levels, expanded: [] }), size: size - this.sizeLeft };
      } catch (error) {
        this.document.spendListing(size - this.sizeLeft);
        if (error !== TOO_LARGE) throw error;
      }
    }
    return { size: 0 };
  }

  /** Merges `sources`, which all apply to one value, into one schema. */
  private write(sources: readonly unknown[], at: Position): JsonObject {
    const parts = partsOf(sources, this.document);
    const schema = plainKeywords(parts, () => typeInfoOf(parts, this.document, at.expanded), this.encoding);
    this.spend(SUBSCHEMA_SIZE * parts.length + JSON.stringify(schema).length);
    // A branch of a union may leave the type to its parent, which may allow null.
    if (at.expanded.length === 0 && !schema.type && !schema.enum) {
      if (parts.some((part) => isObject(part.properties))) schema.type = 'object';
      else if (parts.some((part) => isObject(part.items))) schema.type = 'array';
    }

    if (schema.type === 'array' || parts.some(hasStructure)) {
      const identity = this.unwrap(sources.at(-1));
      const isCycle = at.expanded.length === 0 && this.ancestors.includes(identity);
      if (isCycle || at.levels === 0 || this.ancestors.length >= MAX_NESTING) {
        this.truncations++;
        // The host cannot find a secret field inside a truncated schema, so mark the whole value as secret.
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

  /** For a schema with a discriminator: a union of its subtypes, each with the base merged in. */
  private variants(parts: readonly JsonObject[], at: Position): JsonObject | undefined {
    const base = parts.findLast((part) => part.discriminator && !at.expanded.includes(part));
    const property =
      base && (asText(base.discriminator) ?? asText(asObject(base.discriminator).propertyName));
    if (!base || !property) return undefined;
    const subtypes = this.subtypesOf(base);
    const others = subtypes.filter(({ schema }) => schema !== base);
    if (others.length === 0 || others.some(({ schema }) => parts.includes(schema as JsonObject)))
      return undefined;

    const anyOf = subtypes.map((subtype) => {
      // The subtype is already chosen, so skip the discriminators that it inherits. Its own unions are still expanded.
      const alreadyChosen = partsOf([subtype.schema], this.document).filter(
        (part) => part.discriminator && !isUnion(part),
      );
      const expanded = [...at.expanded, base, ...alreadyChosen];
      return withDiscriminant(this.write([...parts, subtype.schema], { ...at, expanded }), property, subtype);
    });
    return { anyOf };
  }

  private subtypesOf(base: JsonObject): Subtype[] {
    this.subtypes ??= new Subtypes(this.document);
    return this.subtypes.of(base);
  }

  private structure(parts: readonly JsonObject[], plain: JsonObject, at: Position): JsonObject {
    const inside = { levels: at.levels - 1, expanded: [] };
    const members = this.members(parts, at, inside);
    return Object.assign(members, this.elements(parts, plain, inside), this.conditions(parts, at));
  }

  private members(parts: readonly JsonObject[], at: Position, inside: Position): JsonObject {
    const schema: JsonObject = {};
    const hasBranches = parts.some((part) => isUnion(part) && !at.expanded.includes(part));
    const declared = collectByName(parts, 'properties');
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

    const patterned = [...collectByName(parts, 'patternProperties')];
    const usable = patterned.filter(([pattern]) => unicodePattern(pattern));
    if (usable.length > 0) {
      schema.patternProperties = Object.fromEntries(
        usable.map(([pattern, sources]) => [unicodePattern(pattern), this.write(sources, inside)]),
      );
    }
    for (const key of ['additionalProperties', 'unevaluatedProperties', 'propertyNames']) {
      const written = parts.findLast((part) => key in part)?.[key];
      const value = asBoolean(written) ?? written;
      // Documents put `additionalProperties: false` beside a union, but mean to allow the branches' properties. Drop
      // it.
      if (usable.length < patterned.length || (value !== true && hasBranches)) {
        if ([value, ...patterned.flat(2)].some((one) => this.holdsSecret(one))) schema.writeOnly = true;
      } else if (typeof value === 'boolean') schema[key] = value;
      else if (isObject(value) || !isBlank(value)) schema[key] = this.write([value], inside);
    }
    const dependents = [...collectByName(parts, 'dependentRequired')];
    if (dependents.length > 0) {
      schema.dependentRequired = Object.fromEntries(
        dependents.map(([name, lists]) => [name, [...new Set(lists.flatMap(asTexts))]]),
      );
    }
    return schema;
  }

  /** The parts of every branch of the unions that are not expanded yet, nested unions included. */
  private branchesOf(parts: readonly JsonObject[], { expanded }: Position): JsonObject[] {
    const found = new Set(parts.filter((part) => !expanded.includes(part)));
    for (const { oneOf, anyOf } of found) {
      const branches = partsOf([...asList(oneOf), ...asList(anyOf)], this.document);
      this.spend(branches.length);
      for (const part of branches) if (!expanded.includes(part)) found.add(part);
    }
    return [...found];
  }

  private readOnlyIn(parts: readonly JsonObject[]): string[] {
    const properties = [...collectByName(parts, 'properties')];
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

  /**
   * Converts unions, `not` and `if`. `oneOf` becomes `anyOf`: real branches overlap, and truncated ones overlap more.
   */
  private conditions(parts: readonly JsonObject[], at: Position): JsonObject {
    const found: JsonObject[] = [];
    for (const part of parts.filter((candidate) => !at.expanded.includes(candidate))) {
      const beside = (source: unknown, readOnly?: Position['readOnly']) =>
        this.write([source], { levels: at.levels, expanded: [...at.expanded, part], readOnly });
      for (const branches of [asList(part.oneOf), asList(part.anyOf)].filter(({ length }) => length > 0)) {
        const readOnly = new Set([...(at.readOnly ?? []), ...this.readOnlyIn(parts)]);
        found.push({ anyOf: branches.map((branch) => beside(branch, readOnly)) });
      }
      for (const keys of [['not'], ['if', 'then', 'else']]) {
        if (!isObject(part[keys[0] as string])) continue;
        const truncations = this.truncations;
        const condition = keys.filter((key) => isObject(part[key])).map((key) => [key, beside(part[key])]);
        // A truncated condition could refuse valid values, so it is dropped.
        if (this.truncations === truncations) found.push(Object.fromEntries(condition));
      }
    }
    return found.length > 1 ? { allOf: found } : (found[0] ?? {});
  }

  /** The target of a schema that is a reference and nothing else. */
  private unwrap(schema: unknown): unknown {
    const isBare = isObject(schema) && typeof schema.$ref === 'string' && Object.keys(schema).length === 1;
    return isBare ? this.document.resolveRef(schema) : schema;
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
