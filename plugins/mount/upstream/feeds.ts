// Asks a server for the updates of many resources over few sockets. One request of a client may name thousands.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Json } from '../json.js';
import type { Session } from './session.js';

const MOST_REQUESTS = 8;
const MOST_STREAMS = 8;
const MOST_IN_A_BATCH = 500;
// A proxy that buffers a stream holds back its acknowledgement.
const ACKNOWLEDGE_MS = 2000;

export interface Feed {
  /** Rejects if the server refuses. */
  add(uri: string): Promise<void>;
  remove(uri: string): void;
  close(): void;
}

/** For a 2025 server: one request for each URI, a few at a time, and those for one URI in their order. */
export class SubscribeRequests implements Feed {
  private readonly queues: Promise<unknown>[] = [];
  private isClosed = false;

  constructor(private readonly session: Session) {}

  add(uri: string): Promise<void> {
    return this.send('resources/subscribe', uri);
  }

  remove(uri: string): void {
    this.send('resources/unsubscribe', uri).catch(() => {});
  }

  close(): void {
    this.isClosed = true;
  }

  private send(method: string, uri: string): Promise<void> {
    const queue = Buffer.from(uri).reduce((sum, byte) => sum + byte, 0) % MOST_REQUESTS;
    const sent = Promise.resolve(this.queues[queue]).then(async () => {
      if (!this.isClosed) await this.session.request(method, { uri });
    });
    this.queues[queue] = sent.catch(() => {});
    return sent;
  }
}

interface Stream {
  readonly uris: Set<string>;
  readonly stop: AbortController;
}

/** For a 2026 server: URIs that come together share a stream, and past the limit they join the smallest one. */
export class ListenStreams implements Feed {
  private readonly streams = new Set<Stream>();
  /** The URIs whose stream has yet to be opened. */
  private batch: { readonly uris: Set<string>; readonly opened: Promise<void> } | undefined;
  private last: Promise<unknown> = Promise.resolve();
  private readonly wanted = new Set<string>();

  constructor(
    private readonly session: Session,
    private readonly onBreak: (session: Session) => void,
  ) {}

  add(uri: string): Promise<void> {
    if (!this.batch || this.batch.uris.size >= MOST_IN_A_BATCH) {
      const uris = new Set<string>();
      const opened = this.last.then(() => nextTurn()).then(() => this.open(uris));
      this.batch = { uris, opened };
      this.last = opened.catch(() => {});
    }
    this.wanted.add(uri);
    this.batch.uris.add(uri);
    return this.batch.opened;
  }

  remove(uri: string): void {
    this.wanted.delete(uri);
    for (const stream of this.streams)
      if (stream.uris.delete(uri) && stream.uris.size === 0) this.end(stream);
  }

  close(): void {
    this.wanted.clear();
    for (const stream of this.streams) this.end(stream);
  }

  private async open(batch: ReadonlySet<string>): Promise<void> {
    if (this.batch?.uris === batch) this.batch = undefined;
    const added = [...batch].filter((uri) => this.wanted.has(uri));
    if (added.length === 0) return;
    const bySize = [...this.streams].sort((a, b) => a.uris.size - b.uris.size);
    const replaced = this.streams.size >= MOST_STREAMS ? bySize[0] : undefined;
    const stream = { uris: new Set([...added, ...(replaced?.uris ?? [])]), stop: new AbortController() };
    this.streams.add(stream);
    const wanted = { resourceSubscriptions: [...stream.uris] };
    try {
      const opened = listen(this.session, wanted, stream.stop.signal, this.onBreak);
      await Promise.race([opened, sleep(ACKNOWLEDGE_MS, undefined, { ref: false })]);
    } catch (error) {
      this.end(stream);
      throw error;
    }
    // Only now, so that no update is missed, and a refusal of the new URIs costs the others nothing.
    if (replaced) this.end(replaced);
  }

  private end(stream: Stream): void {
    this.streams.delete(stream);
    stream.stop.abort();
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
      .then(
        () => resolve(),
        (error) => (signal.aborted ? resolve() : reject(error)),
      )
      .then(() => isOpen && !signal.aborted && onBreak(session));
  });
}
