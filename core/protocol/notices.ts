import { ProtocolError, ProtocolErrorCode, type ServerEvent } from '@modelcontextprotocol/server';
import { type Connection, visitOf } from './peer.js';
import { authorize } from './targets.js';

const MOST_SUBSCRIPTIONS = 1000;

/** Passes change notices to a connection that stays open, until it closes. */
export function relayNotices(connection: Connection): void {
  const { runtime, server, era } = connection;
  const subscribed = new Set<string>();

  server.setRequestHandler('resources/subscribe', ({ method, params }, ctx) => {
    authorize(runtime, visitOf(connection, ctx), method, params);
    if (subscribed.size >= MOST_SUBSCRIPTIONS && !subscribed.has(params.uri)) {
      const message = `A connection may have ${MOST_SUBSCRIPTIONS} subscriptions. Unsubscribe from one first.`;
      throw new ProtocolError(ProtocolErrorCode.InvalidRequest, message);
    }
    subscribed.add(params.uri);
    return {};
  });
  server.setRequestHandler('resources/unsubscribe', ({ params }) => {
    subscribed.delete(params.uri);
    return {};
  });

  const relay = async (event: ServerEvent) => {
    if (event.kind === 'tools_list_changed') return server.sendToolListChanged();
    if (event.kind === 'prompts_list_changed') return server.sendPromptListChanged();
    if (event.kind === 'resources_list_changed') return server.sendResourceListChanged();
    // For a 2026 client the SDK does the filtering, by what it listens for.
    if (era === 'modern' || subscribed.has(event.uri)) return server.sendResourceUpdated({ uri: event.uri });
  };
  server.onclose = runtime.bus.subscribe((event) => {
    relay(event).catch((err) => runtime.log.debug({ err }, 'a notice could not be sent'));
  });
}

/** Without a session, what a 2025 client asks the host to remember must fail, not be forgotten. */
export function refuseSessionRequests({ server }: Connection): void {
  for (const method of ['resources/subscribe', 'resources/unsubscribe', 'logging/setLevel'] as const) {
    server.setRequestHandler(method, () => {
      const message = `${method} needs a session, and http.stateless is on. Turn it off, or use a client of 2026-07-28.`;
      throw new ProtocolError(ProtocolErrorCode.InvalidRequest, message);
    });
  }
}
