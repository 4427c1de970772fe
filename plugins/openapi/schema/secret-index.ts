import type { ApiDocument } from '../document/document.js';
import { asList, asObject, isObject, type JsonObject } from '../json.js';
import { isSecret } from './keywords.js';

const SUBSCHEMA_KEYWORDS =
  `allOf oneOf anyOf then else items prefixItems additionalItems contains additionalProperties
  unevaluatedProperties`.split(/\s+/);

/** Knows which of a document's schemas have a secret at any depth. It looks at each schema once. */
export class SecretIndex {
  /** Each schema that has been seen, with those that contain it. */
  private readonly parents = new Map<JsonObject, JsonObject[]>();
  private readonly withSecrets = new Set<JsonObject>();

  constructor(
    private readonly document: ApiDocument,
    private readonly subtypesOf: (base: JsonObject) => unknown[],
  ) {}

  holdsSecret(schema: unknown): boolean {
    if (!isObject(schema)) return false;
    if (!this.parents.has(schema)) this.add(schema);
    return this.withSecrets.has(schema);
  }

  private add(root: JsonObject): void {
    const found = new Set<JsonObject>();
    const queue = [root];
    this.parents.set(root, []);
    for (const schema of queue) {
      if (isSecret(schema)) found.add(schema);
      for (const child of this.childrenOf(schema).filter(isObject)) {
        if (this.withSecrets.has(child)) found.add(schema);
        if (this.parents.get(child)?.push(schema)) continue;
        this.parents.set(child, [schema]);
        queue.push(child);
      }
    }
    for (const holder of found) {
      this.withSecrets.add(holder);
      for (const parent of this.parents.get(holder) ?? []) found.add(parent);
    }
  }

  private childrenOf(schema: JsonObject): unknown[] {
    const children = [schema.properties, schema.patternProperties].flatMap((map) =>
      Object.values(asObject(map)),
    );
    const held = SUBSCHEMA_KEYWORDS.flatMap((key) => asList(schema[key]));
    try {
      if (typeof schema.$ref === 'string') held.push(this.document.resolveRef(schema));
      return children.concat(held, schema.discriminator ? this.subtypesOf(schema) : []);
    } catch {
      // This subschema may never be listed, so a broken reference in it must not withhold the operation.
      return children.concat(held);
    }
  }
}
