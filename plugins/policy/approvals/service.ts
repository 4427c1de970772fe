// The approver's side: what each person may see and decide. The commands and the routes both use it.
import {
  type AuditFields,
  type CallerInfo,
  holdsScopes,
  inject,
  isSamePerson,
  OPTIONS,
  Service,
  Store,
  scopesMeeting,
  type Tables,
  ToolError,
} from 'flowforge-mcp';
import type { Options } from '../options.js';
import {
  approvalTables,
  isPending,
  listIn,
  type Row,
  type Schema,
  selectPending,
  selectRow,
  updateRow,
} from './table.js';
import {
  type ApprovalRequest,
  type Details,
  detailsKey,
  namesOf,
  oneLine,
  readDetails,
  viewOf,
} from './view.js';

const MAX_REASON = 1000;

/** An authenticated caller, or the operator by their system user name. */
export type Approver = CallerInfo | { readonly operator: string };

export interface Decision {
  readonly id: string;
  /** `pending` after an approval that leaves some scopes in `by`. */
  readonly state: Row['state'];
  readonly by: readonly string[];
  readonly expiresAt: string;
}

/** A request cannot be shown or decided. */
export class ApprovalError extends ToolError {
  constructor(
    /** The HTTP status that fits. */
    readonly status: 400 | 403 | 404 | 409,
    message: string,
  ) {
    super(message);
  }
}

/** `audit` is that of the route's or the command's context. */
type Audited = { audit(fields: AuditFields): void };

@Service()
export class Approvals {
  private readonly tables: Tables<Schema>;

  constructor(
    @inject(Store) private readonly store: Store,
    @inject(OPTIONS) private readonly options: Options,
  ) {
    this.tables = approvalTables(store);
  }

  /** Each scope that lets its holder decide some policy's requests. */
  get scopes(): string[] {
    return this.options.policies.flatMap(({ by }) => (by === undefined ? [] : scopesMeeting(by)));
  }

  /** The pending requests that this approver may decide, oldest first. */
  async list(approver: Approver, limit = Infinity): Promise<ApprovalRequest[]> {
    nameOf(approver);
    const requests: ApprovalRequest[] = [];
    for (const row of await this.tables.read(selectPending)) {
      if (requests.length >= limit) break;
      const details = scopesMet(approver, row).length > 0 && (await readDetails(this.store, row.id));
      if (details && !isOwn(approver, details)) requests.push(viewOf(row, details));
    }
    return requests;
  }

  /** One of those. */
  async get(approver: Approver, id: string): Promise<ApprovalRequest> {
    nameOf(approver);
    const found = /^\w{1,64}$/.test(id) ? await this.tables.read((db) => selectRow(db, id)) : undefined;
    const row = decidable(approver, found);
    const details = await readDetails(this.store, id);
    if (!details) throw new ApprovalError(409, `The request ${id} is no longer pending.`);
    if (isOwn(approver, details))
      throw new ApprovalError(
        403,
        'Nobody decides their own request, with any of their keys. Ask someone else.',
      );
    return viewOf(row, details);
  }

  /** Counts for every scope in `by` that the approver holds. `reason` is only for the audit trail. */
  async approve(approver: Approver, id: string, ctx: Audited, reason = ''): Promise<Decision> {
    const approvalReason = checkedReason(reason);
    const audited = { audit: (fields: AuditFields) => ctx.audit({ ...fields, approvalReason }) };
    return this.decide(approver, id, audited, (row) => {
      const met = scopesMet(approver, row);
      const needs = listIn(row.needs).filter((scope) => !met.includes(scope));
      const deciders = JSON.stringify([...listIn(row.deciders), nameOf(approver)]);
      // The last scopes stay, so that another approver who has them is told what became of the request.
      return needs.length > 0
        ? { deciders, needs: JSON.stringify(needs) }
        : { deciders, state: 'approved', expires_at: Date.now() + this.options.approvals.approvedMs };
    });
  }

  /** The caller's model reads `reason`. */
  async reject(approver: Approver, id: string, ctx: Audited, reason = ''): Promise<Decision> {
    const checked = checkedReason(reason);
    const { pendingMs, rejectedMs } = this.options.approvals;
    return this.decide(approver, id, ctx, () => ({
      state: 'rejected',
      deciders: JSON.stringify([nameOf(approver)]),
      reason: checked ?? null,
      // Long enough for the caller to come back and read it. That cuts it to `rejectedMs`.
      expires_at: Date.now() + Math.max(pendingMs, rejectedMs),
    }));
  }

  private async decide(
    approver: Approver,
    id: string,
    ctx: Audited,
    change: (row: Row) => Partial<Row>,
  ): Promise<Decision> {
    const { tool, caller } = await this.get(approver, id);
    const { state, needs, reason, expires_at } = await this.tables.write(async (db) => {
      const row = decidable(approver, await selectRow(db, id));
      return updateRow(db, row, change(row));
    });
    ctx.audit({
      approval: id,
      approver: nameOf(approver),
      decision: state === 'rejected' ? 'rejected' : 'approved',
      requestedTool: tool,
      requestedBy: caller ?? undefined,
      rejectionReason: reason ?? undefined,
    });
    // They expire anyway, and the decision stands.
    if (state !== 'pending') await this.store.encrypted.delete(detailsKey(id)).catch(() => {});
    return {
      id,
      state,
      by: state === 'approved' ? [] : listIn(needs),
      expiresAt: new Date(expires_at).toISOString(),
    };
  }
}

function checkedReason(reason: string): string | undefined {
  if (reason.length > MAX_REASON)
    throw new ApprovalError(400, `A reason has at most ${MAX_REASON} characters.`);
  return oneLine(reason.trim()) || undefined;
}

/** As the audit trail's `caller`. Throws for someone who cannot be told apart from the caller. */
function nameOf(approver: Approver): string {
  if ('operator' in approver) return approver.operator;
  const { callerId, tokenInfo } = approver;
  if (callerId === undefined)
    throw new ApprovalError(
      403,
      'Deciding over HTTP needs `auth`. The operator can run: flowforge-mcp approvals list',
    );
  if (!tokenInfo?.sub) throw new ApprovalError(403, 'This token names nobody: it has no "sub" claim.');
  return tokenInfo.sub;
}

function scopesMet(approver: Approver, { needs }: Row): string[] {
  return listIn(needs).filter((scope) => 'operator' in approver || holdsScopes(approver, [scope]));
}

function isOwn(approver: Approver, { person }: Details): boolean {
  return !('operator' in approver) && person !== undefined && isSamePerson(person, namesOf(approver));
}

function decidable(approver: Approver, row: Row | undefined): Row {
  const isDecider = row && listIn(row.deciders).includes(nameOf(approver));
  if (!row || !('operator' in approver || isDecider || scopesMet(approver, row).length > 0))
    throw new ApprovalError(404, 'There is no request of this id that you may decide.');
  if (!isPending(row)) {
    const end = row.state === 'pending' ? 'has expired' : `was already ${row.state}`;
    throw new ApprovalError(409, `The request ${row.id} ${end}.`);
  }
  if (scopesMet(approver, row).length > 0) return row;
  throw new ApprovalError(
    409,
    `You have approved ${row.id}. It still needs: ${listIn(row.needs).join(', ')}.`,
  );
}
