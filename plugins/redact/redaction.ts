// Redacts one result or notice by its call's rules, and counts the matches for the audit line.
import { getHeapStatistics } from 'node:v8';
import {
  Budget,
  type Call,
  type CallNotice,
  type CallResult,
  type Context,
  inject,
  KeyedQueue,
  Service,
  sizeOf,
  type TextSource,
  ToolError,
} from 'flowforge-mcp';
import { Matches } from './matches.js';
import { MessageRedactor } from './message.js';
import { type CompiledRule, RuleSets } from './rule-sets.js';
import { LONG_TEXT, TextRedactor } from './text.js';

/** How the host ends what it cuts of an error, and of an API's headers or a script's log. */
const CUT_MARKS = { failed: '…', other: '… (cut' };

/** Scans that pause take turns, since each makes several copies of its text. */
const turns = new KeyedQueue();
/** A result of more characters has its own queue, so that a smaller one never waits for it. */
const LARGE_CHARS = 1024 * 1024;
/** The memory of the results in those queues. Results can arrive faster than they are scanned. */
const queued = new Budget(getHeapStatistics().heap_size_limit * 0.65);

/** Each method gives `undefined` if nothing matches. */
@Service()
export class Redaction {
  private readonly counts = new WeakMap<Context, number>();

  constructor(
    @inject(RuleSets) private readonly ruleSets: RuleSets,
    @inject(Matches) private readonly matches: Matches,
  ) {}

  ofNotice(call: Call, notice: CallNotice): CallNotice | undefined {
    const texts = this.redactorFor(this.ruleSets.for(call));
    return (
      texts && this.counted(call, new MessageRedactor((text) => texts.redact(text)).redact(notice), texts)
    );
  }

  async ofResult(call: Call, result: CallResult): Promise<CallResult | undefined> {
    const texts = this.redactorFor(this.ruleSets.for(call), CUT_MARKS[result.isError ? 'failed' : 'other']);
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
    const redacted = (await redactAll(call, result, long, texts)).reverse();
    return this.counted(
      call,
      redactWith(() => redacted.pop() as string),
      texts,
    );
  }

  /** A field's value is scanned as JSON, since a rule may go by its key. */
  ofRecorded(text: string, { plugins, field }: TextSource): string | undefined {
    const texts = this.redactorFor(this.ruleSets.ofPlugins(plugins));
    if (!texts || field === undefined) return texts?.redact(text);
    const redactAs = (value: unknown) =>
      String(Object.values(JSON.parse(texts.redact(JSON.stringify({ [field]: value }))))[0]);
    const redacted = redactAs(text);
    const number = Number(text);
    return redacted === text && Number.isFinite(number) && String(number) === text
      ? redactAs(number)
      : redacted;
  }

  private redactorFor(rules: readonly CompiledRule[], cutMark?: string): TextRedactor | undefined {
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
  { name, ctx: { signal } }: Call,
  result: CallResult,
  long: readonly string[],
  texts: TextRedactor,
): Promise<string[]> {
  const chars = long.reduce((sum, text) => sum + text.length, 0);
  const isLarge = chars > LARGE_CHARS;
  // The host holds the result, its JSON and the hook's copy.
  const bytes = 3 * sizeOf(result);
  // Its scan, and the hooks after this one, take twice as much again.
  const hasRoom = queued.used === 0 || queued.fits(3 * bytes);
  // A call that has timed out has an aborted signal, but its failure is still sent.
  if (signal.aborted || (!hasRoom && !isLarge)) return long.map((text) => texts.redact(text));
  if (!hasRoom)
    throw new ToolError(
      `${name} has run, but its result is withheld: too many large results are waiting to be redacted. Ask for less, or ask again later if it only reads.`,
    );
  queued.add(bytes);
  const scan = async () => {
    signal.throwIfAborted();
    const redacted: string[] = [];
    for (const text of long) redacted.push(await texts.redactAsync(text, signal));
    return redacted;
  };
  return turns.run(isLarge ? 'large' : 'small', scan).finally(() => queued.add(-bytes));
}
