import { type JSONRPCMessage, ProtocolErrorCode, type RequestId } from '@modelcontextprotocol/server';
import type { Config } from '../config/schema.js';
import { isDeeperThan, isObject } from '../model/json.js';

export type Limits = Config['limits'];

/** Why a message is refused before the SDK sees it. */
export class BadMessage {
  constructor(
    readonly code: number,
    readonly message: string,
    readonly id: RequestId | null = null,
  ) {}

  static tooLarge({ messageBytes }: Limits, id?: RequestId): BadMessage {
    const message = `The message is larger than limits.messageBytes (${messageBytes}). Send less, or raise the limit.`;
    return new BadMessage(ProtocolErrorCode.InvalidRequest, message, id);
  }

  static notJsonRpc(value: unknown): BadMessage {
    return new BadMessage(
      ProtocolErrorCode.InvalidRequest,
      'This is not a JSON-RPC 2.0 message.',
      idOf(value),
    );
  }

  toJSON(): JSONRPCMessage {
    return { jsonrpc: '2.0', id: this.id as RequestId, error: { code: this.code, message: this.message } };
  }
}

export function parseMessage(text: string, { depth }: Limits): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return new BadMessage(ProtocolErrorCode.ParseError, 'The message is not valid JSON.');
  }
  if (!isDeeperThan(value, depth)) return value;
  const message = `The message nests deeper than limits.depth (${depth}). Flatten it, or raise the limit.`;
  return new BadMessage(ProtocolErrorCode.InvalidRequest, message, idOf(value));
}

/** The id to refuse a message under. An answer's id is one of the host's, and means another request to the client. */
export function idOf(value: unknown): RequestId | null {
  const id = isObject(value) && !('result' in value || 'error' in value) ? value.id : undefined;
  return typeof id === 'string' || typeof id === 'number' ? id : null;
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

const listings = new WeakMap<object, string>();

/** A message as JSON. The catalog's tool list is frozen, so its text is made once. */
export function serialize(message: JSONRPCMessage): string {
  if (!('result' in message)) return JSON.stringify(message);
  const { tools } = message.result;
  if (!Array.isArray(tools) || !Object.isFrozen(tools)) return JSON.stringify(message);
  const listing = listings.get(tools) ?? JSON.stringify(tools);
  listings.set(tools, listing);
  const { tools: _, ...rest } = message.result;
  const others = JSON.stringify(rest).slice(1, -1);
  return `{"jsonrpc":"2.0","id":${JSON.stringify(message.id)},"result":{"tools":${listing}${others && `,${others}`}}}`;
}

/** The answer to a request that the host will not see through. */
export function cutOff(id: RequestId): JSONRPCMessage {
  const message = 'The session ended, or the host shut down, before the request did. It may have partly run.';
  return { jsonrpc: '2.0', id, error: { code: ProtocolErrorCode.InternalError, message } };
}
