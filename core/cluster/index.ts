// What replicas share through Redis: change notices, rate limits and single-use ids.
import { InMemoryServerEventBus, type ServerEventBus } from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
import { type Claims, createClaims } from './claims.js';
import { createLimiter, type Limiter } from './limiter.js';

export type { Limiter } from './limiter.js';

export interface ClusterOptions {
  /** Without it the host stands alone, and Redis's client is not loaded. */
  readonly redisUrl?: string;
  readonly callsPerMinute?: number;
  /** Hosts with the same name are replicas; others can use the same Redis undisturbed. */
  readonly name: string;
  readonly log: Logger;
}

export interface Cluster extends Claims {
  /** Delivers here at once, and to the other replicas through Redis. */
  readonly bus: ServerEventBus;
  /** Delivers only here. */
  readonly localBus: Pick<ServerEventBus, 'publish'>;
  /** Only with `callsPerMinute`. */
  readonly limiter?: Limiter;
  close(): Promise<void>;
}

/** Succeeds with Redis down too: the replica then works alone until Redis is back. */
export async function joinCluster({ redisUrl, callsPerMinute, name, log }: ClusterOptions): Promise<Cluster> {
  const local = new InMemoryServerEventBus((err) => log.error({ err }, 'a change notice was not delivered'));
  const link = redisUrl
    ? new (await import('./redis-link.js')).RedisLink(redisUrl, `flowforge-mcp:${name}`, log)
    : undefined;
  const bus = link ? (await import('./bus.js')).shareBus(local, link) : local;
  const limiter = callsPerMinute === undefined ? undefined : await createLimiter(callsPerMinute, link);
  await link?.connect();
  return { bus, localBus: local, limiter, ...createClaims(link), close: async () => link?.close() };
}
