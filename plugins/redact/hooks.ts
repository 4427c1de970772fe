// The hooks that redact what a call sends: its result, and its progress, log lines and questions.
import {
  type Call,
  type CallNotice,
  type CallResult,
  type Context,
  Hook,
  inject,
  Service,
} from 'flowforge-mcp';
import { Matches } from './matches.js';
import { MessageRedactor } from './message.js';
import { Recipients } from './recipients.js';
import { RuleSets } from './rule-sets.js';
import { TextRedactor } from './text.js';

/** How the host ends what it cuts of an error, and of an API's headers. */
const CUT_MARKS = { failed: '…', other: '… (cut)' };

@Service()
export class Redaction {
  private readonly counts = new WeakMap<Context, number>();

  constructor(
    @inject(RuleSets) private readonly ruleSets: RuleSets,
    @inject(Matches) private readonly matches: Matches,
  ) {}

  /** `undefined` if nothing in it matches. */
  of<Message extends CallResult | CallNotice>(
    call: Call,
    message: Message,
    cutMark?: string,
  ): Message | undefined {
    const rules = this.ruleSets.for(call);
    if (rules.length === 0) return undefined;
    const patterns = rules.filter(({ isPattern }) => isPattern);
    const texts = new TextRedactor(
      this.matches.finder(rules, cutMark),
      patterns.length > 0 ? this.matches.finder(patterns) : undefined,
    );
    const redacted = new MessageRedactor(texts).redact(message);
    if (texts.count === 0) return undefined;
    const redactions = (this.counts.get(call.ctx) ?? 0) + texts.count;
    this.counts.set(call.ctx, redactions);
    call.ctx.audit({ redactions });
    return redacted;
  }
}

@Hook('afterCall')
export class RedactResults {
  constructor(
    @inject(Redaction) private readonly redaction: Redaction,
    @inject(Matches) private readonly matches: Matches,
    @inject(Recipients) private readonly recipients: Recipients,
  ) {}

  run(call: Call, result: CallResult): Promise<CallResult> | undefined {
    if (result.isError) this.matches.noteIds(result);
    const redacted = this.redaction.of(call, result, CUT_MARKS[result.isError ? 'failed' : 'other']);
    return redacted && Promise.resolve(this.recipients.add(call)).then(() => redacted);
  }
}

@Hook('notice')
export class RedactNotices {
  constructor(
    @inject(Redaction) private readonly redaction: Redaction,
    @inject(Recipients) private readonly recipients: Recipients,
  ) {}

  run(call: Call, notice: CallNotice): CallNotice | undefined {
    const redacted = this.redaction.of(call, notice);
    if (redacted) void this.recipients.add(call);
    return redacted;
  }
}
