// Remembers which callers were recently given the marker.
import { createHash } from 'node:crypto';
import { type Call, inject, Service, Site, Store } from 'flowforge-mcp';
import { LRUCache } from 'lru-cache';

const HOUR_MS = 3_600_000;
/** A model may hold a file for as long as its conversation lasts. */
export const REMEMBER_MS: number = 24 * HOUR_MS;
/** Each record lasts this much longer, so that a caller's next results need no write. */
const SPARE_MS = HOUR_MS;
const RETRY_MS = 10_000;
const MAX_CALLERS = 100_000;

/** What the store has under `given/HASH`. */
interface Stored {
  readonly version: 1;
  readonly until: number;
}

interface Given {
  readonly until: number;
  readonly saving?: Promise<void>;
  /** Set if the store has failed. */
  retryAt?: number;
}

/** `Site` is the same object through a host's reloads. */
const byHost = new WeakMap<Site, LRUCache<string, Given>>();

/** Without authentication all clients count as one caller, since a client that connects again cannot be recognised. */
@Service()
export class Recipients {
  private readonly given: LRUCache<string, Given>;

  constructor(
    @inject(Store) private readonly store: Store,
    @inject(Site) site: Site,
  ) {
    this.given = byHost.get(site) ?? new LRUCache({ maxSize: MAX_CALLERS, sizeCalculation: () => 1 });
    byHost.set(site, this.given);
  }

  /** Resolves once other replicas can know it. Never rejects. */
  add({ ctx, taskExpiresAt = 0 }: Call): Promise<void> | undefined {
    const [caller, now] = [ctx.callerId ?? '', Date.now()];
    // A task's result may be fetched much later.
    const needed = Math.max(now, taskExpiresAt) + REMEMBER_MS;
    const known = this.given.get(caller);
    if (known && known.until >= needed && (known.retryAt ?? Infinity) > now) return known.saving;
    const until = Math.max(needed + SPARE_MS, known?.until ?? 0);
    const failed = (err: unknown) => {
      given.retryAt = Date.now() + RETRY_MS;
      ctx.log.warn(
        { err },
        'the store failed, so only this process knows that a caller was given a redaction',
      );
    };
    const given: Given = {
      until,
      saving: this.store.isExplicit ? this.save(caller, until).catch(failed) : undefined,
    };
    this.given.set(caller, given);
    return given.saving;
  }

  /** @throws StoreError */
  async has({ ctx: { callerId = '' } }: Call): Promise<boolean> {
    const isRecent = (record: { until: number } | undefined) => (record?.until ?? 0) > Date.now();
    if (isRecent(this.given.get(callerId))) return true;
    return this.store.isExplicit && isRecent(await this.store.get<Stored>(keyOf(callerId)));
  }

  private async save(caller: string, until: number): Promise<void> {
    const key = keyOf(caller);
    const stored = await this.store.get<Stored>(key);
    if (stored && stored.until >= until) return;
    await this.store.set(key, { version: 1, until } satisfies Stored, { ttlMs: until - Date.now() });
  }
}

function keyOf(caller: string): string {
  return `given/${createHash('sha256').update(caller).digest('hex')}`;
}
