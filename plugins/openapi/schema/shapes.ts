// Reads the outline of a document's schema: whether it is a list, and the fields of it or of its items.
import { Budget } from 'flowforge-mcp';
import type { ApiDocument } from '../document/document.js';
import { OperationError } from '../errors.js';
import { asBoolean, asList, isObject, type JsonObject } from '../json.js';
import { typesOf } from './keywords.js';
import { collectByName, partsOf } from './parts.js';

/** The schemas and fields that are read in one document. With `$ref`s, a small one could take any time. */
const MAX_READ = 2_000_000;

export interface Shape {
  readonly isList: boolean;
  /** Of the value, or of its items. */
  readonly types: readonly unknown[];
  /** Those of every branch of a union, each with its schemas. */
  readonly fields: ReadonlyMap<string, unknown[]>;
  readonly isWriteOnly: boolean;
}

export const SCALARS: ReadonlySet<unknown> = new Set(['string', 'integer', 'number', 'boolean']);
const UNKNOWN: Shape = { isList: false, types: [], fields: new Map(), isWriteOnly: false };

/** A schema that cannot be read has no fields, as an answer's schema is not needed to make the call. */
export class Shapes {
  private readonly known = new Map<unknown, Shape>();
  private readonly budget = new Budget(MAX_READ);

  constructor(private readonly document: ApiDocument) {}

  /** The same schema gives the same `fields`, however it is referred to, and also as the items of a list. */
  of(sources: readonly unknown[], isItem = false): Shape {
    try {
      const [first] = sources;
      if (sources.length !== 1 || !isObject(first)) return this.read(sources, isItem);
      const isBare = typeof first.$ref === 'string' && Object.keys(first).length === 1;
      const source = isBare ? this.document.resolveRef(first) : first;
      // Most fields are plain values, which are not worth keeping.
      if (isObject(source) && SCALARS.has(source.type))
        return { ...UNKNOWN, types: [source.type], isWriteOnly: asBoolean(source.writeOnly) === true };
      const shape = this.known.get(source) ?? this.read([source], isItem);
      if (shape.fields.size > 0) this.known.set(source, shape);
      return isItem && shape.isList ? UNKNOWN : shape;
    } catch (error) {
      if (error instanceof OperationError) return UNKNOWN;
      throw error;
    }
  }

  /** Counts work against the document's limit. False once that is passed. */
  spend(amount: number): boolean {
    this.budget.add(amount);
    return this.budget.used <= MAX_READ;
  }

  private read(sources: readonly unknown[], isItem: boolean): Shape {
    const parts = this.withBranches(sources);
    const isWriteOnly = parts.some((part) => asBoolean(part.writeOnly));
    const fields = collectByName(parts, 'properties');
    this.spend(fields.size);
    // A union of a list and an object is described as the object. A list of lists has no fields.
    if (fields.size > 0 || !parts.some(isArray))
      return { isList: false, types: parts.flatMap((part) => typesOf([part])), fields, isWriteOnly };
    const items = isItem
      ? UNKNOWN
      : this.of(
          parts.flatMap((part) => asList(part.items)),
          true,
        );
    return { ...items, isList: true, isWriteOnly };
  }

  private withBranches(sources: readonly unknown[]): JsonObject[] {
    const found = new Set<JsonObject>();
    const add = (schemas: readonly unknown[]) => {
      const parts = this.spend(schemas.length) ? partsOf(schemas, this.document) : [];
      this.spend(parts.length);
      for (const part of parts) found.add(part);
    };
    add(sources);
    for (const { oneOf, anyOf } of found) if (oneOf ?? anyOf) add([...asList(oneOf), ...asList(anyOf)]);
    return [...found];
  }
}

function isArray(part: JsonObject): boolean {
  return isObject(part.items) || typesOf([part]).includes('array');
}
