// Keeps vectors in the store, by the digest of the model and the text.
import { createHash } from 'node:crypto';
import type { Logger, Migration, Store, Tables } from 'flowforge-mcp';

type Schema = { vectors: { digest: string; vector: Buffer; used_at: number } };

const MIGRATIONS: Migration[] = [
  (db) =>
    db.schema
      .createTable('vectors')
      .addColumn('digest', 'text', (column) => column.primaryKey())
      .addColumn('used_at', 'bigint', (column) => column.notNull())
      .addColumn('vector', 'bytea', (column) => column.notNull())
      .execute(),
  (db) => db.schema.createIndex('vectors_by_use').on('vectors').columns(['used_at', 'digest']).execute(),
];

/** Kept beyond those in use, for the tools of a server that is down, or of another host that shares the store. */
const SPARE_VECTORS = 10_000;
const ROWS_PER_QUERY = 500;
/** A vector's last use is noted only this often, so that most starts write nothing. */
const NOTE_USE_MS = 24 * 3_600_000;

/** No method rejects: if the store fails, vectors are computed again. */
export class VectorCache {
  private readonly tables: Tables<Schema>;
  private isFailing = false;

  constructor(
    store: Store,
    private readonly modelId: string,
    private readonly log: Logger,
    private readonly spare = SPARE_VECTORS,
  ) {
    this.tables = store.tables('embeddings', MIGRATIONS);
  }

  /** The vectors that it has for these texts. */
  async read(texts: readonly string[]): Promise<Map<string, Float32Array>> {
    const found = new Map<string, Float32Array>();
    await this.attempt(async () => {
      for (let start = 0; start < texts.length; start += ROWS_PER_QUERY) {
        const wanted = new Map(
          texts.slice(start, start + ROWS_PER_QUERY).map((text) => [this.digest(text), text]),
        );
        const rows = await this.tables.read((db) =>
          db
            .selectFrom('vectors')
            .selectAll()
            .where('digest', 'in', [...wanted.keys()])
            .execute(),
        );
        for (const { digest, vector } of rows)
          found.set(wanted.get(digest) as string, new Float32Array(Uint8Array.from(vector).buffer));
        const old = rows.flatMap(({ digest, used_at }) => (Date.now() - used_at > NOTE_USE_MS ? digest : []));
        if (old.length === 0) continue;
        await this.tables.write((db) =>
          db.updateTable('vectors').set({ used_at: Date.now() }).where('digest', 'in', old).execute(),
        );
      }
    });
    return found;
  }

  write(vectors: ReadonlyMap<string, Float32Array>): Promise<void> {
    const rows = [...vectors].map(([text, { buffer, byteOffset, byteLength }]) => ({
      digest: this.digest(text),
      used_at: Date.now(),
      vector: Buffer.from(buffer, byteOffset, byteLength),
    }));
    return this.attempt(async () => {
      await this.tables.write((db) =>
        db
          .insertInto('vectors')
          .values(rows)
          .onConflict((conflict) =>
            conflict.column('digest').doUpdateSet(({ ref }) => ({
              used_at: ref('excluded.used_at'),
              vector: ref('excluded.vector'),
            })),
          )
          .execute(),
      );
      this.isFailing = false;
    });
  }

  /** Deletes the least recently used vectors, past `inUse` and the spare ones. */
  trim(inUse: number): Promise<void> {
    return this.attempt(() =>
      this.tables.write((db) => {
        const newest = db
          .selectFrom('vectors')
          .select('digest')
          .orderBy('used_at', 'desc')
          .limit(inUse + this.spare);
        return db.deleteFrom('vectors').where('digest', 'not in', newest).execute();
      }),
    );
  }

  private digest(text: string): string {
    return createHash('sha256').update(`${this.modelId}\n${text}`).digest('base64url');
  }

  private async attempt(work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
    } catch (error) {
      const { code, message } = error as Error & { code?: string };
      if (!this.isFailing && code !== 'closed')
        this.log.warn(
          `The tools' vectors are not cached, and will be computed again at the next start. ${message}`,
        );
      this.isFailing = true;
    }
  }
}
