// One caller's subscriptions to a server. They move to the caller's new connection when a credential is replaced.
import type { Subscription } from 'flowforge-mcp';
import type { Caller, CallerConnection } from './caller-connection.js';
import type { PoolLease } from './client-pool.js';

export class CallerSubscriptions {
  /** Each, with what ends it on the connection that it is on. */
  private readonly all = new Map<Subscription, AbortController | undefined>();
  /** Keeps their connection open. Unset while the caller lacks a credential. */
  private lease?: PoolLease<CallerConnection>;

  constructor(
    public caller: Caller,
    private readonly onEmpty: () => void,
  ) {}

  /** Rejects if the server refuses. */
  async add(subscription: Subscription, lease: PoolLease<CallerConnection>): Promise<void> {
    this.moveTo(lease);
    const leave = () => {
      subscription.signal.removeEventListener('abort', leave);
      this.all.get(subscription)?.abort();
      if (!this.all.delete(subscription) || this.all.size > 0) return;
      this.suspend();
      this.onEmpty();
    };
    subscription.signal.addEventListener('abort', leave);
    await this.start(subscription, lease.connection).catch((error) => {
      leave();
      throw error;
    });
  }

  moveTo(lease: PoolLease<CallerConnection>): void {
    const { connection } = lease;
    this.caller = connection.caller;
    if (this.lease?.connection === connection) return;
    this.suspend();
    this.lease = lease.share();
    // These subscribers already have their response, so a refusal cannot be reported to them.
    for (const subscription of this.all.keys()) this.start(subscription, connection).catch(() => {});
  }

  /** Stops their updates and lets their connection go, unless it is of this version. */
  suspend(unlessVersion?: string): void {
    if (!this.lease || this.lease.connection.version === unlessVersion) return;
    for (const stop of this.all.values()) stop?.abort();
    this.lease.release();
    this.lease = undefined;
  }

  private start(subscription: Subscription, { client }: CallerConnection): Promise<void> {
    const stop = new AbortController();
    this.all.set(subscription, stop);
    return client.subscribe({ ...subscription, signal: stop.signal });
  }
}
