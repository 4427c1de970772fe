// The tables of the history. docs/history-format.md describes them, as they are a format.
import type { Db, Migration, Store, Tables } from 'flowforge-mcp';

/** `lines.pool`. Each pool has its own share of the size limit, so that a flood of refusals pushes out no call. */
export const POOLS = { calls: 0, refusals: 1 } as const;
export type Pool = keyof typeof POOLS;

/** `lines.counts`: how usage and the timeline count a line. */
export const COUNTS = { not: 0, success: 1, failure: 2 } as const;

/** Usage is summed for each run of this many lines. */
export const BLOCK_LINES = 32_768;
/** One line in this many is in an index of its own, which tells how the lines are spread over time. */
export const SAMPLE_LINES = 1024;

/** The columns of `lines` that hold a label's id. */
export const DIMENSIONS = ['name', 'caller', 'status'] as const;
export type Dimension = (typeof DIMENSIONS)[number];

export type LineRow = Record<Dimension, number> & {
  /** Rises in the order of the commits, in all processes, and is never used again. */
  seq: number;
  time: number;
  pool: number;
  counts: number;
  micros: number;
  chars: number;
  /** See `requestKey`. */
  request: number;
  parent: number | null;
  /** About what the row and its index entries take. */
  bytes: number;
  /** JSON: the audit line, and its details without payloads. */
  json: string;
};

export type Sums = { calls: number; failures: number; micros: number; chars: number; last: number };

/** The last `seq` and label id that were given, and the bytes in use. */
export type State = Record<Pool | 'payloads' | 'seq' | 'label', number>;

export type Schema = {
  state: State;
  lines: LineRow;
  payloads: { seq: number; bytes: number; value: Buffer };
  labels: { id: number; digest: string; kind: string; json: string; lines: number; last: number };
  blocks: { block: number; first: number; last: number };
  totals: Sums & { label: number; block: number };
  traffic: { step: number; time: number; json: string };
  gaps: { first: number; last: number; lines: number };
  /** Each process's last batch, so that one whose commit went unanswered is not written twice. */
  writers: { id: string; batch: number; time: number };
};

export type CallDb = Db<Schema>;
export type Sql = Parameters<Migration>[1];

function createTables(isPostgres: boolean): Migration {
  return async (db, sql) => {
    const table = (name: keyof Schema, numbers: string[], texts: string[] = []) =>
      [...numbers, ...texts].reduce(
        (made, column) => made.addColumn(column, texts.includes(column) ? 'text' : 'bigint'),
        db.schema.createTable(name),
      );
    const keyed = (name: keyof Schema, key: string[], numbers: string[], texts?: string[]) =>
      table(name, numbers, texts).addPrimaryKeyConstraint(`${name}_key`, key as never[]);
    // In SQLite only an `integer` key is the row's own id, and it has 64 bits.
    const numbered = (name: keyof Schema, key: string, numbers: string[], texts?: string[]) =>
      table(name, numbers, texts).addColumn(key, isPostgres ? 'bigint' : 'integer', (it) => it.primaryKey());
    const index = (name: string, columns: string[]) =>
      db.schema.createIndex(`lines_by_${name}`).on('lines').columns(columns);
    const facts = ['time', 'pool', ...DIMENSIONS, 'counts', 'micros', 'chars', 'request', 'parent', 'bytes'];
    const sums = ['calls', 'failures', 'micros', 'chars', 'last'];

    for (const statement of [
      table('state', ['seq', 'label', 'calls', 'refusals', 'payloads']),
      db.insertInto('state').values({ seq: 0, label: 0, calls: 0, refusals: 0, payloads: 0 }),
      numbered('lines', 'seq', facts, ['json']),
      index('time', ['pool', 'time', 'seq']),
      ...DIMENSIONS.map((one) => index(one, [one, 'time', ...DIMENSIONS.filter((it) => it !== one), 'seq'])),
      index('request', ['request']),
      index('parent', ['parent']).where(sql<boolean>`parent is not null`),
      index('sample', ['time']).where(sql<boolean>`seq % ${sql.lit(SAMPLE_LINES)} = 0`),
      numbered('payloads', 'seq', ['bytes']).addColumn('value', 'bytea'),
      numbered('labels', 'id', ['lines', 'last'], ['digest', 'kind', 'json']),
      db.schema.createIndex('labels_by_digest').on('labels').column('digest').unique(),
      db.schema.createIndex('labels_by_kind').on('labels').column('kind'),
      numbered('blocks', 'block', ['first', 'last']),
      keyed('totals', ['label', 'block'], ['label', 'block', ...sums]).modifyEnd(
        sql.raw(isPostgres ? '' : 'without rowid'),
      ),
      keyed('traffic', ['step', 'time'], ['step', 'time'], ['json']),
      keyed('gaps', ['first'], ['first', 'last', 'lines']),
      keyed('writers', ['id'], ['batch', 'time'], ['id']),
    ])
      await statement.execute();
  };
}

export function callTables(store: Store): Tables<Schema> {
  return store.tables('calls', [createTables(/^postgres(ql)?:/i.test(store.location ?? ''))]);
}

export function stateOf(db: CallDb): Promise<State> {
  const query = db.selectFrom('state').select(['seq', 'label', 'calls', 'refusals', 'payloads']);
  return query.executeTakeFirstOrThrow();
}
