import { isUtf8 } from 'node:buffer';
import {
  type JSONRPCErrorResponse,
  type JSONRPCMessage,
  type JSONRPCRequest,
  ProtocolErrorCode,
  parseJSONRPCMessage,
  type RequestId,
} from '@modelcontextprotocol/server';
import type { Config } from '../config/schema.js';
import { ExactNumber, parseJson, roundNumbers, stringifyJson } from '../model/exact-json.js';
import { isDeeperThan, isObject } from '../model/json.js';
import { CODES, Failure, NO_PROTO_ARGUMENT } from '../model/outcome.js';
import { countValues, sizeOf } from '../model/size.js';
import { wireText } from '../model/wire-text.js';
import { isPlainRequest } from '../protocol/lane/plain.js';
import { clientNameInParams } from '../protocol/listens.js';
import { pageTexts } from '../protocol/pages.js';
import { readArgumentNumber } from '../schema/numbers.js';

export type Limits = Config['limits'];

const LARGEST_BATCH = 100;
const decoder = new TextDecoder();
/** The requests of which something stays in memory after they have been served. */
const OPENINGS = new Set<unknown>(['initialize', 'subscriptions/listen', 'resources/subscribe']);

export function tooLarge({ messageBytes }: Limits, id?: RequestId): Failure {
  const message = `The message is larger than limits.messageBytes (${messageBytes}). Send less, or raise the limit.`;
  return new Failure('too_large', message, { code: CODES.invalidRequest, id, status: 413 });
}

export function notJsonRpc(value: unknown): Failure {
  return new Failure('invalid_request', 'This is not a JSON-RPC 2.0 message.', {
    code: CODES.invalidRequest,
    id: idOf(value),
  });
}

export function idInUse(): Failure {
  return new Failure('invalid_request', 'This request id is still in use. Give each request its own.', {
    code: CODES.invalidRequest,
  });
}

export function checkBatch({ length }: readonly unknown[]): Failure | undefined {
  if (length > 0 && length <= LARGEST_BATCH) return undefined;
  return new Failure('invalid_request', `A batch holds 1 to ${LARGEST_BATCH} messages.`, {
    code: CODES.invalidRequest,
  });
}

/** A refusal that the SDK has not seen, as JSON-RPC. MCP leaves out an id that is not known, and forbids `null`. */
export function errorMessage({
  message,
  details: { code = CODES.refused, id },
}: Failure): JSONRPCErrorResponse {
  return { jsonrpc: '2.0', id, error: { code, message } };
}

/** The value of a message, or a `Failure` if it is inexact, or would cost too much to go on with. */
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
    return new Failure('invalid_request', 'The message is not valid JSON.', { code: CODES.parse });
  }
  // Decoding has put U+FFFD in the place of such bytes.
  if (!isUtf8(bytes)) {
    const message =
      'The message is not valid UTF-8. Encode it as UTF-8, or write other characters as \\u escapes.';
    return new Failure('invalid_request', message, { code: CODES.parse, id: idOf(value) });
  }
  const isMetaInexact = hasLongNumbers && [value].flat().map(markLongIntegers).includes(true);
  if (hasLongNumbers) value = roundNumbers(value);
  if (isDeeperThan(value, limits.depth)) {
    const message = `The message nests deeper than limits.depth (${limits.depth}). Flatten it, or raise the limit.`;
    return new Failure('invalid_request', message, { code: CODES.invalidRequest, id: idOf(value) });
  }
  const excess = excessIn(value, text.length, limits);
  if (excess) {
    const details = { code: CODES.invalidRequest, id: idOf(value), status: 413 };
    return new Failure('too_large', `${excess} Send less, or raise the limit.`, details);
  }
  if (isObject(value) && typeof value.id === 'number' && !Number.isSafeInteger(value.id)) {
    const message = `An id must be a string, or an integer of at most ${Number.MAX_SAFE_INTEGER}.`;
    return new Failure('invalid_request', message, { code: CODES.invalidRequest });
  }
  if (Array.isArray(value) ? value.some(hasProtoArgument) : hasProtoArgument(value)) {
    return new Failure('invalid_request', NO_PROTO_ARGUMENT, { code: CODES.invalidParams, id: idOf(value) });
  }
  if (!isMetaInexact) return value;
  const message = 'An integer in _meta is too long to be exact as a JSON number. Send it as a string.';
  return new Failure('invalid_request', message, { code: CODES.invalidParams, id: idOf(value) });
}

export function toMessage(value: unknown): JSONRPCMessage | Failure {
  if (isPlainRequest(value)) return value;
  try {
    return parseJSONRPCMessage(value);
  } catch {
    return notJsonRpc(value);
  }
}

/** The SDK would drop it without a word. */
function hasProtoArgument(message: unknown): boolean {
  const args = argumentsOf(message);
  return isObject(args) && Object.hasOwn(args, '__proto__');
}

/**
 * Puts a number that every check refuses in the place of each argument or answer that would lose digits. `_meta`
 * has no check, so this says whether it holds such an integer.
 */
function markLongIntegers(message: unknown): boolean {
  if (!isObject(message)) return false;
  const params = isObject(message.params) ? message.params : {};
  roundNumbers([message.result, params.arguments, params.inputResponses], readArgumentNumber);
  // What a client says of itself is not a value that it hands over.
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
function envelopeValues(body: unknown, limit: number): number {
  const messages = Array.isArray(body) ? body.slice(0, limit) : [body];
  const args = new Set(messages.map(argumentsOf).filter((one) => typeof one === 'object' && one !== null));
  return countValues(body, limit, (value) =>
    args.has(value as object) ? 1 + Object.keys(value as object).length : undefined,
  );
}

function argumentsOf(message: unknown): unknown {
  return isObject(message) && isObject(message.params) ? message.params.arguments : undefined;
}

function excessIn(
  body: unknown,
  length: number,
  { envelopeValues: most, openingBytes }: Limits,
): string | undefined {
  if (length > most && envelopeValues(body, most) > most)
    return `Apart from its arguments, the message has more values than limits.envelopeValues (${most}).`;
  for (const message of Array.isArray(body) ? body : [body]) {
    if (isObject(message) && OPENINGS.has(message.method) && sizeOf(message) > openingBytes)
      return `This ${message.method} would keep more in memory than limits.openingBytes (${openingBytes}).`;
  }
  return undefined;
}

/** The id to refuse a message under. An answer's id is one of the host's, and means another request to the client. */
export function idOf(value: unknown): RequestId | undefined {
  const id = isObject(value) && !('result' in value || 'error' in value) ? value.id : undefined;
  return typeof id === 'string' || Number.isSafeInteger(id) ? (id as RequestId) : undefined;
}

/** For a message that has been parsed. The SDK's own check would parse it again. */
export function isRequest(message: JSONRPCMessage): message is JSONRPCRequest {
  return 'method' in message && 'id' in message;
}

/** The name that a client gives itself in an `initialize`, or in any request of 2026. */
export function clientNameIn(message: unknown): string | undefined {
  return isObject(message) ? clientNameInParams(message.params) : undefined;
}

/** The request that a client's message starts an answer for, if it does. */
export function requestIdOf(message: JSONRPCMessage): RequestId | undefined {
  return isRequest(message) ? message.id : undefined;
}

/** A message as JSON that any client can read. The text of a tool list's first page is made once. */
export function serialize(message: JSONRPCMessage): string {
  if (!('result' in message)) return toWire(message);
  const listed = Array.isArray(message.result.tools) ? pageTexts.get(message.result.tools) : undefined;
  if (listed === undefined) return toWire(message);
  const { tools: _, ...rest } = message.result;
  const others = toWire(rest).slice(1, -1);
  return `{"jsonrpc":"2.0","id":${toWire(message.id)},"result":{"tools":${listed}${others && `,${others}`}}}`;
}

function toWire(value: unknown): string {
  return wireText(stringifyJson(value));
}

/** The answer to a request that the host will not see through. */
export function cutOff(id: RequestId): JSONRPCErrorResponse {
  const message = 'The session ended, or the host shut down, before the request did. It may have partly run.';
  return { jsonrpc: '2.0', id, error: { code: ProtocolErrorCode.InternalError, message } };
}

/** What is sent instead of an answer that there is no room to hold. */
export function dropped(id: RequestId | undefined, { unreadBytes }: Limits): JSONRPCErrorResponse {
  const message = `The request ran, but its answer was dropped: limits.unreadBytes (${unreadBytes}) of answers are waiting to be read. Ask for less at a time.`;
  return { jsonrpc: '2.0', id, error: { code: ProtocolErrorCode.InternalError, message } };
}
