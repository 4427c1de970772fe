import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { serverName } from '../config/address.js';
import type { TaskSettings } from '../config/tasks.js';
import type { Task } from './record.js';
import { RedisRecords } from './redis-records.js';
import type { Change, Handlers, TaskStore } from './store.js';

const BEAT_MS = 500;
/** A replica that has been silent this long is taken for dead. */
const LEASE_MS = 10_000;
const PATIENCE_MS = 5000;

/**
 * Tasks in Redis, and a BullMQ queue for each replica. Whether a tool will read its request's headers shows only as
 * it runs, so a task stays with the replica that has them. The others take over its queue if it dies.
 */
export class BullmqStore implements TaskStore {
  readonly self = randomUUID();
  readonly isDurable = true;
  private readonly redis: Redis;
  private readonly records: RedisRecords;
  private readonly queues = new Map<string, Queue<{ id: string }>>();
  private readonly closing = new AbortController();
  private working: { worker: Worker; connection: Redis; beating: Promise<void> } | undefined;
  private sweeping: Promise<void> | undefined;
  /** After an outage every lease has run out, so the others get until then to renew theirs. */
  private lenientUntil = 0;
  private isBeating = false;

  constructor(
    url: string,
    /** Starts the name of every key. */
    private readonly prefix: string,
    private readonly settings: TaskSettings,
    private readonly log: Logger,
  ) {
    const { protocol, hostname } = new URL(url);
    this.redis = new Redis(url, {
      tls: protocol === 'rediss:' ? { servername: serverName(hostname) } : undefined,
      // A request is told at once that Redis is away, and no write is sent twice.
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      maxRetriesPerRequest: 0,
      commandTimeout: PATIENCE_MS,
      socketTimeout: PATIENCE_MS,
      retryStrategy: (attempt) => Math.min(attempt * 100, 1000),
      // After a failover the old node stays up as a replica, while the address leads to the new one.
      reconnectOnError: ({ message }) => message.includes('READONLY'),
    });
    // The cluster's own connection reports an outage.
    this.redis.on('error', () => {});
    this.records = new RedisRecords(this.redis, prefix, settings, log);
  }

  get isReachable(): boolean {
    return this.isBeating && this.redis.status === 'ready';
  }

  /** Succeeds with Redis down too. */
  async open(handlers: Handlers): Promise<void> {
    await once(this.redis, 'ready', { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {});
    const connection = this.redis.duplicate({
      enableOfflineQueue: true,
      autoResendUnfulfilledCommands: true,
      maxRetriesPerRequest: null,
      commandTimeout: undefined,
      socketTimeout: undefined,
    });
    connection.on('error', () => {});
    const worker = new Worker<{ id: string }>(this.self, ({ data }) => handlers.run(data.id), {
      connection,
      prefix: `${this.prefix}:queue`,
      concurrency: this.settings.concurrency,
      runRetryDelay: 1000,
      // Its checks of the server would print advice to the console.
      skipVersionCheck: true,
    });
    worker.on('error', () => {});
    await this.beat(handlers);
    this.working = { worker, connection, beating: this.keepBeating(handlers) };
  }

  create(task: Task): Promise<void> {
    return this.records.create(task);
  }

  read(id: string): Promise<Task | undefined> {
    return this.records.read(id);
  }

  canChange(): boolean {
    return true;
  }

  change(id: string, change: Change, mustFit?: boolean): Promise<Task | undefined> {
    return this.records.change(id, change, mustFit);
  }

  async enqueue({ id, holder, runId }: Task & { readonly runId: string }): Promise<void> {
    const options = { jobId: `${id}-${runId}`, removeOnComplete: true, removeOnFail: true };
    await this.queueOf(holder).add('run', { id }, options);
  }

  async recall({ id, holder }: Task): Promise<void> {
    const key = `${this.prefix}:recalled:${holder}`;
    await Promise.all([this.redis.sadd(key, id), this.redis.pexpire(key, LEASE_MS)]);
  }

  async isAlive(holder: string): Promise<boolean> {
    if (holder === this.self || !this.isBeating || Date.now() < this.lenientUntil) return true;
    return (await this.redis.exists(this.leaseOf(holder))) === 1;
  }

  async pause(): Promise<void> {
    if (this.isReachable) await this.working?.worker.pause(true);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([this.working?.beating, this.sweeping]);
    // So the others take over at once.
    await this.redis.del(this.leaseOf(this.self)).catch(() => {});
    await Promise.allSettled([
      this.working?.worker.close(true),
      ...[...this.queues.values()].map((queue) => queue.close()),
    ]);
    this.working?.connection.disconnect();
    this.redis.disconnect();
  }

  private async keepBeating(handlers: Handlers): Promise<void> {
    const { signal } = this.closing;
    while (await sleep(BEAT_MS, true, { signal }).catch(() => false)) await this.beat(handlers);
  }

  private async beat(handlers: Handlers): Promise<void> {
    try {
      const [hadLease, , , recalled] = await Promise.all([
        this.redis.exists(this.leaseOf(this.self)),
        this.redis.set(this.leaseOf(this.self), '', 'PX', LEASE_MS),
        this.redis.sadd(`${this.prefix}:replicas`, this.self),
        this.redis.spop(`${this.prefix}:recalled:${this.self}`, 1000),
      ]);
      if (!hadLease && this.working) this.lenientUntil = Date.now() + LEASE_MS;
      this.isBeating = true;
      for (const id of recalled) handlers.release(id);
      // Not awaited: taking over a long queue must not cost this replica its own lease.
      this.sweeping ??= this.sweep(handlers)
        .catch(() => this.log.warn('the tasks of a replica that is gone could not be taken over yet'))
        .finally(() => {
          this.sweeping = undefined;
        });
    } catch {
      if (this.isBeating || !this.working)
        this.log.warn('Redis is unavailable for tasks; no new one is started');
      this.isBeating = false;
    }
  }

  private async sweep(handlers: Handlers): Promise<void> {
    // Those with a queue here too: another replica may have struck one off already.
    const replicas = await this.redis.smembers(`${this.prefix}:replicas`);
    for (const holder of new Set([...replicas, ...this.queues.keys()])) {
      if (await this.isAlive(holder)) continue;
      const queue = this.queueOf(holder);
      for (const job of await queue.getJobs(['active', 'waiting'], 0, -1, true)) {
        if (this.closing.signal.aborted) return;
        if (job?.data.id) await handlers.adopt(job.data.id, holder);
      }
      // It may only have been slow, and be filling its queue again.
      if (await this.isAlive(holder)) continue;
      await queue.obliterate({ force: true });
      await this.redis.srem(`${this.prefix}:replicas`, holder);
      this.queues.delete(holder);
      await queue.close();
    }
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
