// The fast lane: a plain call or list goes straight to the pipeline, without the SDK's parsing and dispatch.
import {
  type JSONRPCRequest,
  type JSONRPCResponse,
  PROTOCOL_VERSION_META_KEY,
  SERVER_INFO_META_KEY,
} from '@modelcontextprotocol/server';
import type { Sender } from '../../model/invocation.js';
import type { JsonObject } from '../../model/json.js';
import { errorResult, Failure, type Outcome } from '../../model/outcome.js';
import { invoke } from '../../pipeline/index.js';
import { type Client, isTraced } from '../connection.js';
import { pageOf } from '../pages.js';
import { LaneCall } from './call.js';
import { isPlainList, isPlainRequest, isPlainResult, wasAccepted } from './plain.js';

/**
 * Serves a request and calls `respond`, or calls `toSdk`, which must give it to the SDK as if there were no lane.
 * For a call that it has begun, it gives the way to abort. An aborted call gets neither callback.
 */
export function enterLane(
  client: Client,
  message: unknown,
  sender: Sender,
  respond: (response: JSONRPCResponse) => void,
  toSdk: () => void,
): { abort(): void } | undefined {
  if (!isPlainRequest(message) || !suitsEra(client, message) || isTraced()) return void toSdk();
  const answer = (result: JsonObject) =>
    respond({ result: withEnvelope(client, result), jsonrpc: '2.0', id: message.id });
  if (message.method === 'tools/list') {
    const result = listResult(client, sender);
    return void (result ? answer(result) : toSdk());
  }
  const call = new LaneCall(client, message, sender, toSdk);
  // Started in a microtask, a call that does no I/O ends before the next tick, which is when timers are set for it.
  call.outcome = Promise.resolve().then(() => invoke(client.runtime, call));
  void call.outcome.then((outcome) => {
    if (call.isHandedOver || call.signal.aborted) return;
    const result = callResult(outcome);
    if (result) answer(result);
    else call.handOver();
  });
  return call.signal;
}

function suitsEra({ era, sessionId }: Client, { params }: JSONRPCRequest): boolean {
  const meta = params?._meta;
  if (era === 'modern') return meta !== undefined && wasAccepted(meta, sessionId);
  return meta === undefined || !(PROTOCOL_VERSION_META_KEY in meta);
}

function listResult({ runtime, era }: Client, sender: Sender): JsonObject | undefined {
  const snapshot = runtime.current.snapshotFor(sender);
  // A source may have to be waited for.
  if (snapshot.hasAudiences) return undefined;
  const page = pageOf(snapshot.list('tools', sender.caller), undefined, runtime.current.pageBytes);
  if (page instanceof Failure || page.nextCursor || !isPlainList(page.listings)) return undefined;
  return { tools: page.listings, ...(era === 'modern' && { ttlMs: 0, cacheScope: 'private' }) };
}

function callResult(outcome: Outcome): JsonObject | undefined {
  if (outcome.type === 'failure')
    return outcome.details.isForModel && !outcome.details.result ? errorResult(outcome) : undefined;
  return outcome.type === 'result' && isPlainResult(outcome) ? outcome.result : undefined;
}

function withEnvelope({ era, info }: Client, result: JsonObject): JsonObject {
  if (era === 'legacy') return result;
  return { resultType: 'complete', _meta: { [SERVER_INFO_META_KEY]: info }, ...result };
}
