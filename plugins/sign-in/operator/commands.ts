// What the commands for keys and blocks share: their errors and their output.
import { StartupError } from 'flowforge-mcp';

/** A mistake in what was typed, which exits with status 2. */
export function usageError(message: string): StartupError {
  return new StartupError('config', message, { id: 'usage' });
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
