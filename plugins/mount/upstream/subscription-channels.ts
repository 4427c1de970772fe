// Sends resource subscriptions to a server over a bounded number of sockets. One client request may name thousands of
// URIs.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Json } from '../json.js';
import type { UpstreamSession } from './session.js';

const MAX_REQUESTS = 8;
const MAX_STREAMS = 8;
const MAX_BATCH_SIZE = 500;
// A proxy that buffers a stream holds back its acknowledgement.
const ACKNOWLEDGE_MS = 2000;

export interface SubscriptionChannel {
  /** Rejects if the server refuses. */
  add(uri: string): Promise<void>;
  remove(uri: string): void;
  close(): void;
}

/** For a 2025 server: one request for each URI, a few at a time, and those for one URI in their order. */
export class SubscribeRequests implements SubscriptionChannel {
  private readonly queues: Promise<unknown>[] = [];
  private isClosed = false;

  constructor(private readonly session: UpstreamSession) {}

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
    const queue = Buffer.from(uri).reduce((sum, byte) => sum + byte, 0) % MAX_REQUESTS;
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
export class ListenStreams implements SubscriptionChannel {
  private readonly streams = new Set<Stream>();
  /** The URIs whose stream has yet to be opened. */
  private batch: { readonly uris: Set<string>; readonly opened: Promise<void> } | undefined;
  private last: Promise<unknown> = Promise.resolve();
  private readonly wanted = new Set<string>();

  constructor(
    private readonly session: UpstreamSession,
    private readonly onStreamEnd: (session: UpstreamSession) => void,
  ) {}

  add(uri: string): Promise<void> {
    if (!this.batch || this.batch.uris.size >= MAX_BATCH_SIZE) {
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
    const replaced = this.streams.size >= MAX_STREAMS ? bySize[0] : undefined;
    const stream = { uris: new Set([...added, ...(replaced?.uris ?? [])]), stop: new AbortController() };
    this.streams.add(stream);
    const wanted = { resourceSubscriptions: [...stream.uris] };
    try {
      const opened = listen(this.session, wanted, stream.stop.signal, this.onStreamEnd);
      await Promise.race([opened, sleep(ACKNOWLEDGE_MS, undefined, { ref: false })]);
    } catch (error) {
      this.end(stream);
      throw error;
    }
    // The old stream is closed last, so that no update is missed and a refusal of the new URIs does not affect its own.
    if (replaced) this.end(replaced);
  }

  private end(stream: Stream): void {
    this.streams.delete(stream);
    stream.stop.abort();
  }
}

/** Keeps a `subscriptions/listen` stream open until `signal` aborts. Resolves once the server has acknowledged it. */
export function listen(
  session: UpstreamSession,
  notifications: Json,
  signal: AbortSignal,
  onStreamEnd: (session: UpstreamSession) => void,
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
      .then(() => isOpen && !signal.aborted && onStreamEnd(session));
  });
}
