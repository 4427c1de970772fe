// The `approvals` commands, which act as the operator.
import {
  Command,
  type CommandContext,
  inject,
  OPTIONS,
  requireSharedStore,
  Service,
  Store,
  stringifyJson,
} from 'flowforge-mcp';
import type { ApprovalOptions } from './options.js';
import { Approvals } from './service.js';
import { type ApprovalRequest, headingOf } from './view.js';
import { signingKey } from './webhook.js';

const ID = { '<id>': "the request's id" };

type Input = CommandContext<{ id: string; json?: boolean; reason?: string }>;

@Service()
class ApprovalsCommand {
  constructor(
    @inject(Approvals) private readonly service: Approvals,
    @inject(Store) private readonly store: Store,
  ) {}

  protected get approvals(): Approvals {
    requireSharedStore(this.store);
    return this.service;
  }
}

function describe(request: ApprovalRequest): string {
  return `Request ${request.id}\n${headingOf(request)}\n${request.argumentsText}`;
}

@Command({
  name: 'approvals list',
  group: 'Approve or reject the calls that a policy holds.',
  description: 'Show the calls that wait for approval, with their arguments.',
  flags: { '--json': 'print them as JSON' },
})
export class ListApprovals extends ApprovalsCommand {
  async run({ input, user, print, tell }: Input): Promise<void> {
    const requests = await this.approvals.list({ operator: user });
    if (input.json) print(stringifyJson(requests, 2));
    else if (requests.length > 0) print(requests.map(describe).join('\n\n'));
    else tell('No call waits for approval.');
  }
}

@Command({
  name: 'approvals show',
  description: 'Show one call that waits for approval.',
  args: ID,
  flags: { '--json': 'print it as JSON' },
  example: 'approvals show 3f9c2a7be01d44c8a6b5',
})
export class ShowApproval extends ApprovalsCommand {
  async run({ input, user, print }: Input): Promise<void> {
    const request = await this.approvals.get({ operator: user }, input.id);
    print(input.json ? stringifyJson(request, 2) : describe(request));
  }
}

@Command({
  name: 'approvals approve',
  description: 'Let a call run once, when its caller makes it again.',
  args: ID,
  flags: { '--reason <text>': 'why, for the audit trail' },
  example: 'approvals approve 3f9c2a7be01d44c8a6b5',
})
export class Approve extends ApprovalsCommand {
  async run(ctx: Input): Promise<void> {
    const { id, expiresAt } = await this.approvals.approve(
      { operator: ctx.user },
      ctx.input.id,
      ctx,
      ctx.input.reason,
    );
    ctx.tell(`Approved ${id}. The same call can run once, until ${expiresAt}.`);
  }
}

@Command({
  name: 'approvals reject',
  description: 'Refuse a call that waits for approval.',
  args: ID,
  flags: { '--reason <text>': "why, for the caller's model to read" },
  example: 'approvals reject 3f9c2a7be01d44c8a6b5 --reason "Archive it instead."',
})
export class Reject extends ApprovalsCommand {
  async run(ctx: Input): Promise<void> {
    const { id } = await this.approvals.reject({ operator: ctx.user }, ctx.input.id, ctx, ctx.input.reason);
    ctx.tell(`Rejected ${id}.`);
  }
}

@Command({ name: 'approvals secret', description: 'Print the secret that the webhook is signed with.' })
export class ShowSecret {
  constructor(
    @inject(Store) private readonly store: Store,
    @inject(OPTIONS) private readonly options: { readonly approvals: ApprovalOptions },
  ) {}

  async run({ print }: CommandContext): Promise<void> {
    requireSharedStore(this.store);
    const key = await signingKey(this.store, this.options.approvals.webhook?.secret);
    print(`whsec_${key.toString('base64')}`);
  }
}
