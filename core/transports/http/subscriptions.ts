import { createMcpHandler, InMemoryServerEventBus, type McpHttpHandler } from '@modelcontextprotocol/server';
import type { Sender } from '../../model/invocation.js';
import type { JsonObject } from '../../model/json.js';
import type { Failure } from '../../model/outcome.js';
import { sizeOf } from '../../model/size.js';
import { wireText } from '../../model/wire-text.js';
import { mayHear } from '../../pipeline/gate.js';
import { listenTo } from '../../protocol/listens.js';
import { createConnection } from '../../protocol/server.js';
import { idOf } from '../message.js';
import { ownerOf, Room, type Tenant } from '../room.js';
import type { Commons } from './commons.js';
import { EventStream } from './event-stream.js';
import type { HttpSender } from './outbox.js';
import { refuse } from './refusal.js';

/** The `subscriptions/listen` streams of 2026 clients. Each has a handler of its own, so that it can be ended alone. */
export class Subscriptions {
  private readonly room: Room;
  private readonly handlers = new Set<McpHttpHandler>();

  /** `refusal` passes on a response in which the SDK turns a request down. */
  constructor(
    private readonly commons: Commons,
    private readonly refusal: (response: Response, sender: Sender, started: number) => Promise<Response>,
  ) {
    const { keptBytes, sessions } = commons.config.limits;
    this.room = new Room(keptBytes, sessions);
  }

  async open(request: Request, body: unknown, sender: HttpSender): Promise<Response | Failure> {
    if (sender.jsonOnly) return refuse(406, 'Add text/event-stream to the Accept header.');
    const { runtime, config, outboxes, access } = this.commons;
    const { params } = body as JsonObject;
    const started = performance.now();
    // A bus of its own, so that the SDK sends only the updates that this caller may have.
    const bus = new InMemoryServerEventBus();
    const handler = createMcpHandler(
      () =>
        createConnection(runtime, {
          era: 'modern',
          lifetime: 'request',
          sender,
          method: 'subscriptions/listen',
        }).server,
      { legacy: 'reject', bus, keepAliveMs: 0 },
    );
    const response = await handler.fetch(request, { parsedBody: body });
    if (response.headers.get('content-type') !== 'text/event-stream')
      return this.refusal(response, sender, started);
    // The client is told that the subscription is complete.
    const end = () => void handler.close();
    // A caller never pushes out its own: the client would open it again, and push out the next.
    const tenant: Tenant = { owner: ownerOf(sender), yields: (isRicher) => isRicher, evict: end };
    if (!this.room.take(tenant, sizeOf(body))) {
      end();
      const { sessions, keptBytes } = config.limits;
      const reason = `There is no room for another subscription (limits.sessions is ${sessions}, and limits.keptBytes ${keptBytes}). End one, or try again shortly.`;
      return refuse(503, reason, { id: idOf(body), headers: { 'retry-after': '1' } });
    }
    this.handlers.add(handler);
    const endings = [
      end,
      () => this.handlers.delete(handler),
      () => this.room.leave(tenant),
      access.watch({ caller: sender.caller, revoke: end }),
      listenTo(runtime, params, { sender, notify: (uri) => bus.publish({ kind: 'resource_updated', uri }) }),
      runtime.bus.subscribe(
        (event) => event.kind !== 'resource_updated' && mayHear(sender.caller, event) && bus.publish(event),
      ),
    ];
    const stream = new EventStream(outboxes.outletFor(request, sender), () => {
      for (const ending of endings) ending();
    });
    void copy(response, stream);
    return stream.respond();
  }

  async close(): Promise<void> {
    await Promise.all([...this.handlers].map((handler) => handler.close()));
  }
}

/** Each chunk of the SDK's stream is one whole event. */
async function copy({ body }: Response, stream: EventStream): Promise<void> {
  for await (const event of body ?? []) stream.outbox.write(wireText(Buffer.from(event).toString()));
  stream.end();
}
