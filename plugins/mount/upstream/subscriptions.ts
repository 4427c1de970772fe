import { normalizeUri, type Subscription } from 'flowforge-mcp';
import { NoAnswer } from '../no-answer.js';
import { type Feed, ListenStreams, SubscribeRequests } from './feeds.js';
import type { Session } from './session.js';

const MOST_URIS = 10_000;
const MOST_STEPS = 32;

/** One resource, with the clients that want to hear of it. */
interface Interest {
  /** As the first of them wrote it. */
  readonly uri: string;
  readonly subscribers: Set<Subscription>;
  started?: Promise<void>;
}

/** The resources that one connection's clients have subscribed to. Each is asked for once in every session. */
export class Subscriptions {
  /** By normalized URI. */
  private readonly interests = new Map<string, Interest>();
  private session?: Session;
  private feed?: Feed;

  /** `onBreak` is told when a 2026 server's stream of notices ends, after which changes would go unheard. */
  constructor(private readonly onBreak: (session: Session) => void) {}

  /** Rejects if the server refuses. Without a session it waits for none: the next one takes it up. */
  async add(subscription: Subscription): Promise<void> {
    const { uri, signal, clientId } = subscription;
    if (signal.aborted) return;
    const key = normalizeUri(uri);
    if (!this.interests.has(key) && this.interests.size >= MOST_URIS)
      throw new NoAnswer('refused', `${MOST_URIS} of its resources are subscribed to. Try again later`);
    const interest = this.interests.get(key) ?? { uri, subscribers: new Set() };
    this.interests.set(key, interest);
    interest.subscribers.add(subscription);
    const leave = () => {
      if (!interest.subscribers.delete(subscription) || interest.subscribers.size > 0) return;
      this.interests.delete(key);
      this.feed?.remove(interest.uri);
    };
    signal.addEventListener('abort', leave);
    this.session?.peer.audience.noteClient(clientId);
    interest.started ??= this.feed?.add(uri);
    await interest.started?.catch((error) => {
      leave();
      throw error;
    });
  }

  /** Tells those who subscribed through this connection, and nobody else. A file's change is also its folders'. */
  updated(uri: string): void {
    const steps = normalizeUri(uri).split('/', MOST_STEPS);
    const folders = steps.slice(1).flatMap((_, index) => {
      const folder = steps.slice(0, index + 1).join('/');
      return [folder, `${folder}/`];
    });
    for (const key of new Set([normalizeUri(uri), ...folders]))
      for (const subscriber of this.interests.get(key)?.subscribers ?? []) subscriber.updated();
  }

  attach(session: Session): void {
    this.session = session;
    if (session.offers('resources', 'subscribe'))
      this.feed = session.isModern
        ? new ListenStreams(session, this.onBreak)
        : new SubscribeRequests(session);
    for (const interest of this.interests.values()) {
      for (const { clientId } of interest.subscribers) session.peer.audience.noteClient(clientId);
      // The clients were told long ago that they are subscribed, so a refusal has nobody to go to.
      interest.started = this.feed?.add(interest.uri).catch(() => {});
    }
  }

  detach(): void {
    this.feed?.close();
    this.feed = undefined;
    this.session = undefined;
  }
}
