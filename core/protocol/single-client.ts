// Serves one client on a connection that stays open, and follows its 2026 `subscriptions/listen` requests.
import { randomUUID } from 'node:crypto';
import type { JSONRPCMessage, Transport, TransportSendOptions } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Sender } from '../model/invocation.js';
import { Dispatcher } from './dispatcher.js';
import { cancelledIdOf, isRequest } from './messages.js';
import { listenTo, type SubscriptionBudget } from './notices.js';
import type { Runtime } from './runtime.js';
import { createConnection } from './server.js';

/** Serves one client of either era, over stdio or in this process. Its first message decides the era. */
export function serveClient(
  runtime: Runtime,
  wire: Transport,
  client: Partial<Sender> = {},
  subscriptionBudget?: SubscriptionBudget,
): { close(): Promise<void> } {
  const sender: Sender = { headers: () => ({}), ...client, profile: runtime.profile ?? client.profile };
  const sessionId = randomUUID();
  const transport = wire instanceof Dispatcher ? wire : new Relay(wire);
  const served = serveStdio(
    ({ era }) => {
      transport.connection = createConnection(runtime, { era, sender, sessionId, subscriptionBudget });
      const { server } = transport.connection;
      if (era === 'legacy') runtime.roots.follow(server, runtime.log);
      return server;
    },
    { transport, onerror: (error) => runtime.log.debug({ type: error.name }, 'a message was not served') },
  );
  followListens(runtime, transport, sender, sessionId);
  return served;
}

/** The SDK serves `subscriptions/listen` without calling a handler, so this watches the messages themselves. */
function followListens(runtime: Runtime, transport: Dispatcher, sender: Sender, sessionId: string): void {
  const listens = new Map<unknown, () => void>();
  const end = (id: unknown) => {
    listens.get(id)?.();
    listens.delete(id);
  };
  // The SDK copies an update to every listen that names its URI, so each URI is sent once however many ask.
  const updated = new Set<string>();
  const flush = () => {
    for (const uri of updated)
      transport.connection?.server
        .sendResourceUpdated({ uri })
        .catch((err) => runtime.log.debug({ err }, 'a notice could not be sent'));
    updated.clear();
  };
  const notify = (uri: string) => {
    if (transport.connection?.era !== 'modern') return;
    if (updated.size === 0) queueMicrotask(flush);
    updated.add(uri);
  };
  const { onmessage, onclose } = transport;
  const send = transport.send.bind(transport);
  transport.onmessage = (message, extra) => {
    end(cancelledIdOf(message));
    if (isRequest(message) && message.method === 'subscriptions/listen') {
      end(message.id);
      listens.set(message.id, listenTo(runtime, message, { sender, sessionId, notify }));
    }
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
}

/** Puts the fast lane before a transport of the SDK's, such as the in-memory one of the test kit. */
class Relay extends Dispatcher {
  constructor(private readonly wire: Transport) {
    super();
  }

  override start(): Promise<void> {
    this.wire.onmessage = (message) => {
      if (isRequest(message)) this.track(message.id, {});
      this.dispatch(message);
    };
    this.wire.onclose = () => {
      for (const id of this.pending.keys()) this.settle(id);
      this.onclose?.();
    };
    return this.wire.start();
  }

  send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (!('method' in message)) this.settle(message.id, message);
    return this.wire.send(message, options);
  }

  close(): Promise<void> {
    return this.wire.close();
  }
}
