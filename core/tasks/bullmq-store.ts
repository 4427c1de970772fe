// Tasks in Redis, with a BullMQ queue for each replica. A task stays with the replica that accepted it, which alone
// has its request's headers.
import { once } from 'node:events';
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { serverName } from '../config/address.js';
import type { TaskSettings } from '../config/tasks.js';
import { LEASE_MS } from './leases.js';
import { type OpenTask, revisionOf } from './record.js';
import { RedisRecords } from './redis-records.js';
import type { Lease, TaskStore } from './store.js';

const TIMEOUT_MS = 5000;
const RELEASED = 'released';

export class BullmqStore extends RedisRecords implements TaskStore {
  readonly isDurable = true;
  rollbacks = 0;
  private lastRunId: string | undefined;
  private readonly queues = new Map<string, Queue<{ id: string }>>();
  /** For the worker, and for the subscription by which other replicas see that this one is still connected. */
  private connections: Redis[] = [];
  private worker: Worker | undefined;

  constructor(
    url: string,
    prefix: string,
    private readonly self: string,
    private readonly settings: TaskSettings,
    private readonly key: string | undefined,
  ) {
    super(connect(url), prefix, settings.callerBytes);
  }

  get isConnected(): boolean {
    return this.redis.status === 'ready';
  }

  /** Succeeds with Redis down too. */
  async open(run: (id: string) => Promise<void>): Promise<void> {
    await once(this.redis, 'ready', { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => {});
    const patient = () =>
      this.redis
        .duplicate({
          enableOfflineQueue: true,
          autoResendUnfulfilledCommands: true,
          maxRetriesPerRequest: null,
          commandTimeout: undefined,
          socketTimeout: undefined,
        })
        .on('error', () => {});
    const [connection, presence] = [patient(), patient()];
    this.connections = [connection, presence];
    // An ACL may forbid it. Then only the lease shows that this replica lives.
    presence.subscribe(this.leaseOf(this.self)).catch(() => {});
    this.worker = new Worker<{ id: string }>(this.self, ({ data }) => run(data.id), {
      connection,
      prefix: `${this.prefix}:queue`,
      concurrency: this.settings.concurrency,
      runRetryDelay: 1000,
      // Its checks of the server would print advice to the console.
      skipVersionCheck: true,
    }).on('error', () => {});
  }

  async listedUnder(holder: string): Promise<Map<string, number>> {
    // Another replica's queue gives the order in which its tasks arrived.
    const jobs =
      holder === this.self ? [] : await this.queueOf(holder).getJobs(['active', 'waiting'], 0, -1, true);
    const listed = new Map(jobs.flatMap((job) => (job?.data.id ? [[job.data.id, 0]] : [])));
    for (const [id, revision] of Object.entries(await this.redis.hgetall(`${this.prefix}:listed:${holder}`)))
      listed.set(id, Number(revision));
    return listed;
  }

  async secret(): Promise<string | undefined> {
    return this.key;
  }

  async renewLease(): Promise<void> {
    const { runId } = await this.server();
    const [, wasMissing] = await Promise.all([
      this.redis.set(this.leaseOf(this.self), '', 'PX', LEASE_MS),
      this.redis.hset(`${this.prefix}:renewals`, this.self, `${Date.now()} ${runId}`),
      this.redis.sadd(`${this.prefix}:replicas`, this.self),
    ]);
    if (this.lastRunId !== undefined && (wasMissing || runId !== this.lastRunId)) this.rollbacks++;
    this.lastRunId = runId;
  }

  async leases(): Promise<Lease[]> {
    const others = (await this.redis.smembers(`${this.prefix}:replicas`)).filter((one) => one !== this.self);
    const leaseOf = async (holder: string, server: ReturnType<BullmqStore['server']>): Promise<Lease> => {
      const [{ runId, uptimeMs }, isFresh, renewal, subscribers] = await Promise.all([
        server,
        this.redis.exists(this.leaseOf(holder)),
        this.redis.hget(`${this.prefix}:renewals`, holder),
        this.redis.pubsub('NUMSUB', this.leaseOf(holder)).catch(() => []),
      ]);
      const isConnected = Number(subscribers[1]) > 0;
      if (renewal === RELEASED) return { holder, ageMs: undefined, isConnected, predatesRestart: false };
      const [renewedAt = Date.now(), renewedOn] = renewal?.split(' ') ?? [];
      // Redis's clock says whether it has lapsed, as the replicas' clocks may differ.
      const ageMs = isFresh ? 0 : Math.min(uptimeMs, Math.max(LEASE_MS + 1, Date.now() - Number(renewedAt)));
      return { holder, ageMs, isConnected, predatesRestart: !!renewedOn && !!runId && renewedOn !== runId };
    };
    const server = this.server();
    return Promise.all(others.map((holder) => leaseOf(holder, server)));
  }

  async removeHost(holder: string): Promise<void> {
    const queue = this.queueOf(holder);
    await queue.obliterate({ force: true });
    await this.redis.srem(`${this.prefix}:replicas`, holder);
    await this.redis.hdel(`${this.prefix}:renewals`, holder);
    this.queues.delete(holder);
    await queue.close();
  }

  async enqueue(task: OpenTask): Promise<void> {
    const options = { jobId: `${task.id}-${revisionOf(task)}`, removeOnComplete: true, removeOnFail: true };
    await this.queueOf(this.self).add('run', { id: task.id }, options);
  }

  pause(): void {
    this.worker?.pause(true).catch(() => {});
  }

  async close(): Promise<void> {
    await Promise.allSettled([
      this.redis.del(this.leaseOf(this.self)),
      this.redis.hset(`${this.prefix}:renewals`, this.self, RELEASED),
      this.worker?.close(true),
      ...[...this.queues.values()].map((queue) => queue.close()),
    ]);
    for (const connection of [this.redis, ...this.connections]) connection.disconnect();
  }

  /** `runId` changes when Redis restarts. It is empty if an ACL forbids INFO. */
  private async server(): Promise<{ runId: string; uptimeMs: number }> {
    const info = await this.redis.info('server').catch(() => '');
    const seconds = /^uptime_in_seconds:(\d+)/m.exec(info)?.[1] ?? Infinity;
    return { runId: /^run_id:(\w+)/m.exec(info)?.[1] ?? '', uptimeMs: 1000 * Number(seconds) };
  }

  private queueOf(holder: string): Queue<{ id: string }> {
    const queue =
      this.queues.get(holder) ??
      new Queue<{ id: string }>(holder, {
        connection: this.redis,
        prefix: `${this.prefix}:queue`,
        skipVersionCheck: true,
        skipWaitingForReady: true,
      }).on('error', () => {});
    this.queues.set(holder, queue);
    return queue;
  }

  private leaseOf(holder: string): string {
    return `${this.prefix}:lease:${holder}`;
  }
}

function connect(url: string): Redis {
  const { protocol, hostname } = new URL(url);
  const redis = new Redis(url, {
    tls: protocol === 'rediss:' ? { servername: serverName(hostname) } : undefined,
    // A request is told at once that Redis is away, and no write is sent twice.
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    commandTimeout: TIMEOUT_MS,
    socketTimeout: TIMEOUT_MS,
    retryStrategy: (attempt) => Math.min(attempt * 100, 1000),
    // After a failover the old node stays up as a replica, while the address leads to the new one.
    reconnectOnError: ({ message }) => message.includes('READONLY'),
  });
  // The cluster's own connection reports an outage.
  return redis.on('error', () => {});
}
