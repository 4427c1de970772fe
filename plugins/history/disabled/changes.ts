// Disables and enables tools in the store, for the commands and the console.
import { revise, type Store, ToolError } from 'flowforge-mcp';
import { includes, matcherOf, quoted } from './patterns.js';
import { type DisabledRow, disabledTables, type Pattern, selectDisabled } from './table.js';

const MAX_PATTERNS = 1000;

/** Gives the new row. A pattern that is already there gets a new time, so that hosts say again what it matches. */
export function disable(store: Store, { pattern, kind }: Pattern, by: string): Promise<DisabledRow> {
  return revise(disabledTables(store), async (db) => {
    await db.deleteFrom('disabled').where('pattern', '=', pattern).where('kind', '=', kind).execute();
    if ((await selectDisabled(db)).length >= MAX_PATTERNS)
      throw new ToolError(
        `${MAX_PATTERNS} names and globs are disabled, which is the limit. Replace some with a glob, or exclude them in the config.`,
      );
    const row = {
      pattern,
      kind,
      disabled_by: by.replaceAll('\0', '').slice(0, 200),
      disabled_at: Date.now(),
    };
    await db.insertInto('disabled').values(row).execute();
    return row;
  });
}

/** A tool stays disabled, as a wider glob covers it. */
class StillDisabled extends ToolError {
  /** For the console. */
  readonly status = 409;
}

/**
 * Removes the rows that `isLifted` picks, by default all that `wanted` includes. Gives those and the others.
 * `formerName` is the one tool's, if `wanted` is a name.
 * @throws StillDisabled, and then changes nothing.
 */
export async function enable(
  store: Store,
  wanted: Pattern,
  { formerName, isLifted }: { formerName?: string; isLifted?: (row: Pattern) => boolean } = {},
): Promise<{ lifted: DisabledRow[]; left: DisabledRow[] }> {
  const tables = disabledTables(store);
  const picks =
    isLifted ??
    ((row: Pattern) => includes(wanted, row) || (row.kind === 'name' && row.pattern === formerName));
  const split = (rows: readonly DisabledRow[]) => {
    const [lifted, left] = [rows.filter(picks), rows.filter((row) => !picks(row))];
    // A glob that was disabled can always be lifted, or two that overlap could hold each other.
    const isOwnRow = lifted.some(
      ({ pattern, kind }) => pattern === wanted.pattern && (isLifted || kind !== 'name'),
    );
    const wider =
      wanted.kind === 'name'
        ? matcherOf(left)({ listing: { name: wanted.pattern }, formerName })
        : left.filter((row) => includes(row, wanted));
    if (wider.length === 0 || isOwnRow) return { lifted, left };
    throw new StillDisabled(
      `${quoted([wanted])} stays disabled by ${quoted(wider)}. Enable that instead, and disable what should stay off.`,
    );
  };
  // A read first, so that a needless `enable` creates no store.
  const before = split(await tables.read(selectDisabled));
  if (before.lifted.length === 0) return before;
  return revise(tables, async (db) => {
    const now = split(await selectDisabled(db));
    for (const { pattern, kind } of now.lifted)
      await db.deleteFrom('disabled').where('pattern', '=', pattern).where('kind', '=', kind).execute();
    return now;
  });
}
