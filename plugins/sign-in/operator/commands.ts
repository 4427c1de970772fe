// What the commands for keys and blocks share: their need of a store, and their output.
import { StartupError, type Store } from 'flowforge-mcp';

/** A mistake in what was typed, which exits with status 2. */
export function usageError(message: string): StartupError {
  return new StartupError('config', message, { id: 'usage' });
}

/** The default store is the system user's, so a command run as another user would change the wrong one. */
export function requireSharedStore({ isExplicit, location }: Store): void {
  if (isExplicit && location !== undefined) return;
  const problem = isExplicit
    ? "The config's store is ':memory:', which no running host shares with this command."
    : 'This command needs `store` in the config, so that it and the running hosts use the same one.';
  throw new StartupError(
    'config',
    `${problem} Give a SQLite file's path, such as ./flowforge.db, or a postgres:// URL, and restart the hosts.`,
  );
}

/** A caller as the operator has typed it. */
export function callerIn(typed: string): string {
  const caller = typed.trim();
  if (/^\P{Cc}{1,512}$/u.test(caller)) return caller;
  throw usageError(
    "Give a key's name, or a person's sub, email or ISSUER#SUB: one line of up to 512 characters.",
  );
}

export function timeOf(epochMs: number | null): string | null {
  return epochMs === null ? null : new Date(epochMs).toISOString().replace(/\.\d+/, '');
}

/** Rows as text, in columns. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths = rows[0]?.map((_, at) => rows.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0));
  const line = (row: readonly string[]) => row.map((cell, at) => cell.padEnd(widths?.[at] ?? 0)).join('  ');
  return rows.map((row) => line(row).trimEnd()).join('\n');
}
