// Keeps the clients that registered dynamically. One that nobody has signed in to can displace only its like.
import { inject, type Migration, Service, Store, type Tables } from 'flowforge-mcp';
import { digest } from '../tokens.js';

const KEEP_MS = 30 * 86_400_000;

/** `owner` is a digest: of the address that registered the client, or once it is `used`, of its first person. */
type Schema = { clients: { id: string; metadata: string; owner: string; used: number; expires: number } };

const MIGRATIONS: Migration[] = [
  async (db) => {
    await db.schema
      .createTable('clients')
      .addColumn('id', 'text', (column) => column.primaryKey())
      .addColumn('owner', 'text')
      .addColumn('used', 'integer')
      .addColumn('expires', 'bigint')
      .addColumn('metadata', 'text')
      .execute();
    await db.schema
      .createIndex('clients_by_owner')
      .on('clients')
      .columns(['used', 'owner', 'expires'])
      .execute();
    await db.schema.createIndex('clients_by_expiry').on('clients').column('expires').execute();
  },
];

/** Any other id is a metadata document's URL, or nobody's. */
const isRegistrable = (id: string) => /^[\w-]{1,64}$/.test(id);

@Service()
export class Registrations {
  /** `unused` is for all addresses together. `perPerson` counts those that a person was the first to sign in to. */
  private readonly most = { unused: 5000, perPerson: 200 };
  private readonly tables: Tables<Schema>;

  constructor(@inject(Store) store: Store) {
    this.tables = store.tables('registrations', MIGRATIONS);
  }

  /** When there is no room, the network that has the most unused clients loses its oldest. */
  async add(id: string, metadata: object, network: string): Promise<void> {
    const now = Date.now();
    const row = {
      id,
      metadata: JSON.stringify(metadata),
      owner: digest(network),
      used: 0,
      expires: now + KEEP_MS,
    };
    await this.tables.write(async (db) => {
      await db.deleteFrom('clients').where('expires', '<=', now).execute();
      await db.insertInto('clients').values(row).execute();
      const unused = db.selectFrom('clients').where('used', '=', 0);
      const { count } = await unused.select(db.fn.countAll().as('count')).executeTakeFirstOrThrow();
      if (Number(count) <= this.most.unused) return;
      const largest = unused
        .select('owner')
        .groupBy('owner')
        .orderBy(db.fn.countAll(), 'desc')
        .orderBy(db.fn.min('expires'))
        .limit(1);
      const oldest = unused.select('id').where('owner', '=', largest).orderBy('expires').limit(1);
      await db.deleteFrom('clients').where('id', '=', oldest).execute();
    });
  }

  async find(id: string): Promise<Record<string, unknown> | undefined> {
    if (!isRegistrable(id)) return undefined;
    const row = await this.tables.read((db) =>
      db
        .selectFrom('clients')
        .select('metadata')
        .where('id', '=', id)
        .where('expires', '>', Date.now())
        .executeTakeFirst(),
    );
    return row && JSON.parse(row.metadata);
  }

  /** Keeps a client that is getting tokens until well after they end, so that it can then sign in again. */
  async keep(id: string, sub: string, tokenMs: number): Promise<void> {
    if (!isRegistrable(id)) return;
    const [owner, expires] = [digest(sub), Date.now() + tokenMs + KEEP_MS];
    await this.tables.write(async (db) => {
      const client = db.updateTable('clients').where('id', '=', id);
      await client.set({ expires }).execute();
      const first = await client.set({ owner, used: 1 }).where('used', '=', 0).executeTakeFirst();
      if (!first.numUpdatedRows) return;
      const own = db.selectFrom('clients').select('id').where('used', '=', 1).where('owner', '=', owner);
      const surplus = own.orderBy('expires', 'desc').limit(this.most.perPerson).offset(this.most.perPerson);
      await db.deleteFrom('clients').where('id', 'in', surplus).execute();
    });
  }
}
