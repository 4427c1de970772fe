// Requests from a command to running hosts: one row for each host, which the host takes and then answers.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Db, Tables } from 'flowforge-mcp';
import { isAlive, type Schema } from './table.js';
import type { HostAnswer, RunningHost } from './types.js';

const CHECK_MS = 100;
/** A row outlives its sender's wait by this long, as the clocks of two machines may differ. */
const GRACE_MS = 60_000;
const TAKEN_AT_ONCE = 20;

export type Request = Pick<Schema['requests'], 'id' | 'kind' | 'input'>;
export type Answer = { readonly value: unknown } | { readonly error: string };

export async function ask(
  tables: Tables<Schema>,
  hosts: readonly RunningHost[],
  { kind, input }: Omit<Request, 'id'>,
  timeoutMs: number,
): Promise<HostAnswer[]> {
  if (hosts.length === 0) return [];
  const sent = hosts.map((host) => ({ id: randomUUID(), host }));
  const ids = sent.map(({ id }) => id);
  const common = { kind, input, state: 'sent', expires_at: Date.now() + timeoutMs + GRACE_MS } as const;
  const rows = sent.map(({ id, host }) => ({ ...common, id, host: host.id }));
  await tables.write((db) => db.insertInto('requests').values(rows).execute());

  const deadline = performance.now() + timeoutMs;
  const isAwaited = ({ state, isRunning }: Progress) => state !== 'answered' && isRunning;
  do await sleep(CHECK_MS);
  while (performance.now() < deadline && (await tables.read((db) => progressOf(db, ids))).some(isAwaited));

  // In one transaction, so that no host takes a request after it has been reported as withdrawn.
  const last = await tables.write(async (db) => {
    const progress = await progressOf(db, ids);
    await db.deleteFrom('requests').where('id', 'in', ids).execute();
    return new Map(progress.map((one) => [one.id, one]));
  });
  return sent.map(({ id, host }) => ({ host, ...answerIn(last.get(id), timeoutMs) }));
}

type Progress = Pick<Schema['requests'], 'id' | 'state' | 'answer'> & { readonly isRunning: boolean };

async function progressOf(db: Db<Schema>, ids: readonly string[]): Promise<Progress[]> {
  const hosts = await db.selectFrom('hosts').select(['id', 'seen_at']).execute();
  const running = new Set(hosts.filter(isAlive).map(({ id }) => id));
  const rows = await db.selectFrom('requests').selectAll().where('id', 'in', ids).execute();
  return rows.map((row) => ({ ...row, isRunning: running.has(row.host) }));
}

function answerIn(progress: Progress | undefined, timeoutMs: number): Answer {
  if (progress?.answer) return JSON.parse(progress.answer);
  if (!progress?.isRunning) return { error: 'It stopped running, or using this store, before it answered.' };
  const sequel =
    progress.state === 'taken' ? 'It has begun, and may yet finish.' : 'The request was withdrawn.';
  return { error: `It did not answer within ${timeoutMs / 1000} s. ${sequel}` };
}

/** It looks before it writes, so that an idle host never locks the store. */
export async function takeRequests(tables: Tables<Schema>, host: string): Promise<Request[]> {
  const waiting = (db: Db<Schema>) =>
    db
      .selectFrom('requests')
      .select('id')
      .where('host', '=', host)
      .where('state', '=', 'sent')
      .where('expires_at', '>', Date.now())
      .limit(TAKEN_AT_ONCE);
  if (!(await tables.read((db) => waiting(db).executeTakeFirst()))) return [];
  return tables.write((db) =>
    db
      .updateTable('requests')
      .set({ state: 'taken' })
      .where('id', 'in', waiting(db))
      .returning(['id', 'kind', 'input'])
      .execute(),
  );
}

export async function writeAnswer(db: Db<Schema>, id: string, answer: string): Promise<void> {
  await db.updateTable('requests').set({ state: 'answered', answer }).where('id', '=', id).execute();
}
