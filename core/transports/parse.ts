// Parses an incoming message on any transport, and refuses one that is malformed, inexact or over a limit.
import { isUtf8 } from 'node:buffer';
import { type JSONRPCMessage, parseJSONRPCMessage, type RequestId } from '@modelcontextprotocol/server';
import type { Config } from '../config/schema.js';
import { ExactNumber, parseJson, roundNumbers } from '../model/exact-json.js';
import { isDeeperThan, isObject } from '../model/json.js';
import { CODES, Failure, NO_PROTO_ARGUMENT } from '../model/outcome.js';
import { countValues, sizeOf } from '../model/size.js';
import { isPlainRequest } from '../protocol/lane/plain.js';
import { idOf } from '../protocol/messages.js';
import { readArgumentNumber } from '../schema/numbers.js';

export type Limits = Config['limits'];

const LARGEST_BATCH = 100;
const NOT_UTF8 =
  'The message is not valid UTF-8. Encode it as UTF-8, or write other characters as \\u escapes.';
const INEXACT_META = 'An integer in _meta is too long to be exact as a JSON number. Send it as a string.';
const decoder = new TextDecoder();
/** The requests that stay in memory after they have been served, and so have `limits.openingBytes`. */
const OPENINGS = new Set<unknown>(['initialize', 'subscriptions/listen', 'resources/subscribe']);

export const ID_IN_USE: Failure = invalid('This request id is still in use. Give each request its own.');

export function invalid(message: string, id?: RequestId, code: number = CODES.invalidRequest): Failure {
  return new Failure('invalid_request', message, { code, id });
}

export function tooLarge({ messageBytes }: Limits, id?: RequestId): Failure {
  return overLimit(`The message is larger than limits.messageBytes (${messageBytes}).`, id);
}

function overLimit(problem: string, id?: RequestId): Failure {
  const details = { code: CODES.invalidRequest, id, status: 413 };
  return new Failure('too_large', `${problem} Send less, or raise the limit.`, details);
}

export function notJsonRpc(value: unknown): Failure {
  return invalid('This is not a JSON-RPC 2.0 message.', idOf(value));
}

export function checkBatch({ length }: readonly unknown[]): Failure | undefined {
  return length > 0 && length <= LARGEST_BATCH
    ? undefined
    : invalid(`A batch holds 1 to ${LARGEST_BATCH} messages.`);
}

/** The JSON value of a message or a batch. A `Failure` if a number would lose digits, or if it is over a limit. */
export function parseMessage(bytes: Uint8Array, limits: Limits): unknown {
  const text = decoder.decode(bytes);
  let value: unknown;
  let hasLongNumbers = false;
  try {
    value = parseJson(text, (number) => {
      hasLongNumbers = true;
      return new ExactNumber(number);
    });
  } catch {
    return invalid('The message is not valid JSON.', undefined, CODES.parse);
  }
  // Decoding has put U+FFFD in the place of such bytes.
  if (!isUtf8(bytes)) return invalid(NOT_UTF8, idOf(value), CODES.parse);
  const isMetaInexact = hasLongNumbers && [value].flat().map(markLongIntegers).includes(true);
  if (hasLongNumbers) value = roundNumbers(value);
  const id = idOf(value);
  if (isDeeperThan(value, limits.depth))
    return invalid(
      `The message nests deeper than limits.depth (${limits.depth}). Flatten it, or raise the limit.`,
      id,
    );
  const messages = Array.isArray(value) ? value : [value];
  const { envelopeValues: most, openingBytes } = limits;
  if (text.length > most && envelopeValues(value, messages, most) > most)
    return overLimit(
      `Apart from its arguments, the message has more values than limits.envelopeValues (${most}).`,
      id,
    );
  const huge = messages.find(
    (one) => isObject(one) && OPENINGS.has(one.method) && sizeOf(one) > openingBytes,
  );
  if (huge)
    return overLimit(
      `This ${huge.method} would keep more in memory than limits.openingBytes (${openingBytes}).`,
      id,
    );
  if (isObject(value) && typeof value.id === 'number' && !Number.isSafeInteger(value.id))
    return invalid(`An id must be a string, or an integer of at most ${Number.MAX_SAFE_INTEGER}.`);
  if (messages.some(hasProtoArgument)) return invalid(NO_PROTO_ARGUMENT, id, CODES.invalidParams);
  return isMetaInexact ? invalid(INEXACT_META, id, CODES.invalidParams) : value;
}

/** Checks that a parsed value is one JSON-RPC message. A `Failure` is passed on. */
export function toMessage(value: unknown): JSONRPCMessage | Failure {
  if (value instanceof Failure || isPlainRequest(value)) return value;
  try {
    return parseJSONRPCMessage(value);
  } catch {
    return notJsonRpc(value);
  }
}

/** The SDK would silently drop an argument called `__proto__`. */
function hasProtoArgument(message: unknown): boolean {
  const args = argumentsOf(message);
  return isObject(args) && Object.hasOwn(args, '__proto__');
}

/**
 * Replaces each number in an argument or an answer that would lose digits with one that every schema refuses.
 * `_meta` has no schema, so this returns whether it holds such an integer.
 */
function markLongIntegers(message: unknown): boolean {
  if (!isObject(message)) return false;
  const params = isObject(message.params) ? message.params : {};
  roundNumbers([message.result, params.arguments, params.inputResponses], readArgumentNumber);
  // The protocol's own keys, such as the client's capabilities, may be rounded.
  const meta = Object.entries(isObject(params._meta) ? params._meta : {}).filter(
    ([key]) => !key.startsWith('io.modelcontextprotocol/'),
  );
  let isInexact = false;
  roundNumbers(meta, (number) => {
    isInexact ||= readArgumentNumber(number) === Infinity;
    return Number(number);
  });
  return isInexact;
}

/** How many values the SDK would parse: all but those inside a call's arguments, which it passes on unread. */
function envelopeValues(body: unknown, messages: unknown[], limit: number): number {
  const args = new Set(
    messages
      .slice(0, limit)
      .map(argumentsOf)
      .filter((one) => typeof one === 'object' && one !== null),
  );
  return countValues(body, limit, (value) =>
    args.has(value as object) ? 1 + Object.keys(value as object).length : undefined,
  );
}

function argumentsOf(message: unknown): unknown {
  return isObject(message) && isObject(message.params) ? message.params.arguments : undefined;
}
