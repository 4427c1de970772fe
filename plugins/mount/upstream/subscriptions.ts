// The resource subscriptions on one connection. Each URI is subscribed to once, and again in each new session.
import { normalizeUri, type Subscription } from 'flowforge-mcp';
import { NoAnswer } from '../no-answer.js';
import type { UpstreamSession } from './session.js';
import { ListenStreams, SubscribeRequests, type SubscriptionChannel } from './subscription-channels.js';

const MAX_URIS = 10_000;
const MAX_SEGMENTS = 32;

/** One resource, with its subscribers. */
interface SubscribedResource {
  /** As the first subscriber wrote it. */
  readonly uri: string;
  readonly subscribers: Set<Subscription>;
  started?: Promise<void>;
}

export class Subscriptions {
  /** By normalized URI. */
  private readonly resources = new Map<string, SubscribedResource>();
  private session?: UpstreamSession;
  private channel?: SubscriptionChannel;

  /** `onStreamEnd` is called when a 2026 server's notification stream ends, after which updates would be missed. */
  constructor(private readonly onStreamEnd: (session: UpstreamSession) => void) {}

  get isEmpty(): boolean {
    return this.resources.size === 0;
  }

  /** Rejects if the server refuses. Without a session it returns at once, and `attach` subscribes later. */
  async add(subscription: Subscription): Promise<void> {
    const { uri, signal, clientId } = subscription;
    if (signal.aborted) return;
    const key = normalizeUri(uri);
    if (!this.resources.has(key) && this.resources.size >= MAX_URIS)
      throw new NoAnswer('refused', `${MAX_URIS} of its resources are subscribed to. Try again later`);
    const resource = this.resources.get(key) ?? { uri, subscribers: new Set() };
    this.resources.set(key, resource);
    resource.subscribers.add(subscription);
    const leave = () => {
      if (!resource.subscribers.delete(subscription) || resource.subscribers.size > 0) return;
      this.resources.delete(key);
      this.channel?.remove(resource.uri);
    };
    signal.addEventListener('abort', leave);
    this.session?.peer.callTracker.noteClient(clientId);
    resource.started ??= this.channel?.add(uri);
    await resource.started?.catch((error) => {
      leave();
      throw error;
    });
  }

  /** Notifies only this connection's subscribers: those of the URI, and those of each folder above it. */
  updated(uri: string): void {
    const segments = normalizeUri(uri).split('/', MAX_SEGMENTS);
    const folders = segments.slice(1).flatMap((_, index) => {
      const folder = segments.slice(0, index + 1).join('/');
      return [folder, `${folder}/`];
    });
    for (const key of new Set([normalizeUri(uri), ...folders]))
      for (const subscriber of this.resources.get(key)?.subscribers ?? []) subscriber.updated();
  }

  attach(session: UpstreamSession): void {
    this.session = session;
    if (session.supports('resources', 'subscribe'))
      this.channel = session.isModern
        ? new ListenStreams(session, this.onStreamEnd)
        : new SubscribeRequests(session);
    for (const resource of this.resources.values()) {
      for (const { clientId } of resource.subscribers) session.peer.callTracker.noteClient(clientId);
      // These subscribers already have their response, so a refusal cannot be reported to them.
      resource.started = this.channel?.add(resource.uri).catch(() => {});
    }
  }

  detach(): void {
    this.channel?.close();
    this.channel = undefined;
    this.session = undefined;
  }
}
