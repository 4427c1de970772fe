// This host's part in the store: it keeps its record up to date, and answers the requests that are sent to it.
import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import {
  clip,
  type HostControl,
  KeyedQueue,
  type Logger,
  newHolder,
  type ServedTool,
  type Store,
  type Tables,
} from 'flowforge-mcp';
import { storedRecord } from './record.js';
import { type Request, takeRequests, writeAnswer } from './requests.js';
import { writeServed } from './served.js';
import { HEARTBEAT_MS, hostTables, POLL_MS, type Schema } from './table.js';
import type { RequestHandler } from './types.js';

/** The row of a host that was killed is deleted after this long. */
const FORGET_MS = 600_000;

/** One for each host, through its reloads. It starts again if a reload brings its plugin back. */
export class OwnHost {
  readonly id: string = newHolder();
  /** The last for each kind is used, as an old plugin and its successor both run during a reload. */
  readonly handlers = new Set<{ readonly kind: string; readonly handler: RequestHandler }>();
  private readonly tables: Tables<Schema>;
  private readonly queue = new KeyedQueue();
  private readonly handling = new Set<Promise<void>>();
  /** The answers that are not in the store yet, by the request's id. */
  private readonly answers = new Map<string, string>();
  private written: { record: string; tools: readonly ServedTool[]; time: number } | undefined;
  private isStarted = false;
  private isPolling = false;
  private isFailing = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly store: Store,
    private readonly log: Logger,
    private readonly control: HostControl,
  ) {
    this.tables = hostTables(store);
    this.handlers.add({ kind: 'reload', handler: () => control.reload() });
    // Its record is written with the answer.
    this.handlers.add({ kind: 'refresh', handler: async () => void (await control.status()) });
  }

  init(): void {
    this.isStarted = true;
    void this.control.serving.then(() => {
      if (!this.isStarted || this.timer) return;
      this.timer = setInterval(() => this.poll(), POLL_MS).unref();
      this.poll();
    });
  }

  async dispose(): Promise<void> {
    this.isStarted = false;
    clearInterval(this.timer);
    this.timer = undefined;
    // A reload that removes this plugin has yet to be answered.
    await this.inTurn(async () => {});
    await Promise.all(this.handling);
    await this.inTurn(async () => {
      if (!this.written || this.isStarted || isDeleted(this.store)) return;
      await this.write();
      this.written = undefined;
      await this.tables.write((db) => db.deleteFrom('hosts').where('id', '=', this.id).execute());
    });
  }

  private poll(): void {
    if (this.isPolling) return;
    this.isPolling = true;
    void this.inTurn(async () => {
      await this.write();
      for (const request of await takeRequests(this.tables, this.id)) {
        const handled = this.handle(request).finally(() => this.handling.delete(handled));
        this.handling.add(handled);
      }
    }).finally(() => {
      this.isPolling = false;
    });
  }

  private async handle({ id, kind, input }: Request): Promise<void> {
    try {
      const found = [...this.handlers].findLast((one) => one.kind === kind);
      if (!found) throw new Error(`It has no plugin that answers "${kind}".`);
      this.answers.set(id, JSON.stringify({ value: await found.handler(JSON.parse(input)) }));
    } catch (error) {
      this.answers.set(id, JSON.stringify({ error: clip(String(Object(error).message ?? error), 2000) }));
    }
    await this.inTurn(() => this.write());
  }

  /** The answers go with the record, so that `status` never lags behind a `reload` that has ended. */
  private async write(): Promise<void> {
    const { id, control, written } = this;
    const answers = [...this.answers];
    const status = await control.status({ cached: true });
    const [record, tools, time] = [storedRecord(status), await control.servedTools(), Date.now()];
    const isCurrent = record === written?.record && Math.abs(time - written.time) < HEARTBEAT_MS;
    if (isCurrent && tools === written.tools && answers.length === 0) return;
    await this.tables.write(async (db) => {
      // A store that was deleted or replaced has lost the tools too.
      const row = await db.selectFrom('hosts').select('id').where('id', '=', id).executeTakeFirst();
      await db
        .insertInto('hosts')
        .values({ id, seen_at: time, record })
        .onConflict((conflict) => conflict.column('id').doUpdateSet({ seen_at: time, record }))
        .execute();
      if (!row || tools !== written?.tools) await writeServed(db, status, tools);
      for (const [request, answer] of answers) await writeAnswer(db, request, answer);
      await db
        .deleteFrom('hosts')
        .where('seen_at', '<', time - FORGET_MS)
        .execute();
      await db.deleteFrom('requests').where('expires_at', '<', time).execute();
    });
    this.written = { record, tools, time };
    for (const [request] of answers) this.answers.delete(request);
    this.isFailing = false;
  }

  /** Never rejects. A run of failures is logged once. */
  private inTurn(work: () => Promise<void>): Promise<void> {
    return this.queue.run('', work).catch((error) => {
      const level = this.isFailing ? 'debug' : 'warn';
      this.isFailing = true;
      this.log[level](`the commands status and reload cannot reach this host. ${error.message}`);
    });
  }
}

/** Whether the store's file has been deleted. A last write would create it again. */
function isDeleted({ location = '' }: Store): boolean {
  return isAbsolute(location) && !existsSync(location);
}
