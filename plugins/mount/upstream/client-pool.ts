// The connections of a server with `perCaller`: one for each caller, opened on first use and closed when idle.
import type { Context, Roots } from 'flowforge-mcp';
import { NoAnswer } from '../no-answer.js';
import { UpstreamClient } from './client.js';
import type { Connector } from './connector.js';

type CallerIdentity = Pick<Context, 'callerId' | 'sessionId' | 'clientId'>;

/** Whether credentials or a session prove who this is. */
export function isIdentified({ callerId, sessionId }: CallerIdentity): boolean {
  return (callerId ?? sessionId) !== undefined;
}

interface Lease {
  readonly client: UpstreamClient;
  users: number;
  timer?: NodeJS.Timeout;
}

export class ClientPool {
  /** By caller, least recently used first. */
  private readonly leases = new Map<string, Lease>();
  private readonly closing = new Set<Promise<void>>();

  constructor(
    private readonly connector: Connector,
    private readonly roots: Roots | undefined,
  ) {}

  /** The caller's own client, which stays connected at least until `release` is called. */
  take(identity: CallerIdentity): { client: UpstreamClient; release(): void } {
    if (!isIdentified(identity)) {
      const fix = 'Set "auth" in the config, or connect over stdio or in a 2025 session';
      throw new NoAnswer('refused', `it has "perCaller", and nothing tells this caller from others. ${fix}`);
    }
    const caller = identity.clientId;
    const lease = this.leases.get(caller) ?? this.open();
    this.leases.delete(caller);
    this.leases.set(caller, lease);
    clearTimeout(lease.timer);
    lease.users++;
    const release = () => {
      if (--lease.users > 0 || this.leases.get(caller) !== lease) return;
      lease.timer = setTimeout(() => this.end(caller), this.connector.upstream.options.idleMs).unref();
    };
    return { client: lease.client, release };
  }

  async close(): Promise<void> {
    for (const caller of [...this.leases.keys()]) this.end(caller);
    await Promise.all(this.closing);
  }

  private open(): Lease {
    const { maxCallers } = this.connector.upstream.options;
    if (this.leases.size >= maxCallers) {
      const idle = [...this.leases].find(([, { users }]) => users === 0);
      if (!idle)
        throw new NoAnswer('refused', `${maxCallers} callers are using it (maxCallers). Try again later`);
      this.end(idle[0]);
    }
    const client = new UpstreamClient(
      this.connector,
      {
        // The ping lets the server's startup requests arrive before any call. If its `roots/list` were taken for a
        // question of the call, a remote caller's roots would replace the folders that the operator gave a file server.
        prepare: async (session) => {
          if (!session.isModern) await session.request('ping').catch(() => {});
        },
        down: ({ message, details }) =>
          this.connector.log.warn(
            { stderr: details.stderr },
            `a caller's own connection is down: ${message}`,
          ),
      },
      this.roots,
    );
    void client.connect();
    return { client, users: 0 };
  }

  private end(caller: string): void {
    const lease = this.leases.get(caller);
    if (!lease) return;
    this.leases.delete(caller);
    clearTimeout(lease.timer);
    const closing = lease.client.close().finally(() => this.closing.delete(closing));
    this.closing.add(closing);
  }
}
