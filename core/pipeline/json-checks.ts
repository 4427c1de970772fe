// Checks that a value can be sent as JSON unchanged.
import { ToolError } from '../authoring/errors.js';
import { stringifyJson } from '../model/exact-json.js';
import { clip } from '../model/json.js';

/** A value that JSON cannot hold is written as one of these, so a text without them needs no further check. */
const SIGN_OF_LOSS = /null|\{\}|\{"0":/;

/** How the messages of `JSON.stringify` itself begin. */
const CAUSES = [
  'Converting circular structure to JSON',
  'Do not know how to serialize a BigInt',
  'Maximum call stack size exceeded',
  'Invalid string length',
];

class Inexact extends Error {}

/** The plugin's mistake: `run` returned something that cannot be sent. */
export class ResultError extends ToolError {}

/** A returned value as JSON. Throws if JSON would say something else than the value does. */
export function toJson(name: string, value: unknown): string {
  const json = exactJson(value);
  if (typeof json === 'string') return json;
  throw new ResultError(`${name} ran, but its result cannot be sent as JSON: ${json.cause}.`);
}

/** A value as JSON, or why JSON would say something else than the value does. */
export function exactJson(value: unknown): string | { readonly cause: string } {
  try {
    const json = stringifyJson(value);
    if (json === undefined) return { cause: `it is ${typeof value}` };
    if (SIGN_OF_LOSS.test(json)) JSON.stringify(value, refuseInexact);
    return json;
  } catch (error) {
    if (error instanceof Inexact) return { cause: error.message };
    // Any other error is a getter's or a `toJSON`'s, and its message is not for the client.
    const cause = error instanceof Error && CAUSES.find((known) => error.message.startsWith(known));
    if (!cause) throw error;
    return { cause };
  }
}

function refuseInexact(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const loss =
    value === null && this[key] instanceof Date ? 'an invalid Date' : lossIn(value, Array.isArray(this));
  if (loss) throw new Inexact(`${key === '' ? 'it' : `"${clip(key, 80)}"`} is ${loss}`);
  return value;
}

function lossIn(value: unknown, isItem: boolean): string | undefined {
  // `undefined` passes: null is how a list in JSON says that an item is missing.
  if (isItem && (typeof value === 'function' || typeof value === 'symbol'))
    return `a ${typeof value} in a list, which would arrive as null`;
  if (typeof value === 'number' && !Number.isFinite(value)) return `${value}, which would arrive as null`;
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return undefined;
  const type = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (ArrayBuffer.isView(value))
    return `of the type ${type}, which would arrive as an object; return an array, or text in base64`;
  if (!OPAQUE.test(type) || Object.keys(value).length > 0) return undefined;
  return `of the type ${type}, which would arrive as {}; return an object, an array or text`;
}

const OPAQUE =
  /^(Weak)?(Map|Set)$|^(Promise|RegExp|Error|ArrayBuffer|Blob|Headers|URLSearchParams)$|Iterator|Generator/;
