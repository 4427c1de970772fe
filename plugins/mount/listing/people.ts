// Keeps people's listings in memory and in the store, so that restarts, replicas and `lock` have them too.
import { KeyedQueue, type KeyValues, type Logger, z } from 'flowforge-mcp';
import { messageOf } from '../no-answer.js';
import { DAY_MS, type Options } from '../options.js';
import { digestOf, isSame, type Listing } from './listing.js';
import { type Held, ListingTable } from './table.js';

const KEPT_MS = 7 * DAY_MS;
/** A listing that has not changed is stored again no more often than this. */
const RESAVE_MS = 3_600_000;
const PERSON = 'listing-of:';
const LISTING = 'listing:';

const pointer = z.object({
  version: z.literal(1),
  server: z.string(),
  digest: z.string(),
  readAt: z.number(),
});
const stored = z.object({ version: z.literal(1), items: z.array(z.tuple([z.string(), z.string()])) });

/** While the store fails, it works from memory alone. No method rejects. */
export class People {
  readonly table: ListingTable;
  /** Tells the listings of this server from those that were read before its entry changed. */
  private readonly server: string;
  /** Those that the store is not known to have. */
  private readonly unsaved = new WeakSet<Held>();
  private readonly queue = new KeyedQueue();
  private lastFailure?: string;
  private isClosed = false;

  constructor(
    private readonly store: KeyValues,
    { url, headers, oauth, command, args, env, cwd }: Options,
    maxBytes: number,
    private readonly log: Logger,
    /** Called when anyone's listing has changed. */
    private readonly onChange: () => void,
  ) {
    this.server = digestOf([url, headers, oauth, command, args, env, cwd]);
    this.table = new ListingTable(maxBytes, this.server);
  }

  /** Takes a listing that has just been read, at once. Gives the equal one that is kept. */
  record(person: string, listing: Listing): Listing {
    const before = this.table.people.get(person);
    const isNew = !isSame(before?.listing, listing);
    if (before && !isNew && Date.now() - before.readAt < RESAVE_MS && !this.unsaved.has(before))
      return before.listing;
    const held = this.table.set(person, listing, Date.now());
    this.unsaved.add(held);
    if (isNew) this.onChange();
    void this.inTurn(person, async () => {
      const { digest, readAt } = held;
      const options = { ttlMs: KEPT_MS };
      await this.store.set(LISTING + digest, { version: 1, items: [...held.listing] }, options);
      await this.store.set(PERSON + person, { version: 1, server: this.server, digest, readAt }, options);
      this.unsaved.delete(held);
      await this.deleteUnused(before);
    });
    return held.listing;
  }

  async forget(person: string): Promise<void> {
    const before = this.table.people.get(person);
    if (!before) return;
    this.table.delete(person);
    this.onChange();
    await this.inTurn(person, async () => {
      await this.store.delete(PERSON + person);
      await this.deleteUnused(before);
    });
  }

  /** One person's listing, after a look at what another process may have stored or deleted. */
  async load(person: string): Promise<Held | undefined> {
    if (await this.follow(person)) this.onChange();
    return this.table.use(person);
  }

  /** The same for everyone, as far as there is room. */
  async loadAll(): Promise<void> {
    const rows = (await this.attempt(() => this.store.list(PERSON))) ?? [];
    const values = new Map(rows.map(({ key, value }) => [key.slice(PERSON.length), value]));
    let hasChanged = false;
    for (const person of new Set([...this.table.people.keys(), ...values.keys()])) {
      const [held, found] = [this.table.people.get(person), this.pointerIn(values.get(person))];
      const isDue = held ? held.readAt !== found?.readAt : found && this.table.hasRoom;
      if (isDue && (await this.follow(person))) hasChanged = true;
    }
    if (hasChanged) this.onChange();
  }

  /** Resolves once what was recorded has been stored. The host may close the store sooner, which is no failure. */
  async close(): Promise<void> {
    this.isClosed = true;
    const waiting = [...this.table.people].filter(([, held]) => this.unsaved.has(held));
    await Promise.all(waiting.map(([person]) => this.inTurn(person, async () => {})));
  }

  /** Takes what the store has for a person. Says whether their listing has changed. */
  private async follow(person: string): Promise<boolean> {
    const { table } = this;
    const before = table.people.get(person);
    await this.inTurn(person, async () => {
      const found = this.pointerIn(await this.store.get(PERSON + person));
      if (before && (this.unsaved.has(before) || before.readAt === found?.readAt)) return;
      const listing = found && (table.byDigest(found.digest) ?? (await this.read(found.digest)));
      // The person's connection may have brought a newer one meanwhile.
      if (table.people.get(person) !== before) return;
      if (found && listing) table.set(person, listing, found.readAt);
      else table.delete(person);
    });
    if (Date.now() - (table.people.get(person)?.readAt ?? 0) > KEPT_MS) table.delete(person);
    return table.people.get(person)?.digest !== before?.digest;
  }

  private pointerIn(value: unknown): z.output<typeof pointer> | undefined {
    const { data } = pointer.safeParse(value);
    return data?.server === this.server ? data : undefined;
  }

  private async read(digest: string): Promise<Listing | undefined> {
    const { data } = stored.safeParse(await this.store.get(LISTING + digest));
    return data && new Map(data.items);
  }

  /** If someone whom this process does not know yet has it too, theirs is read from the server again. */
  private async deleteUnused(held: Held | undefined): Promise<void> {
    if (held && !this.table.byDigest(held.digest)) await this.store.delete(LISTING + held.digest);
  }

  private inTurn(person: string, work: () => Promise<void>): Promise<void> {
    return this.queue.run(person, () => this.attempt(work));
  }

  private async attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      const message = messageOf(error);
      if (message !== this.lastFailure && !this.isClosed)
        this.log.warn(`Callers' listings are kept only in memory: ${message}`);
      this.lastFailure = message;
      return undefined;
    }
  }
}
