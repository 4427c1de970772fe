// Delivers each request to `approvals.webhook`. What is due is in the store, so any host can take over.
import { createHmac } from 'node:crypto';
import { type Logger, moveLogin, type Store, sendRequest, type Tables } from 'flowforge-mcp';
import { derivedKey } from './keys.js';
import { webhookBody } from './message.js';
import type { ApprovalOptions } from './options.js';
import { approvalTables, type Db, type Row, type Schema, updateRow } from './table.js';
import { readDetails, viewOf } from './view.js';

const SEND_MS = 10_000;
/** How long other hosts leave a delivery to the one that has taken it. */
const LEASE_MS = 30_000;
/** How often a host looks for what another has left. */
const POLL_MS = 5000;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 300_000;
/** Less than the three seconds that a service gets to stop. */
const STOP_MS = 2500;
const AT_ONCE = 8;

type Target = NonNullable<ApprovalOptions['webhook']>;

/** Without a secret in the config, it is one that the store keeps. */
export async function signingKey(store: Store, secret: string | undefined): Promise<Buffer> {
  if (secret === undefined) return derivedKey(store, 'webhook');
  return secret.startsWith('whsec_') ? Buffer.from(secret.slice(6), 'base64') : Buffer.from(secret);
}

export class Webhook {
  private readonly tables: Tables<Schema>;
  private readonly cancel = new AbortController();
  private timer: NodeJS.Timeout | undefined;
  private running: Promise<void> | undefined;
  private isWanted = false;
  private isStopping = false;
  private hasFailed = false;

  constructor(
    private readonly store: Store,
    private readonly target: Target,
    private readonly log: Logger,
  ) {
    this.tables = approvalTables(store);
  }

  /** Sends what is due, in the background, and goes on doing so until `stop`. */
  wake(): void {
    if (this.isStopping) return;
    this.isWanted = true;
    this.running ??= this.run();
  }

  /** Waits a little for what was asked for, since the `call` command ends as soon as it has its result. */
  async stop(): Promise<void> {
    this.isStopping = true;
    clearTimeout(this.timer);
    const limit = setTimeout(() => this.cancel.abort(new Error('the host stopped')), STOP_MS);
    await this.running;
    clearTimeout(limit);
  }

  private async run(): Promise<void> {
    clearTimeout(this.timer);
    let waitMs = POLL_MS;
    while (this.isWanted && !this.cancel.signal.aborted) {
      this.isWanted = false;
      try {
        waitMs = await this.sendDue();
        this.hasFailed = false;
      } catch (err) {
        if (!this.hasFailed)
          this.log.error({ err }, "the store failed, so the approvals' webhook has to wait");
        this.hasFailed = true;
        waitMs = POLL_MS;
      }
    }
    this.running = undefined;
    if (!this.isStopping) this.timer = setTimeout(() => this.wake(), waitMs).unref();
  }

  /** Gives the time until it should look again. */
  private async sendDue(): Promise<number> {
    const [next] = await this.tables.read((db) => dueBy(db, Date.now() + POLL_MS));
    const waitMs = next ? Number(next.notify_at) - Date.now() : POLL_MS;
    if (waitMs > 0) return waitMs;
    const taken = await this.tables.write(async (db) => {
      const now = Date.now();
      const lease = (row: Row) =>
        updateRow(db, row, { notify_at: now + LEASE_MS, attempts: row.attempts + 1 });
      return Promise.all((await dueBy(db, now)).map(lease));
    });
    // Each is waited for, even if the store fails for one.
    const ends = await Promise.allSettled(taken.map((row) => this.deliver(row)));
    for (const end of ends) if (end.status === 'rejected') throw end.reason;
    this.isWanted = true;
    return 0;
  }

  private async deliver(row: Row): Promise<void> {
    const { id, attempts } = row;
    const details = await readDetails(this.store, id);
    const key = await signingKey(this.store, this.target.secret);
    const failure = details && (await this.post(id, webhookBody(viewOf(row, details)), key));
    const backoffMs = Math.max(FIRST_RETRY_MS * 2 ** (attempts - 1), failure?.retryAfterMs ?? 0);
    const retryMs = Math.ceil(Math.min(backoffMs, LONGEST_RETRY_MS));
    if (failure)
      this.log.warn(
        { approval: id, attempts, reason: failure.reason, retryMs },
        "the approvals' webhook failed, and a running host will try again",
      );
    await this.tables.write((db) => updateRow(db, row, { notify_at: failure ? Date.now() + retryMs : null }));
  }

  /** Gives why it failed, if it did, and never with the URL. The signature is that of Standard Webhooks. */
  private async post(
    id: string,
    body: string,
    key: Buffer,
  ): Promise<{ reason: string; retryAfterMs?: number } | undefined> {
    const timestamp = String(Math.floor(Date.now() / 1000));
    const { url, headers } = moveLogin(this.target.url, [
      ['content-type', 'application/json'],
      ['webhook-id', id],
      ['webhook-timestamp', timestamp],
      [
        'webhook-signature',
        `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`,
      ],
    ]);
    const late = new AbortController();
    const limit = setTimeout(() => late.abort(new Error(`no answer within ${SEND_MS / 1000} s`)), SEND_MS);
    try {
      const signal = AbortSignal.any([this.cancel.signal, late.signal]);
      const response = await sendRequest(url, { method: 'POST', headers, body, signal });
      response.discard();
      return response.ok
        ? undefined
        : { reason: `HTTP ${response.status}`, retryAfterMs: response.retryAfterMs };
    } catch (error) {
      return { reason: (error as Error).message };
    } finally {
      clearTimeout(limit);
    }
  }
}

function dueBy(db: Db, time: number): Promise<Row[]> {
  return db
    .selectFrom('requests')
    .selectAll()
    .where('state', '=', 'pending')
    .where('expires_at', '>', Date.now())
    .where('notify_at', '<=', time)
    .orderBy('notify_at')
    .limit(AT_ONCE)
    .execute();
}
