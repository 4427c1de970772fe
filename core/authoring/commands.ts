// What plugins' commands share: their user, their errors and their output.
import { userInfo } from 'node:os';
import { StartupError } from '../diagnostics/startup-error.js';
import type { Store } from './store.js';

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

/** A mistake in what was typed, which exits with status 2. */
export function usageError(message: string): StartupError {
  return new StartupError('config', message, { id: 'usage' });
}

const UNIT_SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** `90d` or `12h` in milliseconds. `undefined` unless it is a whole number above 0 and one of s, m, h, d and w. */
export function parseDuration(text: string): number | undefined {
  const [, count, unit = ''] = /^(\d{1,6})([a-z])$/.exec(text) ?? [];
  return Number(count) * (UNIT_SECONDS[unit] ?? 0) * 1000 || undefined;
}

/** In ISO 8601, to the second. */
export function formatTime(epochMs: number | null): string | null {
  return epochMs === null ? null : new Date(epochMs).toISOString().replace(/\.\d+/, '');
}

/** Rows as text, in columns. */
export function formatTable(rows: readonly (readonly string[])[]): string {
  const widths = rows[0]?.map((_, at) => rows.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0));
  const line = (row: readonly string[]) => row.map((cell, at) => cell.padEnd(widths?.[at] ?? 0)).join('  ');
  return rows.map((row) => line(row).trimEnd()).join('\n');
}

/** The system's name for the user of this process. Not from the environment, which that user chooses. */
export function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a uid that has no name.
    return `uid ${process.getuid?.()}`;
  }
}
