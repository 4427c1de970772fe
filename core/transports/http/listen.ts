// Serves a 2026 client's `subscriptions/listen` over HTTP, as an event stream of change notifications.
import { createMcpHandler, InMemoryServerEventBus } from '@modelcontextprotocol/server';
import type { JsonObject } from '../../model/json.js';
import type { Failure } from '../../model/outcome.js';
import { sizeOf } from '../../model/size.js';
import { wireText } from '../../model/wire-text.js';
import { mayHear } from '../../pipeline/gate.js';
import { idOf } from '../../protocol/messages.js';
import { listenTo } from '../../protocol/notices.js';
import { createConnection } from '../../protocol/server.js';
import type { Evictable } from '../fair-budget.js';
import { type HttpContext, type HttpSender, ownerOf } from './context.js';
import { EventStream } from './event-stream.js';
import { NEEDS_STREAM, refuseForNow } from './refusal.js';

/** Each stream has an SDK handler of its own, so that it can be ended alone. */
export async function serveListen(
  context: HttpContext,
  sender: HttpSender,
  body: JsonObject,
): Promise<Response | Failure> {
  if (sender.jsonOnly) return NEEDS_STREAM;
  const { runtime, config, access, listens } = context;
  // A bus of its own, so that the SDK sends only the updates that this caller may have.
  const bus = new InMemoryServerEventBus();
  const makeServer = () =>
    createConnection(runtime, { era: 'modern', sender, method: 'subscriptions/listen' }).server;
  const handler = createMcpHandler(makeServer, { legacy: 'reject', bus, keepAliveMs: 0 });
  const response = await handler.fetch(sender.request, { parsedBody: body });
  if (response.headers.get('content-type') !== 'text/event-stream') return response;
  // Closing the handler tells the client that the subscription is complete.
  const end = () => void handler.close();
  // A caller never evicts its own: its client would open that one again, and evict the next.
  const item: Evictable = { owner: ownerOf(sender), canEvict: (holdsMore) => holdsMore, evict: end };
  if (!listens.tryAdd(item, sizeOf(body))) {
    end();
    const { sessions, keptBytes } = config.limits;
    const reason = `There is no room for another subscription (limits.sessions is ${sessions}, and limits.keptBytes ${keptBytes}). End one, or try again shortly.`;
    return refuseForNow(reason, idOf(body));
  }
  const cleanups = [
    end,
    () => listens.remove(item),
    context.onDisconnect(sender.request, end),
    access.watch({ caller: sender.caller, profile: sender.profile, revoke: end }),
    listenTo(runtime, body, { sender, notify: (uri) => bus.publish({ kind: 'resource_updated', uri }) }),
    runtime.bus.subscribe(
      (event) => event.kind !== 'resource_updated' && mayHear(sender, event) && bus.publish(event),
    ),
  ];
  const stream = new EventStream(context, sender, () => {
    for (const cleanup of cleanups) cleanup();
  });
  void copy(response, stream);
  return stream.respond();
}

/** Each chunk of the SDK's stream is one whole event. */
async function copy({ body }: Response, stream: EventStream): Promise<void> {
  for await (const event of body ?? []) stream.write(wireText(Buffer.from(event).toString()));
  stream.end();
}
