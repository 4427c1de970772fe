// Subscribes clients to resources, and tells them when a resource or a list has changed.
import { setMaxListeners } from 'node:events';
import { ProtocolError, type ServerEvent } from '@modelcontextprotocol/server';
import type { Budget } from '../model/budget.js';
import type { Sender } from '../model/invocation.js';
import { isObject } from '../model/json.js';
import { CODES } from '../model/outcome.js';
import { mayHear } from '../pipeline/gate.js';
import { listenedUris } from '../pipeline/screen.js';
import { normalizeUri } from '../schema/uri.js';
import { type Connection, toProtocolError } from './connection.js';
import { clientNameIn } from './messages.js';
import type { Runtime } from './runtime.js';

const MAX_SUBSCRIPTIONS = 1000;
// What one subscription takes in memory, besides its URI.
const SUBSCRIPTION_BYTES = 1024;

/** Counts the bytes of a connection's `resources/subscribe` requests against `limits.keptBytes`. */
export type SubscriptionBudget = Pick<Budget, 'tryAdd' | 'add'>;

/** Serves `resources/subscribe`, and passes on list changes, until the connection closes. */
export function relayNotices(connection: Connection, budget?: SubscriptionBudget): void {
  const { runtime, server, sessionId, sender } = connection;
  const report = (err: unknown) => runtime.log.debug({ err }, 'a notice could not be sent');
  /** By normalized URI. */
  const subscribed = new Map<string, { ending: AbortController; bytes: number }>();
  const unsubscribe = (key: string) => {
    budget?.add(-(subscribed.get(key)?.bytes ?? 0));
    subscribed.get(key)?.ending.abort();
    subscribed.delete(key);
  };

  server.setRequestHandler('resources/subscribe', async ({ params: { uri } }) => {
    const key = normalizeUri(uri);
    unsubscribe(key);
    if (subscribed.size >= MAX_SUBSCRIPTIONS)
      refuse(`A connection may have ${MAX_SUBSCRIPTIONS} subscriptions. Unsubscribe from one first.`);
    const bytes = SUBSCRIPTION_BYTES + uri.length + key.length;
    if (budget?.tryAdd(bytes) === false)
      refuse('There is no room for another subscription (limits.keptBytes). Unsubscribe from one first.');
    const ending = new AbortController();
    const { signal } = ending;
    subscribed.set(key, { ending, bytes });
    const notify = () => void server.sendResourceUpdated({ uri }).catch(report);
    const failure = await runtime.subscriptions.subscribe({ uri, sessionId, sender, signal, notify });
    if (!failure) return {};
    if (!signal.aborted) unsubscribe(key);
    throw toProtocolError(failure);
  });
  server.setRequestHandler('resources/unsubscribe', ({ params }) => {
    unsubscribe(normalizeUri(params.uri));
    return {};
  });

  const relay = async (event: ServerEvent) => {
    if (!mayHear(sender, event)) return;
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

/** Subscribes to the resources that a 2026 `subscriptions/listen` names. Gives the function that unsubscribes. */
export function listenTo(
  runtime: Runtime,
  request: { params?: unknown },
  { sender, sessionId, notify }: { sender: Sender; sessionId?: string; notify(uri: string): void },
): () => void {
  const ending = new AbortController();
  const { signal } = ending;
  setMaxListeners(0, signal);
  const clientName = clientNameIn(request);
  for (const uri of isObject(request.params) ? listenedUris(request.params) : [])
    runtime.subscriptions.listen({ uri, sender, sessionId, clientName, signal, notify: () => notify(uri) });
  return () => ending.abort();
}

/** Without a session these would be accepted and then forgotten, so they fail instead. */
export function refuseSessionRequests({ server }: Connection): void {
  const fix = 'Turn it off, or use a client of 2026-07-28.';
  for (const method of ['resources/subscribe', 'resources/unsubscribe', 'logging/setLevel'] as const)
    server.setRequestHandler(method, () =>
      refuse(`${method} needs a session, and http.stateless is on. ${fix}`),
    );
}

function refuse(message: string): never {
  throw new ProtocolError(CODES.invalidRequest, message);
}
