// Translates older dialects of JSON Schema, and OpenAPI 3.0's, into what Ajv compiles.
import type { JsonObject } from '../model/json.js';
import { dialectOf } from './keywords.js';
import { mapSchemas, schemasIn, withKeywords } from './map-schemas.js';

const LEGACY_KEYWORDS = new Set([
  'id',
  '$async',
  'exclusiveMinimum',
  'exclusiveMaximum',
  'nullable',
  'pattern',
  'patternProperties',
]);

/** Keywords that some dialects enforce and others ignore. */
const DIALECT_SPECIFIC = /^(dependen|unevaluated|prefixItems$|(min|max)Contains$|\$recursive|\$dynamic)/;

/** Whether a schema of an older dialect means the same in 2020-12. `root` must have been through `modernized`. */
export function isSameInLatest(root: JsonObject): boolean {
  return schemasIn(root).every(
    (schema) =>
      !Array.isArray(schema.items) &&
      !String(schema.$id).includes('#') &&
      !Object.keys(schema).some((keyword) => DIALECT_SPECIFIC.test(keyword)),
  );
}

/** Rewrites what Ajv throws on: draft-04 and OpenAPI 3.0 keywords, and patterns written for other regex engines. */
export function modernized(root: JsonObject): JsonObject {
  const dialect = dialectOf(root);
  return mapSchemas(root, (schema) => {
    if (!mayNeedModernizing(schema)) return schema;
    const { id, items, nullable, pattern, patternProperties, required, type } = schema;
    const changes: JsonObject = {
      id: undefined,
      $async: undefined,
      ...exclusive(schema, 'minimum', 'exclusiveMinimum'),
      ...exclusive(schema, 'maximum', 'exclusiveMaximum'),
    };
    if (dialect === 4 && typeof id === 'string') changes.$id = id;
    if (typeof required === 'boolean') changes.required = undefined;
    if (!type || (nullable !== true && (nullable !== false || [type].flat().includes('null')))) {
      changes.nullable = undefined;
    }
    if (typeof pattern === 'string') changes.pattern = unicodePattern(pattern);
    if (Object.keys(patternProperties ?? {}).some((key) => unicodePattern(key) !== key)) {
      const entries = Object.entries(patternProperties as JsonObject).map(([key, value]) => {
        const fixed = unicodePattern(key);
        return fixed === undefined ? ['', true] : [fixed, value];
      });
      changes.patternProperties = Object.fromEntries(entries);
    }
    if (dialect === 2020 && Array.isArray(items)) {
      Object.assign(changes, {
        prefixItems: items,
        items: schema.additionalItems,
        additionalItems: undefined,
      });
    }
    return withKeywords(schema, changes);
  });
}

/** Looks at the schema's own keywords, and not at the schemas within it. */
export function mayNeedModernizing(schema: JsonObject): boolean {
  for (const keyword in schema) if (LEGACY_KEYWORDS.has(keyword)) return true;
  return typeof schema.required === 'boolean' || Array.isArray(schema.items);
}

function exclusive(schema: JsonObject, bound: string, flag: string): JsonObject | undefined {
  if (typeof schema[flag] !== 'boolean') return undefined;
  return schema[flag] ? { [flag]: schema[bound], [bound]: undefined } : { [flag]: undefined };
}

/**
 * Validators compile a pattern with the `u` flag, which forbids needless escapes and `[\w-.]`. Gives one that
 * means the same and compiles, if there is one.
 */
export function unicodePattern(pattern: string): string | undefined {
  if (compiles(pattern)) return pattern;
  const fixed = pattern.replace(/\\[wds]-|-\\[wds]-?|\\./gis, (found) => {
    if (found.length > 2) return found.replaceAll('-', '\\x2d');
    const isNeedless = /[ !"#%&',:;<=>@_`~-]/.test(found.charAt(1));
    return isNeedless ? `\\x${found.charCodeAt(1).toString(16)}` : found;
  });
  return compiles(fixed) ? fixed : undefined;
}

export function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, 'u'));
  } catch {
    return false;
  }
}
