import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { CLIENT_INFO_META_KEY, type JSONRPCMessage, type Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Sender } from '../model/invocation.js';
import { isObject } from '../model/json.js';
import { listenedUris } from '../pipeline/screen.js';
import { cancelledIdOf } from './cancel.js';
import type { Connection } from './connection.js';
import { addLane } from './lane/index.js';
import type { Runtime } from './runtime.js';
import { createConnection } from './server.js';

/**
 * Subscribes to the resources that a 2026 `subscriptions/listen` names, since the SDK serves it without calling any
 * handler. Gives the function that ends those subscriptions.
 */
export function listenTo(
  runtime: Runtime,
  params: unknown,
  { sender, sessionId, notify }: { sender: Sender; sessionId?: string; notify(uri: string): void },
): () => void {
  const ending = new AbortController();
  const { signal } = ending;
  setMaxListeners(0, signal);
  const clientName = clientNameInParams(params);
  for (const uri of isObject(params) ? listenedUris(params) : [])
    runtime.subscriptions.listen({ uri, sender, sessionId, clientName, signal, notify: () => notify(uri) });
  return () => ending.abort();
}

/** The name that a client gives itself in the params of an `initialize`, or of any request of 2026. */
export function clientNameInParams(params: unknown): string | undefined {
  if (!isObject(params)) return undefined;
  const info = (isObject(params._meta) && params._meta[CLIENT_INFO_META_KEY]) || params.clientInfo;
  return isObject(info) && typeof info.name === 'string' ? info.name : undefined;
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
      runtime.roots.follow(connection);
      return connection.server;
    },
    {
      transport,
      onerror: (error) => runtime.log.debug({ type: error.name }, 'a message was not served'),
    },
  );
  const listens = new Map<unknown, () => void>();
  const end = (id: unknown) => {
    listens.get(id)?.();
    listens.delete(id);
  };
  // The SDK passes a notice to every listen that has its URI, so those of one moment are sent once.
  const due = new Set<string>();
  const flush = () => {
    for (const uri of due)
      connection?.server
        .sendResourceUpdated({ uri })
        .catch((err) => runtime.log.debug({ err }, 'a notice could not be sent'));
    due.clear();
  };
  const notify = (uri: string) => {
    if (connection?.era !== 'modern') return;
    if (due.size === 0) queueMicrotask(flush);
    due.add(uri);
  };
  const follow = (message: JSONRPCMessage) => {
    if (!('method' in message)) return;
    const { method, params } = message;
    end(cancelledIdOf(message));
    if (method !== 'subscriptions/listen' || !('id' in message)) return;
    end(message.id);
    listens.set(message.id, listenTo(runtime, params, { sender, sessionId, notify }));
  };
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
    for (const id of listens.keys()) end(id);
    onclose?.();
  };
  addLane(transport, () => connection);
  return served;
}
