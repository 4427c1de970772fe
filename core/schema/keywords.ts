// The JSON Schema metaschema as a table: what each keyword's value must be. Loading Ajv and compiling its metaschema
// would take longer than all the rules together, at every start. A test compares this table with Ajv's verdicts.
import { isObject, type JsonObject, typeOf } from '../model/json.js';

/** The number of a draft, or its year, so a later one is greater. 4 includes the drafts before it, and 7 draft 6. */
export type Dialect = 4 | 7 | 2019 | 2020;

export interface Keyword {
  /** The JSON types that its value may have, in any dialect. */
  readonly types: readonly string[];
  /** What the metaschema demands of the value beyond its type. */
  readonly test?: (value: never, dialect: Dialect) => boolean;
  /** Completes "It must be …". */
  readonly expected: string;
  /** Whether its value is a schema or a list of them, or else maps names to schemas. */
  readonly holds?: 'schemas' | 'named schemas';
  /** The first dialect that has it. Earlier ones ignore it. */
  readonly since?: Dialect;
  /** A value of the wrong type does not stop the schema from loading. Only the `valid-schema` rule reports it. */
  readonly isTolerated?: true;
  /** A later dialect replaced it. Validators still read it, but the rules do not. */
  readonly isReplaced?: true;
}

export const TYPES: readonly unknown[] = 'string number integer boolean object array null'.split(' ');

const isSchema = (value: unknown) => typeof value === 'boolean' || isObject(value);
const isSchemaList = (list: unknown[]) => list.length > 0 && list.every(isSchema);
const isSetOf = (value: unknown, test: (item: unknown) => boolean) =>
  Array.isArray(value) && value.every(test) && new Set(value).size === value.length;
const isNames = (value: unknown) => isSetOf(value, (name) => typeof name === 'string');
const isType = (value: unknown) => TYPES.includes(value);
const eachValue = (test: (value: unknown) => boolean) => (map: JsonObject) => Object.values(map).every(test);

const text: Keyword = { types: ['string'], expected: 'a string' };
const flag: Keyword = { types: ['boolean'], expected: 'true or false' };
const number: Keyword = { types: ['number'], test: Number.isFinite, expected: 'a number' };
const count: Keyword = {
  types: ['number'],
  test: (value: number) => Number.isInteger(value) && value >= 0,
  expected: 'a whole number, 0 or more',
};
const schema: Keyword = { types: ['object', 'boolean'], expected: 'a schema', holds: 'schemas' };
const schemas: Keyword = {
  types: ['array'],
  test: isSchemaList,
  expected: 'a list of one or more schemas',
  holds: 'schemas',
};
const named: Keyword = {
  types: ['object'],
  test: eachValue(isSchema),
  expected: 'an object whose values are schemas',
  holds: 'named schemas',
};

const TABLE: Record<string, Keyword> = {
  'format pattern $ref $id': text,
  'title description $schema $comment contentEncoding contentMediaType': { ...text, isTolerated: true },
  uniqueItems: flag,
  readOnly: { ...flag, isTolerated: true },
  'deprecated writeOnly': { ...flag, since: 2019, isTolerated: true },
  'minLength maxLength minItems maxItems minProperties maxProperties': count,
  'minContains maxContains': { ...count, since: 2019, isTolerated: true },
  'minimum maximum': number,
  'exclusiveMinimum exclusiveMaximum': {
    types: ['number', 'boolean'],
    test: (value, dialect) => (dialect === 4 ? typeof value === 'boolean' : Number.isFinite(value)),
    expected: 'a number (true or false only in draft 4)',
  },
  multipleOf: {
    ...number,
    test: (value) => Number.isFinite(value) && value > 0,
    expected: 'a number above 0',
  },
  'additionalProperties propertyNames contains not if then else': schema,
  unevaluatedProperties: { ...schema, since: 2019 },
  'unevaluatedItems contentSchema': { ...schema, since: 2019, isTolerated: true },
  additionalItems: { ...schema, isTolerated: true, isReplaced: true },
  'anyOf oneOf allOf': schemas,
  prefixItems: { ...schemas, since: 2020 },
  items: {
    types: ['object', 'boolean', 'array'],
    test: (value, dialect) => isSchema(value) || (dialect < 2020 && isSchemaList(value)),
    expected: 'a schema (from 2020-12 on, a tuple uses "prefixItems")',
    holds: 'schemas',
  },
  'properties patternProperties': named,
  dependentSchemas: { ...named, since: 2019 },
  dependencies: { ...named, isReplaced: true },
  definitions: { ...named, isTolerated: true },
  $defs: { ...named, since: 2019, isTolerated: true },
  enum: { types: ['array'], expected: 'a list' },
  required: { types: ['array'], test: isNames, expected: "a list of the object's property names, each once" },
  dependentRequired: {
    types: ['object'],
    test: eachValue(isNames),
    expected: 'an object of lists of names',
    since: 2019,
  },
  type: {
    types: ['string', 'array'],
    test: (value) => isType(value) || (isSetOf(value, isType) && String(value) !== ''),
    expected: `one of ${TYPES.join(', ')}, or a list of them`,
  },
};

export const KEYWORDS: ReadonlyMap<string, Keyword> = new Map(
  Object.entries(TABLE).flatMap(([names, keyword]) => names.split(' ').map((name) => [name, keyword])),
);

/** MCP takes a schema without `$schema` to be of 2020-12. */
export function dialectOf({ $schema }: JsonObject): Dialect {
  if (typeof $schema !== 'string') return 2020;
  if (/draft-0\d/.test($schema)) return /draft-0[0-4]/.test($schema) ? 4 : 7;
  return $schema.includes('2019-09') ? 2019 : 2020;
}

/** Whether the dialect's metaschema refuses this value of the keyword. */
export function isInvalid(keyword: Keyword, value: unknown, dialect: Dialect): boolean {
  if (value === undefined || keyword.isReplaced || dialect < (keyword.since ?? 0)) return false;
  return !keyword.types.includes(typeOf(value)) || keyword.test?.(value as never, dialect) === false;
}
