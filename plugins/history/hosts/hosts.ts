// The service that commands and other plugins use to see the running hosts, and to ask them for something.
import { setTimeout as sleep } from 'node:timers/promises';
import { HostControl, inject, type ServedTool, Service, Setup, Store, type Tables } from 'flowforge-mcp';
import { OwnHost } from './own-host.js';
import { recordOf } from './record.js';
import { ask } from './requests.js';
import { readServed } from './served.js';
import { hostTables, isAlive, isSameConfig, POLL_MS, type Schema } from './table.js';
import type { HostAnswer, HostQueries, HostRecord, RequestHandler, RunningHost } from './types.js';

/** A host shows its own state without the others if the store takes longer. */
const SLOW_MS = 2000;

@Service()
export class Hosts implements HostQueries {
  private readonly tables: Tables<Schema>;

  constructor(
    @inject(Store) private readonly store: Store,
    @inject(HostControl) private readonly control: HostControl,
    @inject(Setup) private readonly setup: Setup,
    @inject(OwnHost) private readonly own: OwnHost,
  ) {
    this.tables = hostTables(store);
  }

  async running(): Promise<RunningHost[]> {
    if (!this.setup.isServing) return this.others();
    const late = sleep(SLOW_MS, [], { ref: false });
    const [status, others] = await Promise.all([
      this.control.status(),
      Promise.race([this.others(), late]).catch(() => []),
    ]);
    const self = { ...recordOf(status), id: this.own.id, seenAt: Date.now() };
    return [{ ...self, isSelf: true, hasSameConfig: true }, ...others];
  }

  async find(): Promise<RunningHost[]> {
    const hosts = await this.others();
    if (hosts.some(({ hasSameConfig }) => hasSameConfig) || this.store.location === undefined) return hosts;
    await sleep(POLL_MS);
    return this.others();
  }

  servedTools(): Promise<readonly ServedTool[] | undefined> {
    if (this.setup.isServing) return this.control.servedTools();
    return this.tables.read((db) => readServed(db, this.control.configFile));
  }

  handle(kind: string, handler: RequestHandler, signal: AbortSignal): void {
    const entry = { kind, handler };
    if (!signal.aborted) this.own.handlers.add(entry);
    signal.addEventListener('abort', () => this.own.handlers.delete(entry), { once: true });
  }

  ask(hosts: readonly RunningHost[], kind: string, input: unknown, timeoutMs: number): Promise<HostAnswer[]> {
    return ask(this.tables, hosts, { kind, input: JSON.stringify(input ?? null) }, timeoutMs);
  }

  private async others(): Promise<RunningHost[]> {
    const rows = await this.tables.read((db) =>
      db.selectFrom('hosts').selectAll().where('id', '!=', this.own.id).execute(),
    );
    return rows
      .filter(isAlive)
      .map(({ id, seen_at: seenAt, record: json }) => {
        const record: HostRecord = JSON.parse(json);
        const hasSameConfig = isSameConfig(record.configFile, this.control.configFile);
        return { ...record, id, seenAt, isSelf: false, hasSameConfig };
      })
      .sort((a, b) => a.startedAt - b.startedAt);
  }
}
