// Converts the values in a schema (`enum`, `const`, `default`, examples) to the type that the schema declares.
import { asBoolean, asList, asNumber, isObject, type JsonObject, Literal, spellingOf } from '../json.js';

/** How a value is sent. As `text`, in a URL or a header, the number 1 and the string "1" are the same. */
export type ValueEncoding = 'json' | 'text';

const MAX_EXAMPLE_LENGTH = 200;

/** An integer past 2^53. A listing cannot hold it, and a caller cannot send it as a number. */
class LongInteger {
  constructor(readonly digits: string) {}

  toJSON(): string {
    return this.digits;
  }
}

/** What a schema says about the type of a value, and of the values inside that. */
export interface TypeInfo {
  readonly types: readonly unknown[];
  /** For an item's index or a property's name. */
  member(key: string | number): TypeInfo;
}

/** A value from a document as its schema's type means it: `1.10` as text for a string, `"10"` as 10 for a number. */
export function asTyped(value: unknown, typeInfo: TypeInfo): unknown {
  const { types, member } = typeInfo;
  if (Array.isArray(value)) return value.map((item, index) => asTyped(item, member(index)));
  if (isObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, asTyped(item, member(key))]));
  }
  const spelling = spellingOf(value);
  if (spelling === undefined) return value;
  // Without a type, only a leading zero shows that digits are a code.
  if (types.length === 0 && /^0\d+$/.test(spelling)) return spelling;
  const plain = value instanceof Literal ? value.value : value;
  const number = asNumber(value);
  const isNumeric = number !== undefined && allowsNumber(types, number);
  const isAsWritten = types.length === 0 || types.includes(typeof plain);
  if (isAsWritten ? typeof plain === 'number' : isNumeric) return exact(number as number, spelling);
  if (isAsWritten) return plain;
  if (types.includes('string')) return spelling;
  return (types.includes('boolean') ? asBoolean(value) : undefined) ?? plain;
}

function allowsNumber(types: readonly unknown[], number: number): boolean {
  return types.includes('number') || (types.includes('integer') && Number.isInteger(number));
}

function exact(number: number, spelling: string): unknown {
  const isLong = Math.abs(number) > Number.MAX_SAFE_INTEGER && /^([-+]?\d+|0[xob][\da-f]+)$/i.test(spelling);
  // JSON has no `.inf` or `.nan`.
  return isLong ? new LongInteger(String(BigInt(spelling))) : Number.isFinite(number) ? number : spelling;
}

/** Reads the `enum`, `const`, `default` and `examples` of a schema by its type. It changes `schema`. */
export function typeValues(schema: JsonObject, typeInfo: TypeInfo, encoding: ValueEncoding): void {
  for (const key of ['const', 'default']) if (key in schema) schema[key] = asTyped(schema[key], typeInfo);
  for (const key of ['enum', 'examples'])
    if (key in schema) schema[key] = asTyped(schema[key], listOf(typeInfo));
  if (schema.examples && JSON.stringify(schema.examples).length > MAX_EXAMPLE_LENGTH + '[]'.length)
    delete schema.examples;
  const long = ['enum', 'const', 'default', 'examples'].filter((key) => hasLongInteger(schema[key]));
  if (long.length > 0) replaceLongIntegers(schema, long, encoding);
}

function listOf(items: TypeInfo): TypeInfo {
  return { types: ['array'], member: () => items };
}

function hasLongInteger(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return value instanceof LongInteger || Object.values(value).some(hasLongInteger);
}

/**
 * In a URL or a header, long integers are listed as strings. In JSON they are removed, and the description names the
 * choices.
 */
function replaceLongIntegers(schema: JsonObject, keys: readonly string[], encoding: ValueEncoding): void {
  for (const key of keys) {
    const values = key === 'enum' ? asList(schema.enum) : [schema[key]];
    if (encoding === 'text' && key !== 'examples' && values.every(isScalar)) {
      schema[key] = JSON.parse(JSON.stringify(schema[key]));
      if (schema.type) schema.type = [...new Set([schema.type, 'string'].flat())];
      schema.pattern = '^-?[0-9]+$';
      continue;
    }
    delete schema[key];
    if (key !== 'enum' && key !== 'const') continue;
    const choices = values.map((value) =>
      value instanceof LongInteger ? value.digits : JSON.stringify(value),
    );
    schema.description = [schema.description, `One of: ${choices.join(', ')}.`].filter(Boolean).join('\n\n');
  }
}

function isScalar(value: unknown): boolean {
  return value instanceof LongInteger || typeof value !== 'object' || value === null;
}
