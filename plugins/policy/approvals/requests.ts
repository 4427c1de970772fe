// The caller's side of the store: makes a call's request, and uses its approval once.
import { createHmac, randomBytes } from 'node:crypto';
import { type Call, type Store, type Tables, ToolError } from 'flowforge-mcp';
import { exactForm, shownArguments } from './arguments.js';
import { derivedKey } from './keys.js';
import type { ApprovalOptions } from './options.js';
import {
  approvalTables,
  type Db,
  type Row,
  type Schema,
  selectPending,
  selectRow,
  updateRow,
} from './table.js';
import { type Details, detailsKey, namesOf } from './view.js';

/** How long a row is kept after its end, to tell an approver what became of it. */
const KEPT_MS = 24 * 3_600_000;
/** For this long, all waiting tasks share one look at the store. */
const SHARED_MS = 500;

/** What the matching policies ask for. */
export interface Demand {
  /** Distinct and sorted. */
  readonly scopes: readonly string[];
  readonly policies: readonly string[];
}

/** What an earlier run of the same call has left. */
export interface Earlier {
  readonly used?: Use;
  /** The request that its task was held for. */
  readonly awaited?: string;
}

/** An approval that a run has used: how many runs had passed by then, and until when it would have waited. */
export type Use = Pick<Row, 'id' | 'runs' | 'expires_at'>;

type Claimed = Row & { readonly use?: Use };

export class Requests {
  private readonly tables: Tables<Schema>;
  private pending: { readonly at: number; readonly ids: Promise<ReadonlySet<string>> } | undefined;

  constructor(
    private readonly store: Store,
    private readonly options: ApprovalOptions,
  ) {
    this.tables = approvalTables(store);
  }

  /** The call's request, which is made if there is none. Only the one run that may go on gets `use`. */
  async claim(call: Call, demand: Demand, earlier: Earlier): Promise<Claimed> {
    const binding = await this.bindingOf(call, demand);
    const known = await this.tables.read((db) => find(db, binding, earlier));
    if (known?.state === 'pending') return known;
    const advanced = known && (await this.tables.write((db) => this.advance(db, call, binding, earlier)));
    return advanced ?? this.create(call, demand, binding);
  }

  /** Makes an approval wait for its call again, unless a later run has it, or the same call has a newer request. */
  giveBack({ id, runs, expires_at }: Use): Promise<boolean> {
    return this.tables.write(async (db) => {
      const row = await selectRow(db, id);
      if (row?.runs !== runs || (await find(db, row.binding, {}))) return false;
      await updateRow(db, row, { state: 'approved', expires_at });
      return true;
    });
  }

  get(id: string): Promise<Row | undefined> {
    return this.tables.read((db) => selectRow(db, id));
  }

  /** Whether a request is no longer pending. Each waiting task asks once a second. */
  async hasEnded(id: string): Promise<boolean> {
    const at = performance.now();
    if (!this.pending || at - this.pending.at > SHARED_MS)
      this.pending = {
        at,
        ids: this.tables.read(selectPending).then((rows) => new Set(rows.map((row) => row.id))),
      };
    return !(await this.pending.ids).has(id);
  }

  /** Keyed, so that whoever reads the table cannot try passwords against it. */
  private async bindingOf({ ctx, plugin, listing, args }: Call, { scopes }: Demand): Promise<string> {
    const bound = exactForm([ctx.callerId ?? null, plugin, listing, args, scopes]);
    return createHmac('sha256', await derivedKey(this.store, 'binding'))
      .update(JSON.stringify(bound))
      .digest('base64url');
  }

  private async advance(db: Db, call: Call, binding: string, earlier: Earlier): Promise<Claimed | undefined> {
    const row = await find(db, binding, earlier);
    if (!row || row.state === 'pending') return row;
    const now = Date.now();
    if (row.state === 'rejected')
      return updateRow(db, row, { expires_at: Math.min(row.expires_at, now + this.options.rejectedMs) });
    // A call that was cancelled while it waited for the store must not use the approval up.
    call.ctx.signal.throwIfAborted();
    const expires_at = Math.max(now, call.taskExpiresAt ?? 0);
    const first = row.state === 'used' && earlier.used ? earlier.used : row;
    const use = { id: row.id, runs: row.runs + 1, expires_at: first.expires_at };
    return { ...(await updateRow(db, row, { state: 'used', runs: use.runs, expires_at })), use };
  }

  private async create(call: Call, demand: Demand, binding: string): Promise<Claimed> {
    const { pendingMs, webhook } = this.options;
    const details = await this.detailsOf(call, demand);
    const now = Date.now();
    const row: Row = {
      id: randomBytes(10).toString('hex'),
      binding,
      caller: call.ctx.callerId ?? '',
      state: 'pending',
      needs: JSON.stringify(demand.scopes),
      deciders: '[]',
      reason: null,
      runs: 0,
      created_at: now,
      expires_at: now + pendingMs,
      notify_at: webhook ? now : null,
      attempts: 0,
    };
    // Asked twice, so that a caller who is over the limit writes nothing.
    const refusal = await this.tables.read((db) => this.checkRoom(db, row));
    if (refusal) throw refusal;
    // Before the row, so that a crash between the two leaves no request that nobody can read.
    await this.store.encrypted.set(detailsKey(row.id), details, { ttlMs: pendingMs });
    const result = await this.tables.write(async (db) => {
      const obstacle = (await this.advance(db, call, binding, {})) ?? (await this.checkRoom(db, row));
      if (obstacle) return obstacle;
      await db
        .deleteFrom('requests')
        .where('expires_at', '<', now - KEPT_MS)
        .execute();
      await db.insertInto('requests').values(row).execute();
      return row;
    });
    // It expires anyway, and a failure here must not lose an approval that has just been claimed.
    if (result !== row) await this.store.encrypted.delete(detailsKey(row.id)).catch(() => {});
    if (result instanceof ToolError) throw result;
    return result;
  }

  private async detailsOf(call: Call, { policies }: Demand): Promise<Details> {
    const { ctx, name: tool } = call;
    const { sub, iss, email, preferred_username, name, owners } = ctx.tokenInfo ?? {};
    return {
      version: 1,
      sub,
      issuer: iss,
      person: ctx.callerId === undefined ? undefined : namesOf(ctx),
      name: email ?? preferred_username ?? name ?? (owners?.[0] && `key of ${owners[0]}`),
      profile: ctx.profile,
      tool,
      policies,
      arguments: await shownArguments(call, this.options.maxBytes),
    };
  }

  private async checkRoom(db: Db, { caller, binding }: Row): Promise<ToolError | undefined> {
    const { maxPending, maxPendingPerCaller } = this.options;
    const others = await db
      .selectFrom('requests')
      .select('caller')
      .where('state', '=', 'pending')
      .where('expires_at', '>', Date.now())
      .where('binding', '!=', binding)
      .execute();
    const refuse = (cause: string) =>
      new ToolError(
        `This call needs approval, but no request was made: ${cause}. Try again once some are decided or have expired.`,
      );
    if (others.filter((other) => other.caller === caller).length >= maxPendingPerCaller)
      return refuse(
        `you have too many pending requests (approvals.maxPendingPerCaller is ${maxPendingPerCaller})`,
      );
    if (others.length < maxPending) return undefined;
    return refuse(`this server has too many pending requests (approvals.maxPending is ${maxPending})`);
  }
}

/** The row that decides this run. A replayed round has an old count of runs, and so is a new call. */
async function find(db: Db, binding: string, { used, awaited }: Earlier): Promise<Row | undefined> {
  const now = Date.now();
  const rows = await db
    .selectFrom('requests')
    .selectAll()
    .where('binding', '=', binding)
    .where((row) => row.or([row('state', '!=', 'used'), row('id', '=', used?.id ?? '')]))
    .where((row) => row.or([row('expires_at', '>', now), row('id', 'in', [used?.id ?? '', awaited ?? ''])]))
    .execute();
  return (
    rows.find(({ id, runs }) => id === used?.id && runs === used.runs) ??
    rows.find(({ id, state }) => id === awaited && state === 'rejected') ??
    rows.find(({ state, expires_at }) => state !== 'used' && expires_at > now)
  );
}
