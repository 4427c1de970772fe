import { onTestFinished, vi } from 'vitest';
import { SqliteConnection } from '../../core/store/sqlite-connection.js';

/** Has every commit to SQLite in this process fail, until the result is called. */
export function fillDisk() {
  const { command } = SqliteConnection.prototype;
  const writing = new WeakSet<SqliteConnection>();
  const spy = vi.spyOn(SqliteConnection.prototype, 'command').mockImplementation(async function (
    this: SqliteConnection,
    sql,
  ) {
    if (sql.includes('begin')) writing[sql.includes('immediate') ? 'add' : 'delete'](this);
    if (sql === 'commit' && writing.has(this)) throw Object.assign(new Error(), { code: 'SQLITE_FULL' });
    return command.call(this, sql);
  });
  onTestFinished(() => spy.mockRestore());
  return () => spy.mockRestore();
}
