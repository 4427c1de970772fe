import { type JSONRPCMessage, ProtocolErrorCode, type RequestId } from '@modelcontextprotocol/server';
import type { Config } from '../config/schema.js';
import { isDeeperThan, isObject } from '../model/json.js';
import { CODES, Failure } from '../model/outcome.js';
import { pageTexts } from '../protocol/pages.js';

export type Limits = Config['limits'];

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

/** A refusal that the SDK has not seen, as JSON-RPC. */
export function errorMessage({
  message,
  details: { code = CODES.refused, id = null as never },
}: Failure): JSONRPCMessage {
  return { jsonrpc: '2.0', id, error: { code, message } };
}

export function parseMessage(text: string, { depth }: Limits): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return new Failure('invalid_request', 'The message is not valid JSON.', { code: CODES.parse });
  }
  if (!isDeeperThan(value, depth)) return value;
  const message = `The message nests deeper than limits.depth (${depth}). Flatten it, or raise the limit.`;
  return new Failure('invalid_request', message, { code: CODES.invalidRequest, id: idOf(value) });
}

/** The id to refuse a message under. An answer's id is one of the host's, and means another request to the client. */
export function idOf(value: unknown): RequestId | undefined {
  const id = isObject(value) && !('result' in value || 'error' in value) ? value.id : undefined;
  return typeof id === 'string' || typeof id === 'number' ? id : undefined;
}

/** The request that a client's message starts an answer for, if it does. */
export function requestIdOf(message: JSONRPCMessage): RequestId | undefined {
  return 'method' in message && 'id' in message ? message.id : undefined;
}

/** The request that a client's message cancels, if it does. The SDK then sends no answer to it. */
export function cancelledIdOf(message: JSONRPCMessage): RequestId | undefined {
  const isCancel = 'method' in message && message.method === 'notifications/cancelled';
  return isCancel ? (message.params?.requestId as RequestId | undefined) : undefined;
}

/** A message as JSON. The text of a tool list's first page is made once. */
export function serialize(message: JSONRPCMessage): string {
  if (!('result' in message)) return JSON.stringify(message);
  const listed = Array.isArray(message.result.tools) ? pageTexts.get(message.result.tools) : undefined;
  if (listed === undefined) return JSON.stringify(message);
  const { tools: _, ...rest } = message.result;
  const others = JSON.stringify(rest).slice(1, -1);
  return `{"jsonrpc":"2.0","id":${JSON.stringify(message.id)},"result":{"tools":${listed}${others && `,${others}`}}}`;
}

/** The answer to a request that the host will not see through. */
export function cutOff(id: RequestId): JSONRPCMessage {
  const message = 'The session ended, or the host shut down, before the request did. It may have partly run.';
  return { jsonrpc: '2.0', id, error: { code: ProtocolErrorCode.InternalError, message } };
}
