import { onTestFinished, vi } from 'vitest';
import { SqliteConnection } from '../../core/store/sqlite-connection.js';

/** Has every commit to SQLite in this process fail, until the result is called. */
export function fillDisk() {
  const { begin, command } = SqliteConnection.prototype;
  const writing = new WeakSet<SqliteConnection>();
  const begun = vi.spyOn(SqliteConnection.prototype, 'begin').mockImplementation(function (
    this: SqliteConnection,
    mode,
  ) {
    writing[mode === 'write' ? 'add' : 'delete'](this);
    return begin.call(this, mode);
  });
  const spy = vi.spyOn(SqliteConnection.prototype, 'command').mockImplementation(async function (
    this: SqliteConnection,
    sql,
  ) {
    if (sql === 'commit' && writing.has(this)) throw Object.assign(new Error(), { code: 'SQLITE_FULL' });
    return command.call(this, sql);
  });
  const restore = () => {
    for (const one of [begun, spy]) one.mockRestore();
  };
  onTestFinished(restore);
  return restore;
}
