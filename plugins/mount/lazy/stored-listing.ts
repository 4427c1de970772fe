// Keeps a mounted command's last listing in the store. The format is in docs/lazy-start.md.

import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type KeyValues, type Logger, z } from 'flowforge-mcp';
import { digestOf } from '../listing/listing.js';
import { messageOf } from '../no-answer.js';
import { DAY_MS } from '../options.js';
import { declaredVariables } from '../transports/environment.js';
import { LIST_NAMES } from '../upstream/lists.js';
import type { UpstreamSettings } from '../upstream-settings.js';

/** Hosts that share a store may have different entries under one name, as with different `--mount` files. */
const KEYS = [0, 1, 2, 3].map((slot) => `last-listing:${slot}`);
const KEPT_MS = 7 * DAY_MS;
const MAX_CHARS = 8 * 2 ** 20;
/** A store that is locked or unreachable must not hold up a start or a shutdown for long. */
const WAIT_MS = 3000;

const listingSchema = z.object({
  capabilities: z.array(z.string()),
  description: z.string().optional(),
  instructions: z.string().optional(),
  lists: z.record(z.enum(LIST_NAMES), z.array(z.unknown())),
});
const rowSchema = z.object({
  version: z.literal(1),
  entry: z.string(),
  listedAt: z.number(),
  /** The listing's JSON. */
  listing: z.string().max(MAX_CHARS),
});

/** All that a server lists, with secrets masked. */
export type WholeListing = z.output<typeof listingSchema>;
export type DatedListing = WholeListing & { readonly listedAt: number };
type Row = z.output<typeof rowSchema>;

/** Tells entries apart by all that a server is given. `undefined` if its `envFile` cannot be read. */
export function entryDigest(upstream: UpstreamSettings): string | undefined {
  const { command, args, cwd = '.', roots, protocol } = upstream.options;
  try {
    const variables = Object.entries(declaredVariables(upstream)).sort(([a], [b]) => (a < b ? -1 : 1));
    return digestOf([
      command,
      args,
      resolve(upstream.folder, cwd),
      variables,
      roots,
      ...(protocol ? [protocol] : []),
    ]);
  } catch {
    return undefined;
  }
}

/** Whether a listing of this date must be renewed. One from the future was dated by a wrong clock. */
export function isOld(listedAt: number): boolean {
  const age = Date.now() - listedAt;
  return age < 0 || age > DAY_MS;
}

/** No method rejects: without the store, the server only starts eagerly. */
export class StoredListing {
  private saving: Promise<void> = Promise.resolve();
  private unsaved?: { readonly entry: string; readonly json: string | undefined };
  private lastFailure?: string;

  /** `store` must encrypt, since an entry's digest could confirm a guess at a secret in it. */
  constructor(
    private readonly store: KeyValues,
    private readonly log: Logger,
    /** Whether it only replaces a listing that is there, and so never creates the store. */
    private readonly onlyReplaces: boolean,
  ) {}

  load(entry: string): Promise<DatedListing | undefined> {
    const read = async () => {
      const row = (await this.slots()).findLast(({ row }) => row?.entry === entry)?.row;
      const listing = row && listingSchema.safeParse(JSON.parse(row.listing)).data;
      return listing && { ...listing, listedAt: row.listedAt };
    };
    return this.attempt(() => inTime(read()));
  }

  /** Replaces the entry's listing. Without one, or with one that is too large, it deletes the earlier one. */
  save(entry: string, json: string | undefined): void {
    const isQueued = this.unsaved !== undefined;
    this.unsaved = { entry, json: json && json.length <= MAX_CHARS ? json : undefined };
    if (!isQueued) this.saving = this.saving.then(() => this.attempt(() => this.write()));
  }

  /** Resolves once what was saved has been written. It does not wait for a store that has failed. */
  async flush(): Promise<void> {
    if (this.lastFailure === undefined) await this.attempt(() => inTime(this.saving));
  }

  private async write(): Promise<void> {
    const { entry = '', json } = this.unsaved ?? {};
    this.unsaved = undefined;
    const slots = await this.slots();
    const own = slots.filter(({ row }) => row?.entry === entry);
    const slot = json === undefined ? undefined : (own.pop() ?? (this.onlyReplaces ? undefined : slots[0]));
    const row = { version: 1, entry, listedAt: Date.now(), listing: json };
    if (slot) await this.store.set(slot.key, row, { ttlMs: KEPT_MS, isCache: true });
    for (const { key } of own) await this.store.delete(key);
  }

  /** The free ones first, and then the oldest. */
  private async slots(): Promise<{ key: string; row?: Row }[]> {
    const found = await this.store.list('last-listing:', { limit: KEYS.length });
    return KEYS.map((key) => ({
      key,
      row: rowSchema.safeParse(found.find((one) => one.key === key)?.value).data,
    })).sort((a, b) => (a.row?.listedAt ?? 0) - (b.row?.listedAt ?? 0));
  }

  private async attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      const result = await work();
      this.lastFailure = undefined;
      return result;
    } catch (error) {
      const message = error instanceof SyntaxError ? 'It is damaged.' : messageOf(error);
      if (message !== this.lastFailure)
        this.log.warn(`The server's listing cannot be remembered, so it starts with the host: ${message}`);
      this.lastFailure = message;
      return undefined;
    }
  }
}

function inTime<T>(work: Promise<T>): Promise<T> {
  const late = async () => {
    await sleep(WAIT_MS, undefined, { ref: false });
    throw new Error(`The store did not answer within ${WAIT_MS / 1000} s.`);
  };
  return Promise.race([work, late()]);
}
