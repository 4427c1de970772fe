// Which requests and results are plain enough for the fast lane. Each check is stricter than the SDK's, which gets the rest.
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type JSONRPCRequest,
  PROTOCOL_VERSION_META_KEY,
} from '@modelcontextprotocol/server';
import type { Listing } from '../../model/entry.js';
import { MODERN } from '../../model/invocation.js';
import { isObject, type JsonObject } from '../../model/json.js';
import type { Answered } from '../../model/outcome.js';

const ENVELOPE = [PROTOCOL_VERSION_META_KEY, CLIENT_CAPABILITIES_META_KEY, CLIENT_INFO_META_KEY];
const NAME = /^[\w./-]+$/;
const MAX_ENVELOPES = 1000;
const LONGEST_ENVELOPE = 4096;

const accepted = new Set<string>();
const plainLists = new WeakMap<readonly Listing[], boolean>();

/** A well-formed `tools/call`, or a `tools/list` for the first page, with nothing else in it. */
export function isPlainRequest(value: unknown): value is JSONRPCRequest {
  if (!hasOnly(value, ['jsonrpc', 'id', 'method', 'params']) || value.jsonrpc !== '2.0' || !isId(value.id))
    return false;
  const { method, params = {} } = value;
  if (method === 'tools/list') return hasOnly(params, ['_meta']) && isPlainMeta(params._meta);
  return (
    method === 'tools/call' &&
    hasOnly(params, ['name', 'arguments', '_meta']) &&
    typeof params.name === 'string' &&
    NAME.test(params.name) &&
    (params.arguments === undefined || isRecord(params.arguments)) &&
    isPlainMeta(params._meta)
  );
}

/** Whether a 2026 request's `Mcp-*` headers are exactly the revision, method and name in its body. */
export function headersMatchBody(headers: Headers, body: unknown): boolean {
  return (
    isObject(body) &&
    isObject(body.params) &&
    headers.get('mcp-protocol-version') === MODERN &&
    headers.get('mcp-method') === body.method &&
    headers.get('mcp-name') === (body.params.name ?? null)
  );
}

/** Remembers an envelope (a 2026 client's revision, capabilities and name) that the SDK has validated. The lane takes no other. */
export function noteAccepted(envelope: JsonObject, sessionId: string | undefined): void {
  const key = keyOf(envelope, sessionId);
  if (accepted.size >= MAX_ENVELOPES) accepted.clear();
  if (envelope[PROTOCOL_VERSION_META_KEY] === MODERN && key.length <= LONGEST_ENVELOPE) accepted.add(key);
}

export function wasAccepted(meta: JsonObject, sessionId: string | undefined): boolean {
  return accepted.has(keyOf(meta, sessionId));
}

/** Only text, and a structured value that no revision has to wrap. */
export function isPlainResult({ result, outputSchema }: Answered): boolean {
  return (
    hasOnly(result, ['content', 'structuredContent', 'isError']) &&
    Array.isArray(result.content) &&
    result.content.every(
      (block) => hasOnly(block, ['type', 'text']) && block.type === 'text' && typeof block.text === 'string',
    ) &&
    (result.isError === undefined || typeof result.isError === 'boolean') &&
    (result.structuredContent === undefined ||
      (isRecord(result.structuredContent) && hasObjectRoot(outputSchema)))
  );
}

/** Whether every revision lists these tools as they are. */
export function isPlainList(tools: readonly Listing[]): boolean {
  const isPlain = (tool: Listing) => !('execution' in tool) && hasObjectRoot(tool.outputSchema);
  if (!plainLists.has(tools)) plainLists.set(tools, tools.every(isPlain));
  return plainLists.get(tools) === true;
}

function isPlainMeta(meta: unknown): boolean {
  if (meta === undefined) return true;
  return (
    isRecord(meta) &&
    (meta.progressToken === undefined || isId(meta.progressToken)) &&
    Object.keys(meta).every((key) => !key.startsWith('io.modelcontextprotocol/') || ENVELOPE.includes(key))
  );
}

function keyOf(meta: JsonObject, sessionId: string | undefined): string {
  // In an object, so that a key that is missing differs from one that is null.
  const [revision, capabilities, client] = ENVELOPE.map((key) => meta[key]);
  return JSON.stringify({ sessionId, revision, capabilities, client });
}

function hasObjectRoot(schema: JsonObject | undefined): boolean {
  return schema === undefined || schema?.type === 'object';
}

function isId(value: unknown): boolean {
  return typeof value === 'string' || Number.isSafeInteger(value);
}

function isRecord(value: unknown): value is JsonObject {
  return isObject(value) && !Object.hasOwn(value, '__proto__');
}

function hasOnly(value: unknown, keys: readonly string[]): value is JsonObject {
  return isObject(value) && Object.keys(value).every((key) => keys.includes(key));
}
