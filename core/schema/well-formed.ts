// Checks a plain JSON Schema when it is loaded, without the cost of compiling it.
import { isObject, type JsonObject, preview, typeOf } from '../model/json.js';
import { resolve } from './branches.js';
import { mayNeedModernizing, modernized } from './dialect.js';
import { KEYWORDS, TYPES } from './keywords.js';
import { schemasIn } from './map-schemas.js';
import { SchemaError } from './to-json-schema.js';

const DEEPEST = 256;
const MAX_VALUES = 100_000;

/**
 * Throws a `SchemaError` for the mistakes that keep a plain JSON Schema from compiling, here or in a client.
 * It costs far less than compiling, which waits for the first call.
 */
export function assertWellFormed(json: JsonObject): void {
  assertBounded(json);
  const written = schemasIn(json);
  const schemas = written.some(mayNeedModernizing) ? schemasIn(modernized(json)) : written;
  for (const schema of schemas)
    for (const keyword of Object.keys(schema)) assertKeyword(keyword, schema[keyword]);
  const references = schemas.map(({ $ref }) => $ref).filter((reference) => typeof reference === 'string');
  const hasNames = schemas.some(
    (schema) => '$id' in schema || '$anchor' in schema || '$dynamicAnchor' in schema,
  );
  // Only a validator can resolve references by `$id` or `$anchor`, or to a metaschema, so those pass.
  const leadsSomewhere = (reference: string) =>
    hasNames || reference.includes('//json-schema.org/') || resolve(reference, json) !== undefined;
  const dangling = references.find((reference) => !leadsSomewhere(reference));
  if (dangling !== undefined) throw invalid(`the $ref ${preview(dangling)} leads to nothing within it`);
}

function assertKeyword(keyword: string, value: unknown): void {
  if (value === undefined) return;
  if (keyword === 'type' && !(Array.isArray(value) ? value : [value]).every((type) => TYPES.includes(type))) {
    throw invalid(`"type" must be one of ${TYPES.join(', ')}, not ${preview(value)}`);
  }
  const known = KEYWORDS.get(keyword);
  if (known && !known.isTolerated && !known.types.includes(typeOf(value))) {
    throw invalid(`"${keyword}" must be of type ${known.types.join(' or ')}, not ${preview(value)}`);
  }
  if (keyword === 'enum' && (value as unknown[]).length === 0) throw invalid('"enum" is empty');
  if (keyword === 'required' && (value as unknown[]).some((name) => typeof name !== 'string')) {
    throw invalid(`"required" must list names, not ${preview(value)}`);
  }
}

/** Limits size and depth. That also stops a schema object that contains itself, or reuses its parts exponentially. */
function assertBounded(json: JsonObject): void {
  let values = 0;
  const visit = (value: unknown, depth: number) => {
    if (++values > MAX_VALUES) throw new SchemaError(`it has over ${MAX_VALUES} values. Make it smaller.`);
    if (depth > DEEPEST) throw new SchemaError(`it nests over ${DEEPEST} deep. Use $ref for recursion.`);
    if (isObject(value) || Array.isArray(value))
      for (const member of Object.values(value)) visit(member, depth + 1);
  };
  visit(json, 0);
}

function invalid(reason: string): SchemaError {
  return new SchemaError(`it is not a valid JSON Schema: ${reason}.`);
}
