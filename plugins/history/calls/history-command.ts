// The command `history`.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Command,
  type CommandContext,
  formatTable,
  inject,
  OPTIONS,
  StoreError,
  ToolError,
  usageError,
} from 'flowforge-mcp';
import type { Options } from '../options.js';
import { limitIn, sinceIn } from './flags.js';
import { CallHistory } from './history.js';
import { CALL_HEADS, cell, cellsOf, inertJson, jsonOf, tellGaps, tellIfEmpty } from './terminal.js';
import type { CallFilter, CallRow } from './types.js';

const TABLE_ROWS = 50;
const PAGE_ROWS = 1000;
const FOLLOW_MS = 250;

type Texts = Partial<Record<'id' | 'since' | 'caller' | 'tool' | 'limit', string>>;
type Context = CommandContext<Texts & Partial<Record<'failed' | 'follow' | 'json' | 'csv', boolean>>>;

@Command({
  name: 'history',
  description: 'Show the recorded calls, newest first.',
  args: { '[id]': "show one call in full, by a row's ID or a requestId" },
  flags: {
    '--since <time>': 'such as 1h, 7d or 2027-01-31T09:00Z',
    '--caller <caller>': "a key's name, or a person's sub, email or name",
    '--tool <glob>': 'the name of a tool, prompt or resource',
    '--failed': 'only failures and refusals',
    '--limit <count>': `how many (default: ${TABLE_ROWS}, and all for --json and --csv)`,
    '--follow': 'show the latest, oldest first, and then each new one',
    '--json': 'print one JSON object a line',
    '--csv': 'print CSV, without arguments or results',
  },
  example: "history --since 1h --tool 'shop_*' --failed",
})
export class ShowHistory {
  constructor(
    @inject(CallHistory) private readonly history: CallHistory,
    @inject(OPTIONS) private readonly options: Options,
  ) {}

  async run(ctx: Context): Promise<void> {
    const { id, caller, tool, failed, follow, json, csv, ...texts } = ctx.input;
    if (csv && (json || follow)) throw usageError('--csv goes with neither --json nor --follow.');
    if (id !== undefined && (csv || follow || failed || (caller ?? tool ?? texts.since ?? texts.limit)))
      throw usageError('An id names one call, so it goes with no flag but --json.');
    const [filter, limit] = [{ since: sinceIn(texts.since), caller, tool, failed }, limitIn(texts.limit)];
    if (!follow) await tellGaps(ctx, this.history, filter.since);
    const hasHistory = await tellIfEmpty(ctx, this.history, this.options);
    if (id !== undefined) return this.showOne(ctx, id);
    if (csv) return ctx.stream(this.history.csv(filter, { limit }));
    if (follow) return ctx.stream(this.follow(ctx, filter, limit));
    if (json) return ctx.stream(this.json(filter, limit));
    if (hasHistory) await ctx.stream(this.table(ctx, filter, limit ?? TABLE_ROWS));
  }

  private async showOne({ input, print }: Context, id: string): Promise<void> {
    const one = await this.history.get(id);
    const records = one ? [one] : [];
    if (!one) for await (const record of this.history.scan({ requestId: id })) records.push(record);
    if (records.length === 0)
      throw new ToolError(
        `The history has no call "${cell(id)}". To see the latest, run: flowforge-mcp history`,
      );
    for (const record of records) print(inertJson(jsonOf(record), input.json ? undefined : 2));
  }

  private async *json(filter: CallFilter, limit: number | undefined): AsyncIterable<string> {
    for await (const record of this.history.scan(filter, { limit })) yield `${inertJson(jsonOf(record))}\n`;
  }

  private async *table(ctx: Context, filter: CallFilter, limit: number): AsyncIterable<string> {
    let heads = [CALL_HEADS];
    for await (const { rows } of this.pages(ctx, filter, limit)) {
      if (rows.length > 0) yield `${formatTable([...heads, ...rows.map(cellsOf)])}\n`;
      else if (heads.length > 0) ctx.tell('No recorded call matches.');
      heads = [];
    }
  }

  /** Says so if it leaves rows out that the user did not ask it to. */
  private async *pages({ input, tell }: Context, filter: CallFilter, limit: number) {
    let cursor: string | undefined;
    for (let left = limit; left > 0; left -= PAGE_ROWS) {
      const page = await this.history.page(filter, { limit: Math.min(left, PAGE_ROWS), cursor });
      yield page;
      cursor = page.next;
      if (!cursor) return;
    }
    if (input.limit === undefined) tell(`Only the newest ${limit} are shown. For more, give --limit.`);
  }

  private async *follow(ctx: Context, filter: CallFilter, limit: number | undefined): AsyncIterable<string> {
    const ids: string[] = [];
    let head = '0';
    const earlier = limit ?? (filter.since === undefined ? TABLE_ROWS : Number.POSITIVE_INFINITY);
    for await (const page of this.pages(ctx, filter, earlier)) {
      ids.push(...page.rows.map(({ id }) => id));
      head = page.head;
    }
    const widths = [6, 20, 20, 28, 17, 7, 6];
    const line = (cells: readonly string[]) =>
      `${cells
        .map((text, at) => text.padEnd(widths[at] ?? 0))
        .join('  ')
        .trimEnd()}\n`;
    if (!ctx.input.json) yield line(CALL_HEADS);
    for await (const some of this.arrivals(ctx, filter, head, ids))
      for await (const record of this.history.getAll(some.reverse()))
        yield ctx.input.json ? `${inertJson(jsonOf(record))}\n` : line(cellsOf(record.row));
  }

  /** `first`, and then the ids of each set of new rows. It tells of new gaps, and waits for a store that is away. */
  private async *arrivals({ tell }: Context, filter: CallFilter, start: string, first: string[]) {
    yield first;
    let [head, isAway] = [start, false];
    let told: string[] = [];
    const look = async () => {
      told = await tellGaps({ tell }, this.history, filter.since, told);
      return this.history.newer(filter, head);
    };
    for (;;) {
      const found = await look().catch((error) => {
        if (!(error instanceof StoreError && error.code === 'unavailable')) throw error;
        if (!isAway) tell(`${error.message} Still following.`);
      });
      isAway = !found;
      head = found?.head ?? head;
      yield found?.rows.map(({ id }: CallRow) => id) ?? [];
      if (!found?.hasMore) await sleep(FOLLOW_MS);
    }
  }
}
