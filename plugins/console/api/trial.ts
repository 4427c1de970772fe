// One call that a person tries: made as them, with its questions and its result sent to their page.
import { type Catalog, type Listing, type NestedCallOptions, stringifyJson, ToolError } from 'flowforge-mcp';
import { ApiError, type ConsoleUser } from './api.js';
import { secretNamesIn } from './secret-names.js';
import type { Trials } from './trials.js';
import { showResult } from './try-result.js';
import type { QuestionBody, TryQuestion, TryResult } from './try-types.js';

type Elicit = NonNullable<NestedCallOptions['elicit']>;
type Question = Parameters<Elicit>[0];

const MAX_QUESTIONS = 32;
const MAX_QUESTION_CHARS = 100_000;
/** The key of a refusal's `_meta` that names its request for approval. */
const APPROVAL = 'flowforge-mcp/approval';

export class Trial {
  private questions = 0;
  /** Questions that come together are put one after another. */
  private lastAnswer: Promise<unknown> = Promise.resolve();
  private waitedMs = 0;

  /** `user` is replaced at each answer, so that the next round goes by the rights that they have then. */
  constructor(
    private readonly trials: Trials,
    private user: ConsoleUser,
    private readonly signal: AbortSignal,
    private readonly show: (question: TryQuestion) => void,
  ) {}

  async run(catalog: Catalog, name: string, args: Record<string, unknown>): Promise<TryResult> {
    const started = performance.now();
    let last: Pick<TryResult, 'requestId' | 'outcome'> = { outcome: 'error' };
    const result = await catalog.call(name, args, this.user.ctx, {
      check: (tool) => this.check(tool),
      elicit: (question) => this.enqueue(question),
      onAudit(line) {
        last = line;
      },
    });
    // A mounted server could put the same key in a result of its own.
    const approval = last.outcome === 'denied' ? Object(result._meta?.[APPROVAL]).id : undefined;
    return {
      type: 'result',
      ...showResult(result),
      requestId: last.requestId,
      outcome: last.outcome,
      approval: typeof approval === 'string' ? approval : undefined,
      durationMs: performance.now() - started - this.waitedMs,
    };
  }

  private check({ name, annotations }: Listing): void {
    if (annotations?.readOnlyHint === true || this.user.can('admin')) return;
    throw new ApiError(403, `${name} is not marked read-only, so trying it needs the scope console:admin.`);
  }

  private async enqueue(question: Question): ReturnType<Elicit> {
    if (++this.questions > MAX_QUESTIONS)
      throw new ToolError(`The call was ended, as it asked more than ${MAX_QUESTIONS} questions.`);
    const body = describe(question);
    const answer = this.lastAnswer.then(() => this.ask(body));
    this.lastAnswer = answer;
    return answer;
  }

  private async ask(body: QuestionBody): ReturnType<Elicit> {
    const asked = performance.now();
    const { user, ...answer } = await this.trials.ask(this.user, this.signal, (id) =>
      this.show({ type: 'question', id, ...body }),
    );
    this.user = user;
    this.waitedMs += performance.now() - asked;
    // The pipeline checks the content against its question.
    return answer as Awaited<ReturnType<Elicit>>;
  }
}

/** A question is shown whole or not at all, since a part of it may ask for something else. */
function describe(question: Question): QuestionBody {
  if (stringifyJson(question).length > MAX_QUESTION_CHARS)
    throw new ToolError('The call was ended, as its question is too long to show.');
  const message = String(question.message);
  if (question.mode !== 'url') {
    const schema = Object(question.requestedSchema);
    return { mode: 'form', message, schema: stringifyJson(schema), secretNames: secretNamesIn(schema) };
  }
  const url = URL.canParse(question.url) ? new URL(question.url) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw new ToolError('The call was ended, as it asked you to open a link that is not http or https.');
  return { mode: 'url', message, url: url.href };
}
