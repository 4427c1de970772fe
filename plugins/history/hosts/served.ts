// The stored lists of the tools that each config's hosts last served.
import type { Db, HostStatus, ServedTool } from 'flowforge-mcp';
import { isSameConfig, type Schema } from './table.js';

const MAX_CONFIGS = 20;

/** A source that is down keeps the tools that it had. */
export async function writeServed(
  db: Db<Schema>,
  { configFile: config = '', sources }: HostStatus,
  now: readonly ServedTool[],
): Promise<void> {
  const old = await db.selectFrom('served').select('tools').where('config', '=', config).executeTakeFirst();
  const absent = sources.filter(({ state, tools }) => state !== 'up' && tools === 0).map(({ name }) => name);
  const kept = toolsIn(old).filter(({ plugin }) => absent.includes(plugin));
  const change = { changed_at: Date.now(), tools: JSON.stringify(distinct([...kept, ...now])) };
  await db
    .insertInto('served')
    .values({ config, ...change })
    .onConflict((conflict) => conflict.column('config').doUpdateSet(change))
    .execute();
  const latest = db.selectFrom('served').select('config').orderBy('changed_at', 'desc').limit(MAX_CONFIGS);
  await db.deleteFrom('served').where('config', 'not in', latest).execute();
}

/** This config's, or if no host of it has run, those of all the others. */
export async function readServed(db: Db<Schema>, configFile?: string): Promise<ServedTool[] | undefined> {
  const rows = await db.selectFrom('served').selectAll().orderBy('changed_at').execute();
  const own = rows.findLast(({ config }) => isSameConfig(config, configFile));
  return rows.length === 0 ? undefined : distinct((own ? [own] : rows).flatMap(toolsIn));
}

function toolsIn(row: { readonly tools: string } | undefined): ServedTool[] {
  return row ? JSON.parse(row.tools) : [];
}

function distinct(tools: readonly ServedTool[]): ServedTool[] {
  return [...new Map(tools.map((one) => [one.tool, one])).values()];
}
