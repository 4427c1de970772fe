// The fast lane: a plain call or list goes straight to the pipeline, without the SDK's parsing and dispatch.
import {
  type JSONRPCMessage,
  type JSONRPCRequest,
  type JSONRPCResponse,
  PROTOCOL_VERSION_META_KEY,
  SERVER_INFO_META_KEY,
  type Transport,
} from '@modelcontextprotocol/server';
import type { Sender } from '../../model/invocation.js';
import type { JsonObject } from '../../model/json.js';
import { errorResult, Failure, type Outcome } from '../../model/outcome.js';
import { runCall } from '../calls.js';
import { cancelledIdOf } from '../cancel.js';
import { type Client, type Connection, isTraced, senders } from '../connection.js';
import { pageOf } from '../pages.js';
import { LaneCall } from './call.js';
import { isPlainList, isPlainRequest, isPlainResult, wasAccepted } from './plain.js';

/** The ways off the lane. A request that is cancelled takes neither of the first two. */
export interface Exits {
  answer(response: JSONRPCResponse): void;
  /** Gives the request to the SDK, as if there were no lane. */
  toSdk(): void;
  /** The pipeline is done with it. */
  onEnd?(): void;
}

/** Serves a request, or gives it to the SDK untouched. For a call that it has begun, it gives the way to cancel. */
export function enterLane(
  client: Client,
  message: unknown,
  sender: Sender,
  exits: Exits,
): { abort(): void } | undefined {
  if (!isPlainRequest(message) || !suitsEra(client, message) || isTraced()) return void exits.toSdk();
  const answer = (result: JsonObject) =>
    exits.answer({ result: stamped(client, result), jsonrpc: '2.0', id: message.id });
  if (message.method === 'tools/list') {
    const result = listResult(client, sender);
    return void (result ? answer(result) : exits.toSdk());
  }
  const call = new LaneCall(client, message, sender, exits.toSdk);
  // From a microtask, a call that waits for nothing ends before the next tick, and so needs no timer.
  call.outcome = Promise.resolve().then(() => runCall(client.runtime, call));
  void call.outcome.then((outcome) => {
    exits.onEnd?.();
    if (call.isHandedOver || call.signal.aborted) return;
    const result = callResult(outcome);
    if (result) answer(result);
    else call.handOver();
  });
  return call.signal;
}

/** Puts the lane between a transport and the SDK, which must have connected to it. */
export function addLane(transport: Transport, connection: () => Connection | undefined): void {
  const { onmessage, onclose } = transport;
  const running = new Map<unknown, { abort(): void }>();
  // The SDK starts on a message a little later, and what came after it must not overtake it.
  let isSdkBusy = false;
  const passOn = (...received: Parameters<NonNullable<typeof onmessage>>) => {
    if (!isSdkBusy) setImmediate(() => (isSdkBusy = false));
    isSdkBusy = true;
    onmessage?.(...received);
  };
  transport.onmessage = (message: JSONRPCMessage, extra) => {
    const client = connection();
    running.get(cancelledIdOf(message))?.abort();
    if (!client || isSdkBusy || !('id' in message)) return passOn(message, extra);
    const call = enterLane(client, message, (extra?.request && senders.get(extra.request)) || client.sender, {
      answer: (response) => void transport.send(response).catch((error) => transport.onerror?.(error)),
      toSdk: () => passOn(message, extra),
      onEnd: () => running.get(message.id) === call && running.delete(message.id),
    });
    if (call) running.set(message.id, call);
  };
  transport.onclose = () => {
    for (const call of running.values()) call.abort();
    onclose?.();
  };
}

function suitsEra({ era, sessionId }: Client, { params }: JSONRPCRequest): boolean {
  const meta = params?._meta;
  if (era === 'modern') return meta !== undefined && wasAccepted(meta, sessionId);
  return meta === undefined || !(PROTOCOL_VERSION_META_KEY in meta);
}

function listResult({ runtime, era }: Client, { caller }: Sender): JsonObject | undefined {
  const { snapshot, pageBytes } = runtime.current;
  const page = pageOf(snapshot.list('tools', caller), undefined, pageBytes);
  if (page instanceof Failure || page.nextCursor || !isPlainList(page.listings)) return undefined;
  return { tools: page.listings, ...(era === 'modern' && { ttlMs: 0, cacheScope: 'private' }) };
}

function callResult(outcome: Outcome): JsonObject | undefined {
  if (outcome.type === 'failure')
    return outcome.details.isForModel && !outcome.details.result ? errorResult(outcome) : undefined;
  return outcome.type === 'result' && isPlainResult(outcome) ? outcome.result : undefined;
}

function stamped({ era, info }: Client, result: JsonObject): JsonObject {
  if (era === 'legacy') return result;
  return { resultType: 'complete', _meta: { [SERVER_INFO_META_KEY]: info }, ...result };
}
