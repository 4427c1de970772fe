// Rewrites a tool's input and output schemas into the form that is advertised, which every MCP client can compile.
import { type JsonObject, listOf } from '../model/json.js';
import { propertiesOf } from './branches.js';
import { isSameInLatest, modernized } from './dialect.js';
import { dialectOf } from './keywords.js';
import { mapSchemas, withKeywords } from './map-schemas.js';
import { DATE_KEYWORD } from './variant.js';

/** Formats for which a client's validator accepts every value that zod accepts. */
const SAFE_FORMATS: readonly unknown[] = ['date', 'date-time', 'ipv4', 'uuid'];
/** The values of `$schema` that the 2.x client can compile. */
const KNOWN_DIALECT = /^https?:\/\/json-schema\.org\/(draft-0[67]|draft\/20(19-09|20-12))\/schema#?$/;

/** The advertised form of a zod input. Objects that refuse unknown keys get `additionalProperties: false`. */
export function listedInput(json: JsonObject): JsonObject {
  // A part of an `allOf` must allow the other parts' keys, so it stays open. A definition may be such a part.
  const isIntersected = /"allOf":\[(?!\{"pattern"|\{\})/.test(JSON.stringify(json));
  return mapSchemas(modernized(json), (schema, holder) => {
    const mayBePart = isIntersected && ['allOf', 'anyOf', 'oneOf', '$defs'].includes(holder);
    const isClosed = schema.properties && !mayBePart && !schema.allOf && !('additionalProperties' in schema);
    return withKeywords(portableTuple(schema), {
      [DATE_KEYWORD]: undefined,
      ...(isClosed ? { additionalProperties: false } : {}),
    });
  });
}

/** An output schema made from zod, without what would make a client refuse a result that zod has passed. */
export function listedZodOutput(json: JsonObject): JsonObject {
  return mapSchemas(listedOutput(json), (schema) =>
    SAFE_FORMATS.includes(schema.format) ? schema : withKeywords(schema, { format: undefined }),
  );
}

/** Rewrites an output schema so that both SDK clients compile it and read it alike. Most need no change. */
export function listedOutput(json: JsonObject): JsonObject {
  const isLatest = dialectOf(json) === 2020;
  const modern = mapSchemas(modernized(json), (schema) =>
    // Clients divide in binary, where 19.99 is no multiple of 0.01.
    withKeywords(isLatest ? portableTuple(schema) : schema, {
      multipleOf: Number.isInteger(schema.multipleOf) ? schema.multipleOf : undefined,
    }),
  );
  const fallback = isLatest ? undefined : 'http://json-schema.org/draft-07/schema#';
  const properties = Object.entries(propertiesOf(modern));
  return withKeywords(modern, {
    $schema: KNOWN_DIALECT.test(String(json.$schema)) ? json.$schema : fallback,
    // The 1.x client refuses a whole list for one `true` or `false` here.
    ...(properties.some(([, schema]) => typeof schema === 'boolean') && {
      properties: Object.fromEntries(
        properties.map(([key, schema]) => [key, schema === true ? {} : schema || { not: {} }]),
      ),
    }),
  });
}

/** Drops a `$schema` that names an older dialect, if the meaning stays the same. Some clients compile only 2020-12. */
export function withoutOldDialect(listed: JsonObject): JsonObject {
  const isNeedless = dialectOf(listed) !== 2020 && isSameInLatest(listed);
  return isNeedless ? withKeywords(listed, { $schema: undefined }) : listed;
}

/** A draft-07 validator, as in the 1.x client, would apply `items` to a tuple's first elements too. */
function portableTuple(schema: JsonObject): JsonObject {
  const { prefixItems, items, maxItems } = schema;
  if (!prefixItems || items === undefined) return schema;
  const rest =
    items === false
      ? { maxItems: Math.min(listOf(prefixItems).length, Number(maxItems ?? Infinity)) }
      : { unevaluatedItems: items };
  return withKeywords(schema, { items: undefined, ...rest });
}
