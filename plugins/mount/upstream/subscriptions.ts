import type { Json } from '../json.js';
import type { Session } from './session.js';

interface Interest {
  clients: number;
  started?: Promise<void>;
  stop?: AbortController;
}

/** The resources that clients have subscribed to. Each is subscribed to once, and again in every new session. */
export class Subscriptions {
  private readonly interests = new Map<string, Interest>();
  private session?: Session;

  /** `onBreak` is told when a 2026 server's stream of notices ends, after which changes would go unheard. */
  constructor(private readonly onBreak: (session: Session) => void) {}

  /** Rejects if the server refuses. Without a session it waits for none: the next one takes it up. */
  async add(uri: string, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const interest = this.interests.get(uri) ?? { clients: 0 };
    this.interests.set(uri, interest);
    interest.clients++;
    const leave = () => {
      signal.removeEventListener('abort', leave);
      if (--interest.clients > 0) return;
      this.interests.delete(uri);
      interest.stop?.abort();
    };
    signal.addEventListener('abort', leave);
    interest.started ??= this.start(uri, interest);
    await interest.started?.catch((error) => {
      if (!signal.aborted) leave();
      throw error;
    });
  }

  attach(session: Session): void {
    this.session = session;
    for (const [uri, interest] of this.interests) {
      // The clients were told long ago that they are subscribed, so a refusal has nobody to go to.
      interest.started = this.start(uri, interest)?.catch(() => {});
    }
  }

  detach(): void {
    const { session } = this;
    this.session = undefined;
    if (session?.isModern) for (const { stop } of this.interests.values()) stop?.abort();
  }

  private start(uri: string, interest: Interest): Promise<void> | undefined {
    const { session } = this;
    if (!session) return undefined;
    interest.stop = new AbortController();
    const { signal } = interest.stop;
    if (session.isModern) return listen(session, { resourceSubscriptions: [uri] }, signal, this.onBreak);
    signal.addEventListener('abort', () => {
      if (this.session === session) session.request('resources/unsubscribe', { uri }).catch(() => {});
    });
    return session.request('resources/subscribe', { uri }).then(() => {});
  }
}

/** Opens a 2026 server's stream of notices until `signal` aborts. It resolves once the server has taken it up. */
export function listen(
  session: Session,
  notifications: Json,
  signal: AbortSignal,
  onBreak: (session: Session) => void,
): Promise<void> {
  return new Promise((resolve, reject) => {
    let isOpen = false;
    const onAcknowledged = () => {
      isOpen = true;
      resolve();
    };
    session
      .request('subscriptions/listen', { notifications }, { signal, onAcknowledged })
      .then(() => resolve(), reject)
      .then(() => isOpen && !signal.aborted && onBreak(session));
  });
}
