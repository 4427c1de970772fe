// Counts what the kept results take, in a table that every process on the store shares.
import { inject, type Migration, OPTIONS, Service, Store, type Tables } from 'flowforge-mcp';
import type { Options } from './options.js';

/** One kept result. `caller` is empty without authentication. */
export interface Usage {
  readonly id: string;
  readonly caller: string;
  readonly bytes: number;
  readonly chunks: number;
  readonly expires_at: number;
}

export class QuotaExceeded extends Error {}

const MIGRATIONS: Migration[] = [
  async (db) => {
    await db.schema
      .createTable('usage')
      .addColumn('id', 'text', (column) => column.primaryKey())
      .addColumn('caller', 'text')
      .addColumn('bytes', 'bigint')
      .addColumn('chunks', 'integer')
      .addColumn('expires_at', 'bigint')
      .execute();
    await db.schema.createIndex('usage_by_caller').on('usage').columns(['caller', 'expires_at']).execute();
  },
];

@Service()
export class Quota {
  private readonly tables: Tables<{ usage: Usage }>;

  constructor(
    @inject(Store) store: Store,
    @inject(OPTIONS) private readonly options: Options,
  ) {
    this.tables = store.tables('quota', MIGRATIONS);
  }

  /**
   * Counts a new result, and gives the older ones that must be deleted to make room. Those are always the same
   * caller's, so that nobody can push out another's. @throws QuotaExceeded
   */
  reserve(result: Usage): Promise<Usage[]> {
    const { totalBytes, callerBytes } = this.options;
    return this.tables.write(async (db, sql) => {
      await db.deleteFrom('usage').where('expires_at', '<=', Date.now()).execute();
      const own = db.selectFrom('usage').where('caller', '=', result.caller);
      const sumOf = async (rows: typeof own) =>
        Number((await rows.select(sql`sum(bytes)`.as('sum')).executeTakeFirstOrThrow()).sum);
      const room = Math.min(
        totalBytes - (await sumOf(db.selectFrom('usage'))),
        callerBytes - (await sumOf(own)),
      );
      let lacking = result.bytes - room;
      const evicted: Usage[] = [];
      for (const old of lacking > 0 ? await own.selectAll().orderBy('expires_at').execute() : []) {
        if (lacking <= 0) break;
        lacking -= old.bytes;
        evicted.push(old);
      }
      if (lacking > 0)
        throw new QuotaExceeded(
          result.bytes > callerBytes ? 'it is over results.callerBytes' : 'results.totalBytes is used up',
        );
      for (const { id } of evicted) await db.deleteFrom('usage').where('id', '=', id).execute();
      await db.insertInto('usage').values(result).execute();
      return evicted;
    });
  }

  /** @throws QuotaExceeded if a later result has taken this one's room */
  async confirm(id: string): Promise<void> {
    const row = await this.tables.read((db) =>
      db.selectFrom('usage').select('id').where('id', '=', id).executeTakeFirst(),
    );
    if (!row) throw new QuotaExceeded('your later results have taken its room');
  }

  async release(id: string): Promise<void> {
    await this.tables.write((db) => db.deleteFrom('usage').where('id', '=', id).execute());
  }
}
