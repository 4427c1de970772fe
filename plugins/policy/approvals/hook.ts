// Lets a call that matches an `approve` policy run only with an approval.
import {
  type Call,
  Hook,
  inject,
  LOGGER,
  type Logger,
  OPTIONS,
  Setup,
  Store,
  ToolError,
} from 'flowforge-mcp';
import type { Options } from '../options.js';
import { Policies } from '../policies.js';
import type { Verdict } from '../verdict.js';
import { type Earlier, Requests } from './requests.js';
import { listIn, type Row } from './table.js';
import { Webhook } from './webhook.js';

/** The name of its value in `ctx.kept`, and of its key in a refusal's `_meta`. */
const APPROVAL = 'flowforge-mcp/approval';
/** A held task passes every guard again this often. */
const HOLD_MS = 60_000;

@Hook('beforeRun')
export class RequireApproval {
  private readonly requests: Requests;
  private readonly webhook: Webhook | undefined;

  constructor(
    @inject(Policies) private readonly policies: Policies,
    @inject(OPTIONS) options: Options,
    @inject(Store) store: Store,
    @inject(Setup) setup: Setup,
    @inject(LOGGER) log: Logger,
  ) {
    const { webhook } = options.approvals;
    this.requests = new Requests(store, options.approvals);
    this.webhook = webhook && setup.isServing ? new Webhook(store, webhook, log) : undefined;
  }

  init(): void {
    this.webhook?.wake();
  }

  async dispose(): Promise<void> {
    await this.webhook?.stop();
  }

  run(call: Call): Promise<void> | undefined {
    const { approvals } = this.policies.verdictOn(call);
    return approvals.length > 0 ? this.require(call, approvals) : undefined;
  }

  private async require(call: Call, policies: Verdict['approvals']): Promise<void> {
    const { ctx, name } = call;
    const earlier: Earlier = JSON.parse(ctx.kept.get(APPROVAL) ?? '{}');
    const keep = (value: Earlier) => ctx.kept.set(APPROVAL, JSON.stringify(value));
    if (earlier.awaited && hasExpired(await this.requests.get(earlier.awaited)))
      throw new ToolError(`${name} was not run: its request for approval (${earlier.awaited}) has expired.`);
    const demand = {
      scopes: [...new Set(policies.map(({ by }) => by))].sort(),
      policies: policies.map((policy) => policy.name),
    };
    const row = await this.requests.claim(call, demand, earlier);
    const { id, state, reason, use } = row;
    const deciders = listIn(row.deciders).join(', ');
    ctx.audit({
      approval: id,
      approver: state === 'used' ? deciders : undefined,
      rejectedBy: state === 'rejected' ? deciders : undefined,
    });
    if (use) {
      keep({ used: use });
      return call.onNotRun(async () => {
        if (await this.requests.giveBack(use)) ctx.audit({ approvalReturned: true });
      });
    }
    if (state === 'rejected')
      throw new ToolError(
        `${name} was not run: an approver rejected request ${id}. Do not ask again unless the user wants it.${reason ? ` The reason: ${reason}` : ''}`,
      );
    if (row.attempts === 0) this.webhook?.wake();
    keep({ awaited: id });
    const scopes = listIn(row.needs).map((scope) => `someone with the scope ${scope}`);
    const notes = [...new Set(policies.flatMap(({ message }) => message ?? []))];
    const need = [`${name} needs approval (request ${id}) by ${scopes.join(' and ')}.`, ...notes].join(' ');
    call.holdTask({ message: need, ms: HOLD_MS, until: () => this.requests.hasEnded(id) });
    // A script that ran again from the top would repeat its earlier calls, and need their approvals anew.
    const retry = ctx.isNested
      ? `call ${name} again, with exactly the same arguments. Do not repeat other calls that have already run.`
      : 'make the same call again, with exactly the same arguments.';
    throw new ToolError(`${need} It was not run. Tell the user. Once it is approved, ${retry}`, {
      _meta: { [APPROVAL]: { id } },
    });
  }
}

/** An approval that another call has used has not: the task then asks for its own. */
function hasExpired(row: Row | undefined): boolean {
  return !row || (['pending', 'approved'].includes(row.state) && row.expires_at <= Date.now());
}
