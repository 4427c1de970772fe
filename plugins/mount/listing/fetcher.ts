// Reads each person's listing over their own connection, when that comes up and when the person needs it.
import { type CallerInfo, clip, type Logger, SingleFlight } from 'flowforge-mcp';
import { LRUCache } from 'lru-cache';
import { PLAIN_WORDS } from '../list-cache.js';
import { ListWatcher } from '../list-watcher.js';
import { messageOf, NoAnswer } from '../no-answer.js';
import type { CallerClients } from '../upstream/caller-clients.js';
import type { Caller, CallerConnection } from '../upstream/caller-connection.js';
import type { ClientHooks } from '../upstream/client.js';
import type { UpstreamSession } from '../upstream/session.js';
import { ListingReader } from './listing.js';
import type { People } from './people.js';

/** After a failure, only the person's own call of the connect tool tries again sooner. */
const RETRY_MS = 30_000;
const MAX_REMEMBERED = 10_000;

export class ListingFetcher {
  /** Records what a connection has read. It throws if the reading failed. */
  private readonly recorders = new WeakMap<CallerConnection, () => void>();
  private readonly running = new SingleFlight<void>();
  private readonly failed = new LRUCache<string, true>({ max: MAX_REMEMBERED, ttl: RETRY_MS });

  constructor(
    private readonly callers: CallerClients,
    private readonly people: People,
    private readonly listBytes: number,
    private readonly log: Logger,
    /** Called with a person whose listing has been read, and whether it differs from their last. */
    private readonly onRead: (person: string, hasChanged: boolean) => void,
  ) {}

  /** Keeps a person's listing up to date for as long as this connection lasts. */
  hooksFor(connection: CallerConnection): Partial<ClientHooks> {
    const { secrets, caller } = connection;
    const { table } = this.people;
    const person = caller.callerId;
    if (person === undefined) return {};
    const describe = (error: unknown) => clip(secrets.mask(messageOf(error)), 300);
    const warn = (method: string, error: unknown) =>
      this.log.warn({ caller: caller.tokenInfo?.sub }, `a caller's own ${method} failed: ${describe(error)}`);
    let watcher: ListWatcher | undefined;
    return {
      onNotification: (method) => watcher?.onNotification(method),
      prepare: async (session, signal) => {
        const mask = (json: string) => secrets.maskJson(json, PLAIN_WORDS);
        const reader = new ListingReader(session, table.people.get(person)?.listing, mask);
        const record = () => {
          const before = table.people.get(person)?.listing;
          const listing = this.people.record(person, reader.listing);
          reader.share(listing);
          this.onRead(person, listing !== before);
        };
        const publish = () => {
          try {
            record();
          } catch (error) {
            warn('listing', error);
          }
        };
        const onStreamEnd = connection.client.renew.bind(connection.client);
        const hooks = { publish, onStreamEnd, onError: warn, describe };
        watcher = new ListWatcher(session, signal, reader, this.listBytes, hooks);
        this.recorders.set(connection, record);
        await watcher.start().catch((error) => {
          // A server that only fails to list may still take calls.
          if (error instanceof NoAnswer && (error.kind !== 'refused' || error.details.refused)) throw error;
          if (!signal.aborted) warn('tools/list', error);
          this.recorders.set(connection, () => {
            throw new NoAnswer('refused', `it failed tools/list: ${describe(error)}`);
          });
        });
      },
    };
  }

  /** Rejects as a call would, such as with the link for a missing credential. Pass a call's `ctx` itself. */
  async fetch(caller: Caller): Promise<void> {
    const lease = await this.callers.take(caller);
    let session: UpstreamSession | undefined;
    try {
      session = await lease.ready();
      this.recorders.get(lease.connection)?.();
    } catch (error) {
      // The next attempt needs a new session, since lists are read when one begins.
      if (session) lease.connection.client.renew(session);
      throw error;
    } finally {
      lease.release();
    }
  }

  /** The same outside a call: once at a time, and not soon after a failure. Never rejects. */
  tryFetch(caller: Caller & { readonly callerId: string }): Promise<void> | undefined {
    const { callerId } = caller;
    if (this.failed.has(callerId)) return undefined;
    return this.running.run(callerId, () =>
      this.fetch(caller).catch(() => void this.failed.set(callerId, true)),
    );
  }
}

/** A caller as their connection knows them outside a call. It holds no `ctx`, which would keep a call in memory. */
export function outsideCall({
  callerId = '',
  tokenInfo,
}: CallerInfo): Caller & { readonly callerId: string } {
  return { callerId, tokenInfo, clientId: `caller ${callerId}`, sessionId: undefined };
}
