// The secret that encrypts answers to the questions of tasks in a SQL database.
import { randomBytes } from 'node:crypto';
import { StoreError, type Tables } from '../model/tables.js';
import { StoredValues } from '../store/key-values.js';
import type { ValueTables } from '../store/value-tables.js';
import type { Db, Schema } from './sql-schema.js';

/** One of the store's encrypted values, so that the rules of `storeKey` hold for it. It expires with the tasks. */
export async function answerSecret(
  tables: Tables<Schema>,
  shared: ValueTables,
  leastMs: number,
): Promise<string> {
  const now = Date.now();
  const unfinished = (db: Db) =>
    db.selectFrom('tasks').where('is_open', '=', 1).where('expires_at', '>', now);
  const last = await tables.read((db) =>
    unfinished(db).select('expires_at').orderBy('expires_at', 'desc').limit(1).executeTakeFirst(),
  );
  const ttlMs = Math.max(leastMs, (last?.expires_at ?? 0) - now);
  const values = new StoredValues(shared, '/tasks', 'encrypted');
  const renew = () =>
    values.update('answers', (secret: string | undefined) => secret ?? randomBytes(32).toString('hex'), {
      ttlMs,
    });
  return renew().catch(async (error) => {
    if (!(error instanceof StoreError) || error.code !== 'key') throw error;
    // The store's key has changed. The secret can be replaced, unless an answer still needs it.
    const answered = await tables.read((db) =>
      unfinished(db)
        .innerJoin('records', 'records.id', 'tasks.id')
        .select('tasks.id')
        .where('text', 'like', '%"answer":{"encrypted":%')
        .executeTakeFirst(),
    );
    if (answered) throw error;
    // `values.delete` would ask for the old key.
    await shared
      .use()
      .write((db) => db.deleteFrom('entries').where('owner', '=', 'encrypted:/tasks').execute(), 'encrypted');
    return renew();
  });
}
