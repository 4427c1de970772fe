// A replica's two connections to Redis. Neither throws or holds up a call when Redis is away.
import { Redis, type RedisOptions } from 'ioredis';
import type { Logger } from 'pino';
import { serverName } from '../config/address.js';
import { badSetup } from '../diagnostics/startup-error.js';
import type { Broadcast } from './bus.js';

/** The longest that a call waits for Redis. A connection that stays silent this long is dropped. */
const TIMEOUT_MS = 1000;
/** How often the connections are checked. An idle one would never notice that it is dead, or leads to a read-only node. */
const CHECK_MS = 2000;

const OPTIONS = {
  lazyConnect: true,
  // Nothing is kept for later: a late count or notice is worse than none.
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  maxRetriesPerRequest: 0,
  // `check` resubscribes instead, as ioredis would not retry a first subscription that failed.
  autoResubscribe: false,
  commandTimeout: TIMEOUT_MS,
  socketTimeout: TIMEOUT_MS,
  connectTimeout: 2 * TIMEOUT_MS,
  disconnectTimeout: TIMEOUT_MS / 4,
  retryStrategy: (attempt: number) => Math.min(attempt * 100, 1000),
} satisfies RedisOptions;

/** The parts that can fail separately, as under an ACL that forbids one of them. */
type Part = 'connection' | 'subscription' | 'role' | 'publish' | 'count' | 'claim';

export class RedisLink implements Broadcast {
  readonly commands: Redis;
  private readonly subscriber: Redis;
  private readonly channel: string;
  private readonly failing = new Set<Part>();
  private checks?: NodeJS.Timeout;
  private closed = false;

  constructor(
    url: string,
    /** Starts the name of every key and channel. */
    readonly namespace: string,
    private readonly log: Logger,
  ) {
    this.channel = `${namespace}:events`;
    this.commands = this.open(url, 'connection');
    this.subscriber = this.open(url, 'subscription');
    this.commands.on('ready', () => this.recover('connection'));
  }

  /** Waits for the first attempt only, and not for long. Later ones go on in the background. */
  async connect(): Promise<void> {
    this.checks = setInterval(() => this.check(), CHECK_MS).unref();
    await new Promise<void>((resolve) => {
      const subscribed = new Promise((settled) => {
        this.subscriber.on('ready', () => settled(this.subscribe())).once('close', settled);
      });
      // Failures are reported by the connections' events.
      this.subscriber.connect().catch(() => {});
      Promise.allSettled([this.commands.connect(), subscribed]).then(() => resolve());
      // A Redis that is loading its data accepts connections, but is not ready for minutes.
      setTimeout(resolve, 3 * TIMEOUT_MS).unref();
    });
  }

  /** Whether Redis answered the last time that this part asked. */
  works(part: Part): boolean {
    return this.commands.status === 'ready' && !this.failing.has(part);
  }

  /** What `command` gives, or `fallback` if Redis cannot answer. */
  async attempt<T>(part: Part, command: () => Promise<T>, fallback: T): Promise<T> {
    if (this.commands.status !== 'ready') return fallback;
    try {
      const result = await command();
      this.recover(part);
      return result;
    } catch (error) {
      // Only a refusal is this part's own failure; anything else ends the connection, which reports it.
      const { name, message } = error as Error;
      if (/\bREADONLY\b/.test(message)) this.leaveReplica();
      else if (name === 'ReplyError') this.fail(part, message);
      return fallback;
    }
  }

  send(message: string): void {
    void this.attempt('publish', () => this.commands.publish(this.channel, message), 0);
  }

  onMessage(listener: (message: string) => void): void {
    this.subscriber.on('message', (_channel, message) => listener(message));
  }

  close(): void {
    this.closed = true;
    clearInterval(this.checks);
    this.commands.disconnect();
    this.subscriber.disconnect();
  }

  private open(url: string, part: Part): Redis {
    let redis: Redis;
    try {
      const { protocol, hostname } = new URL(url);
      // A provider that serves many databases at one address tells them apart by the server's name.
      const tls = protocol === 'rediss:' ? { servername: serverName(hostname) } : undefined;
      redis = new Redis(url, { ...OPTIONS, tls });
    } catch {
      // The error would quote the URL, password and all.
      throw badSetup(
        'config-invalid',
        'cluster.redisUrl is not a valid URL. Write redis://user:password@host:6379, with the password percent-encoded.',
      );
    }
    // Only the message: the error of a failed login carries the command, and so the password.
    redis.on('error', (error: NodeJS.ErrnoException) => this.fail(part, error.message || error.code));
    redis.on('close', () => this.fail(part, 'the connection closed'));
    return redis;
  }

  private async check(): Promise<void> {
    // Subscribing again does no harm, serves as a ping, and retries a subscription that was refused.
    if (this.subscriber.status === 'ready') void this.subscribe();
    if (this.commands.status !== 'ready') return;
    // An ACL may forbid INFO, and then only a refused write shows a replica.
    const info = await this.commands.info('replication').catch(() => '');
    if (/^role:slave/m.test(info)) this.leaveReplica();
    else this.recover('role');
  }

  /** After a failover the old node stays up as a replica, while the address leads to the new one. */
  private leaveReplica(): void {
    if (this.closed) return;
    this.fail('role', 'the node is a replica; cluster.redisUrl must lead to the primary');
    for (const redis of [this.commands, this.subscriber])
      if (redis.status === 'ready') redis.disconnect(true);
  }

  private subscribe(): Promise<void> {
    return this.subscriber.subscribe(this.channel).then(
      () => this.recover('subscription'),
      (error: Error) => this.fail('subscription', error.message),
    );
  }

  private fail(part: Part, message = 'unknown'): void {
    if (this.failing.size === 0 && !this.closed) {
      // A server that does not know a command answers with its arguments.
      const { password } = this.commands.options;
      const reason = password ? message.replaceAll(password, '***') : message;
      this.log.warn({ reason }, 'Redis is unavailable; rate limits and change notices hold per replica');
    }
    this.failing.add(part);
  }

  private recover(part: Part): void {
    if (this.failing.delete(part) && this.failing.size === 0) this.log.info('Redis is back');
  }
}
