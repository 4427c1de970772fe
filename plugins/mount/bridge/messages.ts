// Small readers and builders of the JSON-RPC messages that a bridge passes on.
import { fieldsOf, type Json } from '../json.js';

const REVISION = 'io.modelcontextprotocol/protocolVersion';
const ENVELOPE = [
  REVISION,
  'io.modelcontextprotocol/clientInfo',
  'io.modelcontextprotocol/clientCapabilities',
];

export const CANCELLED = 'notifications/cancelled';
export const LISTEN = 'subscriptions/listen';
export const LIST_KINDS = ['tools', 'prompts', 'resources'] as const;

/** Sends a message to the client. */
export type Send = (message: Json) => void;

export function metaOf({ params }: Json): Json {
  return fieldsOf(fieldsOf(params)._meta);
}

/** Whether a request is of 2026, where each names its revision and there is no session. */
export function isModern(request: Json): boolean {
  return REVISION in metaOf(request);
}

/** A request of the bridge's own, from the same 2026 client as `other`. */
export function requestLike(other: Json, method: string, params?: Json): Json {
  const meta = metaOf(other);
  const _meta = Object.fromEntries(ENVELOPE.map((key) => [key, meta[key]]));
  return { method, params: { ...params, _meta } };
}

export function notification(method: string, params?: Json): Json {
  return { jsonrpc: '2.0', method, params };
}

/** Tells a client to read these lists and resources again, since it may have missed a change while the host was away. */
export function changeNotices(kinds: readonly string[], uris: readonly unknown[]): Json[] {
  return [
    ...kinds.map((kind) => notification(`notifications/${kind}/list_changed`)),
    ...uris.map((uri) => notification('notifications/resources/updated', { uri })),
  ];
}
