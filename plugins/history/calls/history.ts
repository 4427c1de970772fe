// The service that answers questions about recorded calls. It only reads.
import { inject, OPTIONS, Service, Store, type Tables, ToolError } from 'flowforge-mcp';
import type { Options } from '../options.js';
import { type Conditions, conditionsOf } from './conditions.js';
import { CSV_HEADER, csvOf } from './csv.js';
import { recordOf, type Stored } from './entry.js';
import { findNewer, findOlder, type Position, type Search } from './find.js';
import { MOST_GAPS, readGaps } from './gaps.js';
import { PayloadCipher } from './payloads.js';
import { oldestKept } from './prune.js';
import { Recorder } from './recorder.js';
import { callTables, type Schema, stateOf } from './schema.js';
import { chunks, isIn, tuples } from './sql.js';
import { trafficSince } from './timeline.js';
import type {
  CallFilter,
  CallPage,
  CallQueries,
  CallRecord,
  CallRow,
  CsvOptions,
  Gap,
  NewCalls,
  Timeline,
  Usage,
} from './types.js';
import { usageSince } from './usage.js';

const PAGE_ROWS = 50;
const MOST_ROWS = 1000;
/** A scan reads payloads too, so it takes few rows at a time. */
const SCAN_ROWS = 200;
const END = Number.MAX_SAFE_INTEGER;

@Service()
export class CallHistory implements CallQueries {
  readonly keepsPayloads: boolean;
  private readonly tables: Tables<Schema>;

  constructor(
    @inject(Store) private readonly store: Store,
    @inject(OPTIONS) private readonly options: Options,
    @inject(Recorder) private readonly recorder: Recorder,
  ) {
    this.keepsPayloads = options.payloads;
    this.tables = callTables(store);
  }

  async page(filter: CallFilter, options: { limit?: number; cursor?: string } = {}): Promise<CallPage> {
    const search = this.searchOf(filter, await this.conditions(filter), options.limit ?? PAGE_ROWS);
    const [head = search.head, ...before] = options.cursor ? numbersIn(options.cursor, 3) : [];
    const from = before.length > 0 ? (before as Position) : search.before;
    const found = await findOlder(this.tables, { ...search, head, before: from, limit: search.limit + 1 });
    const shown = found.slice(0, search.limit);
    return {
      rows: await this.rows(seqsOf(shown), filter),
      head: String(head),
      ...(found.length > shown.length && { next: [head, ...(shown.at(-1) as Position)].join('-') }),
    };
  }

  async newer(filter: CallFilter, head: string, options: { limit?: number } = {}): Promise<NewCalls> {
    const [given] = numbersIn(head, 1) as [number];
    const { seq } = await this.tables.read(stateOf);
    if (seq === given) return { rows: [], head, hasMore: false };
    // A store that was replaced numbers its lines anew.
    const after = given > seq ? 0 : given;
    const search = this.searchOf(filter, await this.conditions(filter), options.limit ?? MOST_ROWS);
    const { seqs, reached } = await this.tables.read((db, sql) => findNewer(db, sql, search, after));
    const rows = (await this.rows(seqs, filter)).reverse().sort((a, b) => b.time - a.time);
    return { rows, head: String(reached), hasMore: reached < search.head };
  }

  async get(id: string): Promise<CallRecord | undefined> {
    const [record] = /^[1-9]\d{0,14}$/.test(id) ? await this.records([Number(id)], {}, true) : [];
    return record && record.row.time >= this.start() ? record : undefined;
  }

  async *scan(filter: CallFilter, { limit = END }: { limit?: number } = {}): AsyncIterable<CallRecord> {
    for await (const seqs of this.everyMatch(filter, limit))
      for (const some of chunks(seqs, SCAN_ROWS)) yield* await this.records(some, filter, true);
  }

  async *csv(
    filter: CallFilter,
    { limit = END, edit = (row) => row }: CsvOptions = {},
  ): AsyncIterable<string> {
    let header = CSV_HEADER;
    // The header waits for the first rows, so that a bad filter fails before anything is sent.
    for await (const seqs of this.everyMatch(filter, limit)) {
      yield header + csvOf((await this.rows(seqs, filter)).map(edit));
      header = '';
    }
  }

  usage({ since }: { since?: number } = {}): Promise<Usage> {
    return this.tables.read((db, sql) => usageSince(db, sql, this.start(since)));
  }

  async timeline({ since }: { since: number }): Promise<Timeline> {
    const traffic = await this.tables.read((db, sql) => trafficSince(db, sql, timeOf(since), this.start()));
    return { ...traffic, gaps: await this.gaps({ since }) };
  }

  async gaps({ since }: { since?: number } = {}): Promise<Gap[]> {
    const start = this.start(since);
    const stored = await this.tables.read((db) => readGaps(db, start));
    const unstored = (await this.recorder.unstoredGaps()).filter(({ to }) => to >= start);
    return [...stored, ...unstored].sort((a, b) => a.from - b.from).slice(-MOST_GAPS);
  }

  /** As `get`, for many rows. */
  async *getAll(ids: readonly string[]): AsyncIterable<CallRecord> {
    for (const some of chunks(ids, SCAN_ROWS)) yield* await this.records(some.map(Number), {}, true);
  }

  /** Whether no line was ever recorded. */
  async isEmpty(): Promise<boolean> {
    return (await this.tables.read(stateOf)).seq === 0;
  }

  /** Lines that are too old are left out even before a host has deleted them. */
  private start(since = 0): number {
    return Math.max(timeOf(since), this.options.isOn ? oldestKept(this.options.days) : 0);
  }

  private conditions(filter: CallFilter): Promise<Conditions> {
    return this.tables.read((db, sql) => conditionsOf(db, sql, filter));
  }

  private searchOf({ since, until = END }: CallFilter, conditions: Conditions, limit: number): Search {
    const before: Position = [Math.min(timeOf(until) + 1, END), 0];
    const rows = Math.min(Math.max(Math.floor(limit) || 1, 1), MOST_ROWS);
    return { ...conditions, since: this.start(since), before, limit: rows };
  }

  /** Gives at least one list, which may be empty. */
  private async *everyMatch(filter: CallFilter, limit: number): AsyncIterable<number[]> {
    const search = this.searchOf(filter, await this.conditions(filter), MOST_ROWS);
    let before: Position | undefined = search.before;
    for (let left = limit; before && left > 0; left -= MOST_ROWS) {
      const found = await findOlder(this.tables, { ...search, before, limit: Math.min(left, MOST_ROWS) });
      yield seqsOf(found);
      before = found[MOST_ROWS - 1];
    }
  }

  private async rows(seqs: readonly number[], filter: CallFilter): Promise<CallRow[]> {
    return (await this.records(seqs, filter, false)).map(({ row }) => row);
  }

  /** In the order of `seqs`, without those that were pruned meanwhile or whose request's id only hashes alike. */
  private async records(
    seqs: readonly number[],
    filter: CallFilter,
    hasPayloads: boolean,
  ): Promise<CallRecord[]> {
    if (seqs.length === 0) return [];
    const { lines, payloads } = await this.tables.read(async (db, sql) => {
      const chosen = isIn(sql, 'seq', seqs);
      const encrypted = db.selectFrom('payloads').select(['seq', 'value']).where(chosen);
      return {
        lines: new Map(
          await tuples<[number, Stored]>(sql, db.selectFrom('lines').where(chosen), 'seq, json'),
        ),
        payloads: new Map(
          (hasPayloads ? await encrypted.execute() : []).map(({ seq, value }) => [seq, value]),
        ),
      };
    });
    const cipher = payloads.size > 0 ? await PayloadCipher.forReading(this.store) : undefined;
    return seqs.flatMap((seq) => {
      const [stored, value] = [lines.get(seq), payloads.get(seq)];
      const differs = (key: 'requestId' | 'parent') =>
        filter[key] !== undefined && filter[key] !== stored?.[0][key];
      if (!stored || differs('requestId') || differs('parent')) return [];
      return recordOf(seq, stored, value && cipher?.decrypt(seq, value));
    });
  }
}

function seqsOf(positions: readonly Position[]): number[] {
  return positions.map(([, seq]) => seq);
}

/** A time as the databases take it: a whole number that is neither negative nor too large. */
function timeOf(time: number): number {
  return Math.min(Math.max(Math.ceil(time) || 0, 0), END);
}

function numbersIn(cursor: string, count: number): number[] {
  const parts = cursor.split('-');
  if (parts.length === count && parts.every((part) => /^\d{1,15}$/.test(part))) return parts.map(Number);
  throw new ToolError('This is not a cursor that the history gave. Start again from the first page.');
}
