import { ProtocolError, ProtocolErrorCode, type ServerEvent } from '@modelcontextprotocol/server';
import { mayHear } from '../pipeline/gate.js';
import { normalizeUri } from '../schema/uri.js';
import { allowances, type Connection, toProtocolError } from './connection.js';

const MOST_SUBSCRIPTIONS = 1000;
// Besides its URI.
const SUBSCRIPTION_BYTES = 1024;

/** Passes change notices to a connection that stays open, until it closes. */
export function relayNotices(connection: Connection): void {
  const { runtime, server, sessionId } = connection;
  const allowance = allowances.get(connection.sender);
  const report = (err: unknown) => runtime.log.debug({ err }, 'a notice could not be sent');
  /** By normalized URI. */
  const subscribed = new Map<string, { ending: AbortController; bytes: number }>();
  const unsubscribe = (key: string) => {
    allowance?.release(subscribed.get(key)?.bytes ?? 0);
    subscribed.get(key)?.ending.abort();
    subscribed.delete(key);
  };

  server.setRequestHandler('resources/subscribe', async ({ params: { uri } }) => {
    const key = normalizeUri(uri);
    unsubscribe(key);
    if (subscribed.size >= MOST_SUBSCRIPTIONS) {
      const message = `A connection may have ${MOST_SUBSCRIPTIONS} subscriptions. Unsubscribe from one first.`;
      throw new ProtocolError(ProtocolErrorCode.InvalidRequest, message);
    }
    const bytes = SUBSCRIPTION_BYTES + uri.length + key.length;
    if (allowance?.take(bytes) === false) {
      const message =
        'There is no room for another subscription (limits.keptBytes). Unsubscribe from one first.';
      throw new ProtocolError(ProtocolErrorCode.InvalidRequest, message);
    }
    const ending = new AbortController();
    subscribed.set(key, { ending, bytes });
    const failure = await runtime.subscriptions.subscribe({
      uri,
      sessionId,
      sender: connection.sender,
      signal: ending.signal,
      notify: () => void server.sendResourceUpdated({ uri }).catch(report),
    });
    if (!failure) return {};
    if (!ending.signal.aborted) unsubscribe(key);
    throw toProtocolError(failure);
  });
  server.setRequestHandler('resources/unsubscribe', ({ params }) => {
    unsubscribe(normalizeUri(params.uri));
    return {};
  });

  const relay = async (event: ServerEvent) => {
    if (!mayHear(connection.sender.caller, event)) return;
    if (event.kind === 'tools_list_changed') return server.sendToolListChanged();
    if (event.kind === 'prompts_list_changed') return server.sendPromptListChanged();
    if (event.kind === 'resources_list_changed') return server.sendResourceListChanged();
  };
  const stopRelaying = runtime.bus.subscribe((event) => void relay(event).catch(report));
  server.onclose = () => {
    stopRelaying();
    for (const key of subscribed.keys()) unsubscribe(key);
  };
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
