// Redacts one result or notice by its call's rules, and counts the matches for the audit line.
import {
  Budget,
  type Call,
  type CallNotice,
  type CallResult,
  type Context,
  inject,
  Service,
} from 'flowforge-mcp';
import { Matches } from './matches.js';
import { MessageRedactor } from './message.js';
import { RuleSets } from './rule-sets.js';
import { LONG_TEXT, TextRedactor } from './text.js';

/** How the host ends what it cuts of an error, and of an API's headers. */
const CUT_MARKS = { failed: '…', other: '… (cut)' };

/** The characters of the results whose scans pause. Each holds several copies meanwhile, so any more are scanned in one go. */
const pausing = new Budget(32 * 1024 * 1024);

/** Each method gives `undefined` if nothing matches. */
@Service()
export class Redaction {
  private readonly counts = new WeakMap<Context, number>();

  constructor(
    @inject(RuleSets) private readonly ruleSets: RuleSets,
    @inject(Matches) private readonly matches: Matches,
  ) {}

  ofNotice(call: Call, notice: CallNotice): CallNotice | undefined {
    const texts = this.redactorFor(call);
    return (
      texts && this.counted(call, new MessageRedactor((text) => texts.redact(text)).redact(notice), texts)
    );
  }

  async ofResult(call: Call, result: CallResult): Promise<CallResult | undefined> {
    const texts = this.redactorFor(call, CUT_MARKS[result.isError ? 'failed' : 'other']);
    if (!texts) return undefined;
    const long: string[] = [];
    const redactWith = (ofLong: (text: string) => string) =>
      new MessageRedactor((text) => (text.length > LONG_TEXT ? ofLong(text) : texts.redact(text))).redact(
        result,
      );
    const withoutLong = redactWith((text) => long[long.push(text) - 1] as string);
    if (long.length === 0) return this.counted(call, withoutLong, texts);
    // The second pass counts the short texts again, and meets the long ones in the same order.
    texts.count = 0;
    const redacted = (await redactAll(long, texts, call.ctx.signal)).reverse();
    return this.counted(
      call,
      redactWith(() => redacted.pop() as string),
      texts,
    );
  }

  private redactorFor(call: Call, cutMark?: string): TextRedactor | undefined {
    const rules = this.ruleSets.for(call);
    if (rules.length === 0) return undefined;
    const patterns = rules.filter(({ isPattern }) => isPattern);
    const pairFinder = patterns.length > 0 ? this.matches.finder(patterns) : undefined;
    return new TextRedactor(this.matches.finder(rules, cutMark), pairFinder);
  }

  private counted<Message>({ ctx }: Call, redacted: Message, { count }: TextRedactor): Message | undefined {
    if (count === 0) return undefined;
    const redactions = (this.counts.get(ctx) ?? 0) + count;
    this.counts.set(ctx, redactions);
    ctx.audit({ redactions });
    return redacted;
  }
}

async function redactAll(
  long: readonly string[],
  texts: TextRedactor,
  signal: AbortSignal,
): Promise<string[]> {
  const chars = long.reduce((sum, text) => sum + text.length, 0);
  // A call that has timed out has an aborted signal, but its failure is still sent.
  if (signal.aborted || !pausing.fits(chars)) return long.map((text) => texts.redact(text));
  pausing.add(chars);
  try {
    const redacted: string[] = [];
    for (const text of long) redacted.push(await texts.redactAsync(text, signal));
    return redacted;
  } finally {
    pausing.add(-chars);
  }
}
