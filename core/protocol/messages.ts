// Reads the few fields of a JSON-RPC message that the host needs before the SDK has seen it.
import {
  CLIENT_INFO_META_KEY,
  type JSONRPCErrorResponse,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type RequestId,
} from '@modelcontextprotocol/server';
import { isObject } from '../model/json.js';
import { CODES } from '../model/outcome.js';

/** For a message that has been parsed. The SDK's own check would parse it again. */
export function isRequest(message: JSONRPCMessage): message is JSONRPCRequest {
  return 'method' in message && 'id' in message;
}

/** The id to put on an error about a message. A client's answer has none: its id is from the host's sequence. */
export function idOf(value: unknown): RequestId | undefined {
  const id = isObject(value) && !('result' in value || 'error' in value) ? value.id : undefined;
  return typeof id === 'string' || Number.isSafeInteger(id) ? (id as RequestId) : undefined;
}

/** The request that a `notifications/cancelled` names. A request with that method cancels nothing. */
export function cancelledIdOf(message: JSONRPCMessage): RequestId | undefined {
  const isCancel = !('id' in message) && 'method' in message && message.method === 'notifications/cancelled';
  return isCancel ? (message.params?.requestId as RequestId | undefined) : undefined;
}

/** The name that a client gives itself in an `initialize`, or in any request of 2026. */
export function clientNameIn(message: unknown): string | undefined {
  const params = isObject(message) && isObject(message.params) ? message.params : {};
  const info = (isObject(params._meta) && params._meta[CLIENT_INFO_META_KEY]) || params.clientInfo;
  return isObject(info) && typeof info.name === 'string' ? info.name : undefined;
}

/** The answer to a request that was still running when its session or the host ended. */
export function cutOff(id: RequestId): JSONRPCErrorResponse {
  const message = 'The session ended, or the host shut down, before the request did. It may have partly run.';
  return { jsonrpc: '2.0', id, error: { code: CODES.internal, message } };
}
