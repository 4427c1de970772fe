// The rate limit of `limits.callsPerMinute`, counted in this process or across replicas.
import type { RateLimiterAbstract, RateLimiterRes } from 'rate-limiter-flexible';
import type { RedisLink } from './redis-link.js';

export interface Limiter {
  /** Counts `calls` against a caller's minute. Gives the seconds to wait if that is too many. */
  take(callerId: string, calls: number): Promise<number | undefined>;
}

/** Counts in windows of a minute, each opened by a caller's first call. */
export async function createLimiter(callsPerMinute: number, link?: RedisLink): Promise<Limiter> {
  const window = { points: callsPerMinute, duration: 60 };
  // The package's index would load some thirty stores.
  const { default: InMemory } = await import('rate-limiter-flexible/lib/RateLimiterMemory.js');
  const local = asLimiter(new InMemory(window));
  if (!link) return local;

  const { default: InRedis } = await import('rate-limiter-flexible/lib/RateLimiterRedis.js');
  const shared = asLimiter(
    new InRedis({ ...window, storeClient: link.commands, keyPrefix: `${link.namespace}:calls` }),
  );
  return {
    async take(callerId, calls) {
      // Counted in this process too, so that losing Redis does not reset a caller's count.
      const alone = await local.take(callerId, calls);
      return link.attempt('count', () => shared.take(callerId, calls), alone);
    },
  };
}

function asLimiter(store: RateLimiterAbstract): Limiter {
  return {
    take: (callerId, calls) =>
      store.consume(callerId, calls).then(
        () => undefined,
        (refusal: RateLimiterRes | Error) => {
          if (refusal instanceof Error) throw refusal;
          return Math.max(1, Math.ceil(refusal.msBeforeNext / 1000));
        },
      ),
  };
}
