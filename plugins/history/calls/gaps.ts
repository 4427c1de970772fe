// Gaps: the times whose lines could not be recorded.
import type { CallDb } from './schema.js';
import type { Gap } from './types.js';

/** Gaps that are closer than this become one, so that a long flood makes few. */
const NEAR_MS = 60_000;
export const MOST_GAPS = 100;

export function joinGaps(one: Gap | undefined, other: Gap): Gap {
  if (!one) return other;
  return {
    from: Math.min(one.from, other.from),
    to: Math.max(one.to, other.to),
    lines: one.lines + other.lines,
  };
}

/** `gap`, if these lines were lost too. */
export function withLines(gap: Gap | undefined, lines: readonly { time: number }[]): Gap | undefined {
  return lines.reduce((sum, { time }) => joinGaps(sum, { from: time, to: time, lines: 1 }), gap);
}

export function linesLost(lines: number): string {
  return lines === 1 ? '1 line was not recorded' : `${lines} lines were not recorded`;
}

export async function addGap(db: CallDb, gap: Gap): Promise<void> {
  const near = await db
    .deleteFrom('gaps')
    .where('first', '<=', gap.to + NEAR_MS)
    .where('last', '>=', gap.from - NEAR_MS)
    .returning(['first as from', 'last as to', 'lines'])
    .execute();
  const { from, to, lines } = near.reduce<Gap>(joinGaps, gap);
  await db.insertInto('gaps').values({ first: from, last: to, lines }).execute();
}

/** The latest ones, oldest first. */
export async function readGaps(db: CallDb, since: number): Promise<Gap[]> {
  const query = db
    .selectFrom('gaps')
    .select(['first as from', 'last as to', 'lines'])
    .where('last', '>=', since);
  return (await query.orderBy('first', 'desc').limit(MOST_GAPS).execute()).reverse();
}
