// Reads the outline of a document's schema: whether it is a list, and the fields of it or of its items.
import { Budget } from 'flowforge-mcp';
import type { ApiDocument } from '../document/document.js';
import { OperationError } from '../errors.js';
import { asBoolean, asList, isObject, type JsonObject } from '../json.js';
import { typesOf } from './keywords.js';
import { collectByName, partsOf } from './parts.js';

/** The schemas and fields that are read in one document. GitHub's takes about a twentieth of this. */
const MAX_READ = 2_000_000;

export interface Shape {
  readonly isList: boolean;
  /** Of the value, or of its items. */
  readonly types: readonly unknown[];
  /** Those of every branch of a union, each with its schemas. */
  readonly fields: ReadonlyMap<string, unknown[]>;
  readonly isWriteOnly: boolean;
}

const UNKNOWN: Shape = { isList: false, types: [], fields: new Map(), isWriteOnly: false };

/** A schema that cannot be read has no fields, as an answer's schema is not needed to make the call. */
export class Shapes {
  private readonly known = new Map<unknown, Shape>();
  private readonly budget = new Budget(MAX_READ);

  constructor(private readonly document: ApiDocument) {}

  /** The same object for the same schema, however it is referred to. */
  of(sources: readonly unknown[]): Shape {
    try {
      const [first] = sources;
      if (sources.length !== 1) return this.read(sources);
      const isBare = isObject(first) && typeof first.$ref === 'string' && Object.keys(first).length === 1;
      const source = isBare ? this.document.resolveRef(first) : first;
      const shape = this.known.get(source) ?? this.read([source]);
      // Most schemas are plain values, which cost less to read again than to keep.
      if (shape.fields.size > 0) this.known.set(source, shape);
      return shape;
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

  private read(sources: readonly unknown[]): Shape {
    const own = this.withBranches(sources);
    const isWriteOnly = own.some((part) => asBoolean(part.writeOnly));
    // A union of a list and an object is described as the object.
    const isList = own.some(isArray) && !own.some((part) => isObject(part.properties));
    const parts = isList ? this.withBranches(own.flatMap(({ items }) => asList(items))) : own;
    const fields = collectByName(parts, 'properties');
    this.spend(fields.size);
    return { isList, types: parts.flatMap((part) => typesOf([part])), fields, isWriteOnly };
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
