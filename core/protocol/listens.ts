import { randomUUID } from 'node:crypto';
import type { JSONRPCMessage, ServerEventBus, Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Sender } from '../model/invocation.js';
import { isObject } from '../model/json.js';
import { listenedUris } from '../pipeline/screen.js';
import { subscribe } from '../pipeline/subscribe.js';
import { normalizeUri } from '../schema/uri.js';
import { cancelledIdOf } from './cancel.js';
import type { Connection } from './connection.js';
import { addLane } from './lane/index.js';
import type { Runtime } from './runtime.js';
import { createConnection } from './server.js';

/**
 * Tells plugins of the resources that a 2026 `subscriptions/listen` names, since the SDK serves it without calling
 * any handler. Gives the function that ends those subscriptions.
 */
export function announceListen(
  runtime: Runtime,
  sender: Sender,
  params: unknown,
  sessionId?: string,
): () => void {
  const ending = new AbortController();
  for (const uri of isObject(params) ? listenedUris(params) : []) {
    const target = runtime.current.snapshot.find('resources/subscribe', { uri }, sender.caller);
    if ('entry' in target && target.entry.subscribe)
      void subscribe(runtime, sender, { uri, sessionId, signal: ending.signal });
  }
  return () => ending.abort();
}

/** The SDK compares URIs as text, so this bus spells each resource as the params of one `subscriptions/listen` do. */
export function busFor(bus: ServerEventBus, params: unknown): ServerEventBus {
  const spellings = spellingsIn(params);
  return {
    publish: (event) => bus.publish(event),
    subscribe: (listener) =>
      bus.subscribe((event) => {
        if (event.kind !== 'resource_updated') return listener(event);
        const uri = spellings.size > 0 && spellings.get(normalizeUri(event.uri));
        if (uri) listener({ ...event, uri });
      }),
  };
}

function spellingsIn(params: unknown): Map<string, string> {
  return new Map((isObject(params) ? listenedUris(params) : []).map((uri) => [normalizeUri(uri), uri]));
}

/** Serves one client of either era on a transport that stays open, as stdio does. */
export function serveClient(
  runtime: Runtime,
  transport: Transport,
  sender: Sender = { headers: () => ({}) },
): { close(): Promise<void> } {
  const sessionId = randomUUID();
  let connection: Connection | undefined;
  const served = serveStdio(
    ({ era }) => {
      connection = createConnection(runtime, { era, lifetime: 'connection', sender, sessionId });
      return connection.server;
    },
    {
      transport,
      onerror: (error) => runtime.log.debug({ type: error.name }, 'a message was not served'),
    },
  );
  const listens = new Map<unknown, { spellings: Map<string, string>; end(): void }>();
  const end = (id: unknown) => {
    listens.get(id)?.end();
    listens.delete(id);
  };
  const follow = (message: JSONRPCMessage) => {
    if (!('method' in message)) return;
    const { method, params } = message;
    end(cancelledIdOf(message));
    if (method !== 'subscriptions/listen' || !('id' in message)) return;
    end(message.id);
    listens.set(message.id, {
      spellings: spellingsIn(params),
      end: announceListen(runtime, sender, params, sessionId),
    });
  };
  // The SDK passes a notice to the subscriptions that have its URI as text, so each spelling gets one.
  const stopRelaying = runtime.bus.subscribe((event) => {
    if (event.kind !== 'resource_updated' || connection?.era !== 'modern') return;
    const key = normalizeUri(event.uri);
    for (const uri of new Set([...listens.values()].flatMap(({ spellings }) => spellings.get(key) ?? [])))
      connection.server
        .sendResourceUpdated({ uri })
        .catch((err) => runtime.log.debug({ err }, 'a notice could not be sent'));
  });
  const { onmessage, onclose } = transport;
  const send = transport.send.bind(transport);
  transport.onmessage = (message, extra) => {
    follow(message);
    onmessage?.(message, extra);
  };
  transport.send = (message, options) => {
    // A subscription that gets an answer has been refused, or is over.
    if (!('method' in message)) end(message.id);
    return send(message, options);
  };
  transport.onclose = () => {
    stopRelaying();
    for (const id of listens.keys()) end(id);
    onclose?.();
  };
  addLane(transport, () => connection);
  return served;
}
