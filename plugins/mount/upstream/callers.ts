import type { Context, Roots } from 'flowforge-mcp';
import { NoAnswer } from '../no-answer.js';
import type { Dialer } from './dialer.js';
import { Link } from './link.js';

type Who = Pick<Context, 'callerId' | 'sessionId' | 'clientId'>;

/** Whether credentials or a session prove who this is. */
export function isIdentified({ callerId, sessionId }: Who): boolean {
  return (callerId ?? sessionId) !== undefined;
}

interface Lease {
  readonly link: Link;
  users: number;
  timer?: NodeJS.Timeout;
}

/** For `perCaller`: a link for each caller, opened on first use and closed when idle. */
export class Callers {
  /** In the order of their last use. */
  private readonly leases = new Map<string, Lease>();
  private readonly closing = new Set<Promise<void>>();

  constructor(
    private readonly dialer: Dialer,
    private readonly roots: Roots | undefined,
  ) {}

  /** The caller's link, which stays open at least until `release` is called. */
  take(who: Who): { link: Link; release(): void } {
    if (!isIdentified(who)) {
      const fix = 'Set "auth" in the config, or connect over stdio or in a 2025 session';
      throw new NoAnswer('refused', `it has "perCaller", and nothing tells this caller from others. ${fix}`);
    }
    const caller = who.clientId;
    const lease = this.leases.get(caller) ?? this.open();
    this.leases.delete(caller);
    this.leases.set(caller, lease);
    clearTimeout(lease.timer);
    lease.users++;
    const release = () => {
      if (--lease.users > 0 || this.leases.get(caller) !== lease) return;
      lease.timer = setTimeout(() => this.end(caller), this.dialer.target.options.idleMs).unref();
    };
    return { link: lease.link, release };
  }

  async close(): Promise<void> {
    for (const caller of [...this.leases.keys()]) this.end(caller);
    await Promise.all(this.closing);
  }

  private open(): Lease {
    const { maxCallers } = this.dialer.target.options;
    if (this.leases.size >= maxCallers) {
      const idle = [...this.leases].find(([, { users }]) => users === 0);
      if (!idle)
        throw new NoAnswer('refused', `${maxCallers} callers are using it (maxCallers). Try again later`);
      this.end(idle[0]);
    }
    const link = new Link(
      this.dialer,
      {
        // What a server asks as it starts must come before any call does. If it were taken for the caller's question,
        // a remote caller's roots would replace the folders that the operator gave a file server.
        prepare: async (session) => {
          if (!session.isModern) await session.request('ping').catch(() => {});
        },
        down: ({ message, details }) =>
          this.dialer.log.warn({ stderr: details.stderr }, `a caller's own connection is down: ${message}`),
      },
      this.roots,
    );
    void link.connect();
    return { link, users: 0 };
  }

  private end(caller: string): void {
    const lease = this.leases.get(caller);
    if (!lease) return;
    this.leases.delete(caller);
    clearTimeout(lease.timer);
    const closing = lease.link.close().finally(() => this.closing.delete(closing));
    this.closing.add(closing);
  }
}
