// Turns the host's outgoing messages into JSON text.
import type { JSONRPCErrorResponse, JSONRPCMessage, RequestId } from '@modelcontextprotocol/server';
import { stringifyJson } from '../model/exact-json.js';
import { CODES, type Failure } from '../model/outcome.js';
import { wireText } from '../model/wire-text.js';
import { pageTexts } from '../protocol/pages.js';

const toWire = (value: unknown) => wireText(stringifyJson(value));

/** The JSON of a tool list's first page is made only once, and spliced in here. */
export function serialize(message: JSONRPCMessage): string {
  if (!('result' in message)) return toWire(message);
  const listed = Array.isArray(message.result.tools) ? pageTexts.get(message.result.tools) : undefined;
  if (listed === undefined) return toWire(message);
  const { tools: _, ...rest } = message.result;
  const others = toWire(rest).slice(1, -1);
  return `{"jsonrpc":"2.0","id":${toWire(message.id)},"result":{"tools":${listed}${others && `,${others}`}}}`;
}

/** A transport's refusal as JSON-RPC. MCP leaves out an id that is not known, and forbids `null`. */
export function errorMessage({ message, details }: Failure): JSONRPCErrorResponse {
  return { jsonrpc: '2.0', id: details.id, error: { code: details.code ?? CODES.refused, message } };
}

/** The error that is sent instead of an answer that does not fit in `limits.unreadBytes`. */
export function serializeDropped(id: RequestId | undefined, unreadBytes: number): string {
  const message = `The request ran, but its answer was dropped: limits.unreadBytes (${unreadBytes}) of answers are waiting to be read. Ask for less at a time.`;
  return toWire({ jsonrpc: '2.0', id, error: { code: CODES.internal, message } });
}
