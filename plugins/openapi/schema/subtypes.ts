import type { Document } from '../document/document.js';
import { asList, asObject, asText, isObject, type JsonObject, own, unreadable } from '../json.js';

/** One of the schemas that a discriminator chooses from. */
export interface Subtype {
  readonly schema: unknown;
  /** The discriminating property's values that choose it. */
  readonly values: readonly string[];
  /** Whether the document lists those values. Otherwise they are the schema's name. */
  readonly isMapped: boolean;
}

/** Finds the schemas that a `discriminator` stands for. */
export class Subtypes {
  private readonly names = new Map<unknown, string>();
  private readonly children = new Map<unknown, JsonObject[]>();

  constructor(private readonly document: Document) {
    for (const [name, written] of Object.entries(document.schemas)) {
      const schema = this.resolve(written);
      if (!isObject(schema)) continue;
      if (schema === written || !this.names.has(schema)) this.names.set(schema, name);
      for (const parent of asList(schema.allOf).map((part) => this.resolve(part))) {
        if (!this.children.has(parent)) this.children.set(parent, []);
        this.children.get(parent)?.push(schema);
      }
    }
  }

  /** The branches of its union; without a union, what it maps to and what extends it. */
  of(base: JsonObject): Subtype[] {
    const mapped = new Map<unknown, string[]>();
    const mapping = asObject(asObject(base.discriminator).mapping);
    for (const [value, target] of Object.entries(mapping)) {
      if (typeof target !== 'string') continue;
      const named = own(this.document.schemas, target);
      const schema = named ? this.resolve(named) : this.resolve(mapping, value);
      if (schema) mapped.set(schema, [...(mapped.get(schema) ?? []), value]);
    }
    const union = asList(base.oneOf ?? base.anyOf).map((branch) => this.resolve(branch) ?? branch);
    const family = new Set<unknown>([base]);
    if (union.length === 0) {
      for (const member of family) for (const child of this.children.get(member) ?? []) family.add(child);
      if (mapped.size > 0) family.delete(base);
    }
    const fallback = this.defaultOf(asObject(base.discriminator));
    const schemas = new Set(union.length > 0 ? union : [...mapped.keys(), ...family]);
    if (fallback) schemas.add(fallback);
    return [...schemas].map((schema) => {
      if (schema === fallback) return { schema, values: [], isMapped: false };
      const { 'x-discriminator-value': common, 'x-ms-discriminator-value': azure } = asObject(schema);
      const name = asText(common ?? azure) ?? this.names.get(schema);
      return { schema, values: mapped.get(schema) ?? (name ? [name] : []), isMapped: mapped.has(schema) };
    });
  }

  /** The schema that takes any other value of the property, or none. */
  private defaultOf(discriminator: JsonObject): unknown {
    const target = asText(discriminator.defaultMapping);
    if (target === undefined) return undefined;
    const named = own(this.document.schemas, target);
    const schema = named ? this.resolve(named) : this.resolve(discriminator, 'defaultMapping');
    return schema ?? unreadable('defaultMapping', target, 'a schema in the same file');
  }

  /** A broken schema elsewhere in the document must not cost this operation its tool. */
  private resolve(schema: unknown, field = '$ref'): unknown {
    try {
      return isObject(schema) && typeof schema[field] === 'string'
        ? this.document.target(schema, field)
        : schema;
    } catch {
      return undefined;
    }
  }
}

/** A subtype's converted schema, saying which values of the discriminating property choose it. */
export function withDiscriminant(schema: JsonObject, property: string, subtype: Subtype): JsonObject {
  const { values, isMapped } = subtype;
  const properties = asObject(schema.properties);
  const declared = asObject(properties[property]);
  const allowed = 'const' in declared ? [declared.const] : asList(declared.enum ?? values);
  // A schema's name is only a default, which its own list of values beats.
  const isKnown = isMapped || values.some((value) => allowed.includes(value));
  if (!isKnown || schema.anyOf || (declared.type ?? 'string') !== 'string') return schema;
  return { ...schema, properties: { ...properties, [property]: { ...declared, enum: values } } };
}
