// The command `plan`.
import { Command, type CommandContext, inject, OPTIONS, StoreError, usageError } from 'flowforge-mcp';
import { sinceIn } from '../calls/flags.js';
import { CallHistory } from '../calls/history.js';
import { inertJson, tellWhatIsMissing } from '../calls/terminal.js';
import type { Options } from '../options.js';

const STATUS = { clean: 0, changes: 1, unknown: 2 };

type Context = CommandContext<{ since?: string; json?: boolean }>;

@Command({
  name: 'plan',
  description: 'Show which recorded calls the config would refuse. It runs none of them.',
  flags: {
    '--since <time>': 'such as 1h, 7d or 2027-01-31T09:00Z (default: the whole history)',
    '--json': 'print it as JSON',
  },
  example: 'plan --config next.yaml --since 14d',
  dryRun: true,
})
export class ShowPlan {
  constructor(
    @inject(CallHistory) private readonly history: CallHistory,
    @inject(OPTIONS) private readonly options: Options,
  ) {}

  run(ctx: Context): Promise<number> {
    return this.plan(ctx).catch((error) => {
      // Status 1 would say that there are changes.
      throw error instanceof StoreError ? usageError(error.message) : error;
    });
  }

  private async plan(ctx: Context): Promise<number> {
    const since = sinceIn(ctx.input.since);
    if (!(await tellWhatIsMissing(ctx, this.history, this.options, since))) {
      ctx.tell(
        'If the hosts use another store, name their config with --current, and give this one no `store`.',
      );
      return STATUS.unknown;
    }
    const { makePlan, reportOf } = await import('./make-plan.js');
    const plan = await makePlan(this.history.scan({ since, kind: 'call' }), ctx.dryRun);
    if (!plan) {
      ctx.tell(
        `The history has no tool call${since === undefined ? '' : ' in this time'}, so there is nothing to judge.`,
      );
      return STATUS.unknown;
    }
    ctx.print(ctx.input.json ? inertJson(plan, 2) : reportOf(plan));
    return plan.changed > 0 ? STATUS.changes : plan.isIncomplete ? STATUS.unknown : STATUS.clean;
  }
}
