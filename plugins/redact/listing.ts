// Lists each redacted tool with an output schema that its results still fit.
import { Catalog, Hook, inject, type Listing, type ListRequest } from 'flowforge-mcp';
import { isFields, mapFields } from './message.js';
import { RuleSets } from './rule-sets.js';

type Schema = Record<string, unknown>;

/** Keywords that no replacement can break. */
const KEPT = new Set(['$schema', 'title', 'description', 'nullable', 'deprecated', 'minItems', 'maxItems']);
const LISTS = new Set(['items', 'prefixItems', 'anyOf', 'allOf']);
const MAPS = new Set(['properties', '$defs', 'definitions']);
/** Any other may point at a keyword that is dropped. */
const SAFE_REF = /^#(\/(\$defs|definitions)\/[^/]+)?$/;

/** A client rejects a result that does not fit the tool's `outputSchema`. */
@Hook('listTools')
export class LoosenOutputSchemas {
  private readonly lists = new WeakMap<readonly Listing[], readonly Listing[]>();
  private readonly listings = new WeakMap<Listing, Listing>();

  constructor(
    @inject(RuleSets) private readonly rules: RuleSets,
    @inject(Catalog) private readonly catalog: Catalog,
  ) {}

  run(tools: readonly Listing[], request: ListRequest): readonly Listing[] {
    const known = this.lists.get(tools);
    if (known) return known;
    const all = this.catalog.all(request);
    const exempt = new Set(all.map(({ listing }) => listing.name));
    for (const { listing, plugin } of all) if (!this.rules.isExempt(plugin)) exempt.delete(listing.name);
    const listed = tools.map((tool) => (exempt.has(tool.name) ? tool : this.loosened(tool)));
    this.lists.set(tools, listed);
    return listed;
  }

  private loosened(tool: Listing): Listing {
    const { outputSchema } = tool;
    if (!outputSchema) return tool;
    const loosened = this.listings.get(tool) ?? { ...tool, outputSchema: loosen(outputSchema) };
    this.listings.set(tool, loosened);
    return loosened;
  }
}

/** Keeps the shape and the descriptions. Any text may change, any number may become text, and any key may be renamed. */
export function loosen(root: Schema): Schema {
  // An inner `$id` changes what a `$ref` means.
  const hasInnerId = JSON.stringify({ ...root, $id: undefined }).includes('"$id":');
  const visit = (schema: unknown): unknown => {
    if (Array.isArray(schema)) return schema.map(visit);
    if (!isFields(schema)) return schema;
    const { oneOf, properties, patternProperties } = schema;
    // Loosened branches may overlap.
    return mapFields({ anyOf: oneOf, ...schema }, (value, keyword) => {
      if (KEPT.has(keyword)) return value;
      if (LISTS.has(keyword)) return visit(value);
      if (MAPS.has(keyword) && isFields(value)) return mapFields(value, visit);
      if (keyword === 'additionalProperties' && !properties && !patternProperties) return visit(value);
      if (keyword === '$ref' && !hasInnerId && SAFE_REF.test(String(value))) return value;
      return keyword === 'type' ? withText(value) : undefined;
    });
  };
  return visit(root) as Schema;
}

function withText(type: unknown): unknown {
  const types = [type].flat();
  const isNumber = types.includes('number') || types.includes('integer');
  return isNumber && !types.includes('string') ? [...types, 'string'] : type;
}
