// Makes the arguments of `call` from --args and from words such as `sides=20`, which are typed by the tool's schema.
import { badSetup } from '../diagnostics/startup-error.js';
import { didYouMean } from '../diagnostics/suggest.js';
import { clipList } from '../model/clip-list.js';
import { ExactNumber, parseJson } from '../model/exact-json.js';
import { clip, type JsonObject, listOf, preview, typeOf } from '../model/json.js';
import { jsonProblem } from '../model/json-text.js';
import { NO_PROTO_ARGUMENT } from '../model/outcome.js';
import { hasType, withBranches } from '../schema/branches.js';
import { elementSchema, propertySchema, takes } from '../schema/variant.js';
import { variantsIn } from '../schema/variant-reader.js';
import { isGarbled } from './terminal.js';

export interface ArgumentFlags {
  readonly args?: string;
  /** The words after the tool's name. */
  readonly values?: readonly string[];
}

export interface GivenArguments {
  readonly json: JsonObject;
  /** The texts under each key, which has several if it was repeated. */
  readonly texts: ReadonlyMap<string, readonly string[]>;
}

const AS_JSON = `--args '{"name": "World"}'`;
const TYPE_NAMES = {
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a JSON array in quotes (or the key once for each item)',
  object: 'a JSON object in quotes',
  null: 'null',
};

const usage = (message: string) => badSetup('usage', message);

/** Checks all that needs no schema, so that a mistake is told before any server starts. */
export function readArguments({ args = '{}', values = [] }: ArgumentFlags): GivenArguments {
  if (isGarbled(args))
    throw usage('--args is not UTF-8 text. Use a UTF-8 locale, or write characters as \\u escapes.');
  const json = jsonIn(args);
  if (kindOf(json) !== 'object') {
    const problem = json === undefined ? `is not JSON${jsonProblem(args)}` : 'is not an object';
    throw usage(`--args ${problem}. Quote it like this: ${AS_JSON}`);
  }
  const texts = new Map<string, string[]>();
  for (const word of values) {
    const [, key, text = ''] = /^([^={][^=]*)=(.*)$/s.exec(word) ?? [];
    if (key === undefined)
      throw usage(`${preview(word)} is not KEY=VALUE. Write name=World, 'name=two words' or ${AS_JSON}`);
    if (isGarbled(word)) throw usage(`The value of ${clip(key)} is not UTF-8 text. Use a UTF-8 locale.`);
    (texts.get(key) ?? texts.set(key, []).get(key))?.push(text);
  }
  if (texts.has('__proto__') || Object.hasOwn(json as JsonObject, '__proto__'))
    throw usage(NO_PROTO_ARGUMENT);
  return { json: json as JsonObject, texts };
}

/** A word beats the same key in --args. Only types are checked here: the tool's own check does the rest. */
export function argumentsFor({ json, texts }: GivenArguments, root: JsonObject = {}): JsonObject {
  const variantsOf = variantsIn(root);
  const owners = texts.size > 0 ? variantsOf([root]) : [];

  function parameter(key: string, [first = '', ...more]: readonly string[]): unknown {
    const isUnknown = owners.every(
      ({ mentioned, others }) => !mentioned.has(key) && (others === false || (!others && mentioned.size > 0)),
    );
    if (isUnknown) throw unknownKey(key, [...new Set(owners.flatMap(({ mentioned }) => [...mentioned]))]);
    const naming = owners.filter(({ properties }) => properties?.has(key));
    const schemas = (naming.length > 0 ? naming : owners).map((owner) => propertySchema(owner, key));
    const lists = variantsOf(schemas).filter((variant) => takes(variant, 'array'));
    if (more.length === 0) {
      const whole = typed(first, schemas, root);
      if (whole !== undefined) return whole;
      // `[a,b]` is what a shell leaves of an unquoted ["a","b"], and must not pass for one item.
      if (lists.length === 0 || /^\s*\[/.test(first)) throw mistyped(key, first, schemas, root);
    }
    if (lists.length === 0) throw usage(`${key} is given ${more.length + 1} times, but takes one value.`);
    return [first, ...more].map((text, index) => {
      const items = lists.map((list) => elementSchema(list, index));
      const item = typed(text, items, root);
      if (item === undefined) throw mistyped(`Each item of ${key}`, text, items, root);
      return item;
    });
  }

  return { ...json, ...Object.fromEntries([...texts].map(([key, all]) => [key, parameter(key, all)])) };
}

/** What a text stands for under any of these schemas, or `undefined` if none takes it. */
function typed(text: string, schemas: readonly unknown[], root: JsonObject): unknown {
  const variants = variantsIn(root)(schemas);
  const isTaken = (type: string) => variants.some((variant) => takes(variant, type));
  // A person may write 05, +5 or .5, which JSON does not take.
  const value = jsonIn(
    isTaken('string') ? text : text.replace(/^(?:\+|(-))?0*(?=\d)|^(-?)(?=\.\d)/, toJsonStart),
  );
  const kind = kindOf(value);
  const takesFractions = variants.some(({ types }) => !types || types.has('number'));
  const fits =
    value !== undefined && isTaken(kind) && (takesFractions || kind !== 'number' || isWhole(value));
  if (!isTaken('string')) return fits ? value : undefined;
  if (!fits || kind === 'string' || (kind === 'number' && String(Number(value)) !== text)) return text;
  // The schema takes both types, as with `enum: ['1', 2]`, so its values decide.
  const branches = schemas.flatMap((schema) => withBranches(schema, root));
  const valuesOf = (one: JsonObject) => ('const' in one ? [one.const] : listOf(one.enum));
  const listed = branches.flatMap(valuesOf);
  const isClosed =
    typeof value !== 'object' &&
    listed.some((one) => typeOf(one) === kind) &&
    !branches.some(
      (one) =>
        valuesOf(one).length === 0 && (hasType(one, kind) || (kind === 'number' && hasType(one, 'integer'))),
    );
  return listed.includes(text) || (isClosed && !listed.includes(value)) ? text : value;
}

function toJsonStart(_: string, sign = '', signOfFraction?: string): string {
  return signOfFraction === undefined ? sign : `${signOfFraction}0`;
}

function isWhole(number: unknown): boolean {
  return Number(number) % 1 === 0 || !Number.isFinite(Number(number));
}

/** A long number is not rounded here, so the host can refuse it as it would from any client. */
function jsonIn(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

function kindOf(value: unknown): string {
  return value instanceof ExactNumber ? 'number' : typeOf(value);
}

function unknownKey(key: string, known: readonly unknown[]): Error {
  const names = known.map(String);
  const all = names.length > 0 ? clipList(names, 300) : 'none';
  return usage(`The tool has no parameter ${preview(key)}.${didYouMean(key, names)} It takes: ${all}.`);
}

function mistyped(place: string, text: string, schemas: readonly unknown[], root: JsonObject): Error {
  const types = new Set(variantsIn(root)(schemas).flatMap(({ types }) => [...(types ?? [])]));
  if (types.has('number')) types.delete('integer');
  const wanted = Object.entries(TYPE_NAMES).flatMap(([type, name]) => (types.has(type) ? name : []));
  return usage(`${place} takes ${wanted.join(', or ') || 'no value'}, but got ${preview(text)}.`);
}
