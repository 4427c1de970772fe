import { isSchema } from '../schema/forms.js';

/** The year of a JSON Schema dialect. Draft 6 differs from draft 7 in nothing that is checked here. */
export type Dialect = 2013 | 2018 | 2019 | 2020;

export interface Keyword {
  /** Completes "It must be …". */
  readonly expected: string;
  accepts(value: unknown, dialect: Dialect): boolean;
  /** Whether its value is a schema or a list of them, or else maps names to schemas. */
  readonly holds?: 'schemas' | 'named schemas';
  /** The first dialect that has it. Earlier ones ignore it. */
  readonly since?: Dialect;
}

const TYPES: readonly unknown[] = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'];

const isText = (value: unknown) => typeof value === 'string';
const isSubschema = (value: unknown) => typeof value === 'boolean' || isSchema(value);
const isSchemaList = (value: unknown) => Array.isArray(value) && value.length > 0 && value.every(isSubschema);
const isSetOf = (value: unknown, test: (item: unknown) => boolean) =>
  Array.isArray(value) && value.every(test) && new Set(value).size === value.length;
const isNames = (value: unknown) => isSetOf(value, isText);
const isMapOf = (value: unknown, test: (item: unknown) => boolean) =>
  isSchema(value) && Object.values(value).every(test);
const isType = (value: unknown) => TYPES.includes(value);

const text: Keyword = { expected: 'a string', accepts: isText };
const flag: Keyword = { expected: 'true or false', accepts: (value) => typeof value === 'boolean' };
const schema: Keyword = { expected: 'a schema', accepts: isSubschema, holds: 'schemas' };
const schemas: Keyword = {
  expected: 'a list of one or more schemas',
  accepts: isSchemaList,
  holds: 'schemas',
};
const named: Keyword = {
  expected: 'an object whose values are schemas',
  accepts: (value) => isMapOf(value, isSubschema),
  holds: 'named schemas',
};
const count: Keyword = {
  expected: 'a whole number, 0 or more',
  accepts: (value) => Number.isInteger(value) && Number(value) >= 0,
};

const each = (names: string, keyword: Keyword) => names.split(' ').map((name) => [name, keyword] as const);

/**
 * What the metaschemas ask of each keyword. To load a validator and compile a metaschema would take longer than
 * all the rules together, at every startup. A test holds this table to Ajv's verdicts.
 */
export const KEYWORDS: ReadonlyMap<string, Keyword> = new Map<string, Keyword>([
  ...each(
    'title description format pattern $ref $schema $id $comment contentEncoding contentMediaType',
    text,
  ),
  ...each('uniqueItems readOnly', flag),
  ...each('deprecated writeOnly', { ...flag, since: 2019 }),
  ...each('minLength maxLength minItems maxItems minProperties maxProperties', count),
  ...each('minContains maxContains', { ...count, since: 2019 }),
  ...each('minimum maximum', { expected: 'a number', accepts: Number.isFinite }),
  ...each('exclusiveMinimum exclusiveMaximum', {
    expected: 'a number (true or false only in draft 4)',
    accepts: (value, dialect) => (dialect === 2013 ? typeof value === 'boolean' : Number.isFinite(value)),
  }),
  ...each('additionalProperties propertyNames contains not if then else', schema),
  ...each('unevaluatedProperties unevaluatedItems contentSchema', { ...schema, since: 2019 }),
  ...each('anyOf oneOf allOf', schemas),
  ...each('properties patternProperties definitions', named),
  ...each('$defs dependentSchemas', { ...named, since: 2019 }),
  ['prefixItems', { ...schemas, since: 2020 }],
  [
    'multipleOf',
    { expected: 'a number above 0', accepts: (value) => Number.isFinite(value) && Number(value) > 0 },
  ],
  ['enum', { expected: 'a list', accepts: Array.isArray }],
  ['required', { expected: "a list of the object's property names, each once", accepts: isNames }],
  [
    'dependentRequired',
    { expected: 'an object of lists of names', accepts: (value) => isMapOf(value, isNames), since: 2019 },
  ],
  [
    'type',
    {
      expected: `one of ${TYPES.join(', ')}, or a list of them`,
      accepts: (value) => isType(value) || (isSetOf(value, isType) && String(value) !== ''),
    },
  ],
  [
    'items',
    {
      expected: 'a schema (from 2020-12 on, a tuple uses "prefixItems")',
      accepts: (value, dialect) => isSubschema(value) || (dialect < 2020 && isSchemaList(value)),
      holds: 'schemas',
    },
  ],
]);

/** MCP takes a schema without `$schema` to be of 2020-12. */
export function yearOf(stamp: unknown): Dialect {
  if (typeof stamp !== 'string') return 2020;
  if (/draft-0[34]/.test(stamp)) return 2013;
  if (/draft-0[67]/.test(stamp)) return 2018;
  return stamp.includes('2019-09') ? 2019 : 2020;
}
