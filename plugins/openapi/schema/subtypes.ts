// Finds the schemas that a `discriminator` chooses between, such as `Cat` and `Dog` for `Pet`.
import type { ApiDocument } from '../document/document.js';
import { asList, asObject, asText, isObject, type JsonObject, own, throwInvalidField } from '../json.js';

/** One of the schemas that a discriminator chooses from. */
export interface Subtype {
  readonly schema: unknown;
  /** The discriminating property's values that choose it. */
  readonly values: readonly string[];
  /** Whether the document lists those values. Otherwise they are the schema's name. */
  readonly isMapped: boolean;
}

/** An index of the document's named schemas, and of which extends which through `allOf`. */
export class Subtypes {
  private readonly names = new Map<unknown, string>();
  private readonly children = new Map<unknown, JsonObject[]>();

  constructor(private readonly document: ApiDocument) {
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

  /** The branches of the base's union. Without a union: the schemas in its `mapping`, and those that extend it. */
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

  /** The `defaultMapping` schema, which applies when the property is missing or has an unmapped value. */
  private defaultOf(discriminator: JsonObject): unknown {
    const target = asText(discriminator.defaultMapping);
    if (target === undefined) return undefined;
    const named = own(this.document.schemas, target);
    const schema = named ? this.resolve(named) : this.resolve(discriminator, 'defaultMapping');
    return schema ?? throwInvalidField('defaultMapping', target, 'a schema in the same file');
  }

  /** Gives `undefined` for a broken reference, so that an unrelated schema cannot withhold this operation. */
  private resolve(schema: unknown, field = '$ref'): unknown {
    try {
      return isObject(schema) && typeof schema[field] === 'string'
        ? this.document.resolveRef(schema, field)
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
  // The schema's name is only the default value. An `enum` or `const` of its own overrides it.
  const isKnown = isMapped || values.some((value) => allowed.includes(value));
  if (!isKnown || schema.anyOf || (declared.type ?? 'string') !== 'string') return schema;
  return { ...schema, properties: { ...properties, [property]: { ...declared, enum: values } } };
}
