import type { Document } from '../document/document.js';
import { asList, asObject, isObject, type JsonObject } from '../json.js';
import { isSecret } from './keywords.js';

const HOLDERS = `allOf oneOf anyOf then else items prefixItems additionalItems contains additionalProperties
  unevaluatedProperties`.split(/\s+/);

/** Knows which of a document's schemas have a secret at any depth. It looks at each schema once. */
export class SecretIndex {
  /** Each schema that has been seen, with those that contain it. */
  private readonly parents = new Map<JsonObject, JsonObject[]>();
  private readonly holders = new Set<JsonObject>();

  constructor(
    private readonly document: Document,
    private readonly subtypesOf: (base: JsonObject) => unknown[],
  ) {}

  holdsSecret(schema: unknown): boolean {
    if (!isObject(schema)) return false;
    if (!this.parents.has(schema)) this.add(schema);
    return this.holders.has(schema);
  }

  private add(root: JsonObject): void {
    const found = new Set<JsonObject>();
    const queue = [root];
    this.parents.set(root, []);
    for (const schema of queue) {
      if (isSecret(schema)) found.add(schema);
      for (const child of this.childrenOf(schema).filter(isObject)) {
        if (this.holders.has(child)) found.add(schema);
        if (this.parents.get(child)?.push(schema)) continue;
        this.parents.set(child, [schema]);
        queue.push(child);
      }
    }
    for (const holder of found) {
      this.holders.add(holder);
      for (const parent of this.parents.get(holder) ?? []) found.add(parent);
    }
  }

  private childrenOf(schema: JsonObject): unknown[] {
    const children = [schema.properties, schema.patternProperties].flatMap((map) =>
      Object.values(asObject(map)),
    );
    const held = HOLDERS.flatMap((key) => asList(schema[key]));
    try {
      if (typeof schema.$ref === 'string') held.push(this.document.target(schema));
      return children.concat(held, schema.discriminator ? this.subtypesOf(schema) : []);
    } catch {
      // A broken reference in what is not listed must not cost the operation its tool.
      return children.concat(held);
    }
  }
}
