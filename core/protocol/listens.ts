import { randomUUID } from 'node:crypto';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Sender } from '../model/invocation.js';
import { isObject } from '../model/json.js';
import { listenedUris } from '../pipeline/screen.js';
import { subscribe } from '../pipeline/subscribe.js';
import type { Runtime } from './runtime.js';
import { createServer } from './server.js';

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

/** Serves one client of either era on a transport that stays open, as stdio does. */
export function serveClient(
  runtime: Runtime,
  transport: Transport,
  sender: Sender = { headers: () => ({}) },
): { close(): Promise<void> } {
  const sessionId = randomUUID();
  const served = serveStdio(
    ({ era }) => createServer(runtime, { era, lifetime: 'connection', sender, sessionId }),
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
  const follow = (message: JSONRPCMessage) => {
    if (!('method' in message)) return;
    if (message.method === 'notifications/cancelled') end(message.params?.requestId);
    if (message.method !== 'subscriptions/listen' || !('id' in message)) return;
    end(message.id);
    listens.set(message.id, announceListen(runtime, sender, message.params, sessionId));
  };
  const { onmessage, onclose } = transport;
  transport.onmessage = (message, extra) => {
    follow(message);
    onmessage?.(message, extra);
  };
  transport.onclose = () => {
    for (const id of listens.keys()) end(id);
    onclose?.();
  };
  return served;
}
