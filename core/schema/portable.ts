import { type JsonObject, listOf } from '../model/json.js';
import { isSameInLatest, modernized } from './dialect.js';
import { propertiesOf } from './forms.js';
import { dialectOf } from './keywords.js';
import { mapSchemas, withKeywords } from './subschemas.js';
import { DATE_KEYWORD } from './variant.js';

/** Formats in which zod allows nothing that a client's validator refuses. */
const AGREED_FORMATS: readonly unknown[] = ['date', 'date-time', 'ipv4', 'uuid'];
/** The stamps that the 2.x client compiles. */
const KNOWN_STAMP = /^https?:\/\/json-schema\.org\/(draft-0[67]|draft\/20(19-09|20-12))\/schema#?$/;

/** An input schema made from zod, as clients get it: closed wherever the host refuses unknown keys. */
export function listedInput(json: JsonObject): JsonObject {
  // The parts of an intersection take each other's keys, and a definition may be such a part.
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
    AGREED_FORMATS.includes(schema.format) ? schema : withKeywords(schema, { format: undefined }),
  );
}

/** An output schema that both SDK clients compile and read alike. Most are that as written. */
export function listedOutput(json: JsonObject): JsonObject {
  const isLatest = dialectOf(json) === 2020;
  const modern = mapSchemas(modernized(json), (schema) =>
    // Clients divide in binary, where 19.99 is no multiple of 0.01.
    withKeywords(isLatest ? portableTuple(schema) : schema, {
      multipleOf: Number.isInteger(schema.multipleOf) ? schema.multipleOf : undefined,
    }),
  );
  const stamp = isLatest ? undefined : 'http://json-schema.org/draft-07/schema#';
  const properties = Object.entries(propertiesOf(modern));
  return withKeywords(modern, {
    $schema: KNOWN_STAMP.test(String(json.$schema)) ? json.$schema : stamp,
    // The 1.x client refuses a whole list for one `true` or `false` here.
    ...(properties.some(([, schema]) => typeof schema === 'boolean') && {
      properties: Object.fromEntries(
        properties.map(([key, schema]) => [key, schema === true ? {} : schema || { not: {} }]),
      ),
    }),
  });
}

/** Without the name of an older dialect, if that changes nothing. Some clients compile 2020-12 alone. */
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
