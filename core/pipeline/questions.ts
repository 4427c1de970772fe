// The questions that a run puts to the client, and how earlier rounds answer them.
import { ToolError } from '../authoring/errors.js';
import type { Context, QuestionOptions } from '../model/context.js';
import { digest } from '../model/digest.js';
import type { Checked } from '../model/entry.js';
import type { History, Transcript } from '../model/history.js';
import { isObject, type JsonObject } from '../model/json.js';
import type { InputRequest } from '../model/mcp.js';
import type { Infer, Schema } from '../model/schema.js';
import { formOf } from '../schema/elicitation-form.js';
import {
  CONFIRMATION,
  checkConfirmation,
  formQuestion,
  type Reader,
  readForm,
  readWhole,
  withReason,
} from './answers.js';

/** After this many answers that do not fit, asking again would not help. */
const MAX_INVALID_ANSWERS = 3;

/** Ends a run that has asked something the client has not answered yet. */
export class Unanswered extends Error {
  override message = 'The client has not answered yet. The run ends here and starts again with the answer.';
}

/** What a run has of the earlier rounds of its call. */
export interface Resumption {
  readonly history: History;
  /** Asked before a yes is acted on. False if these rounds have been used before, so that the user is asked again. */
  isFirstUse(): Promise<boolean>;
}

interface Asked {
  /** A digest of the question. */
  readonly question: string;
  readonly outcome: Promise<unknown>;
}

/** The questions of one run, answered from the earlier rounds where possible. */
export class Questions implements Pick<Context, 'confirm' | 'elicit' | 'sample' | 'roots' | 'ask'> {
  readonly unanswered = new Map<string, InputRequest>();
  private readonly transcript = new Map<string, Transcript[string]>();
  private readonly asked: Asked[] = [];
  /** What an earlier attempt within this run asked, and the present one has not yet. */
  private repeatable: Asked[] = [];

  constructor(
    private readonly revision: string,
    private readonly earlier: Resumption | undefined,
  ) {}

  get keys(): Iterable<string> {
    return this.transcript.keys();
  }

  get count(): number {
    return this.asked.length;
  }

  /** Whether this run has asked the question with this digest. */
  has(question: string): boolean {
    return this.asked.some((one) => one.question === question);
  }

  confirm: Context['confirm'] = (message, options) =>
    this.put(formQuestion(message, CONFIRMATION, this.revision), options, readForm(false, checkConfirmation));

  elicit = <S extends Schema>(
    message: string,
    schema: S,
    options?: QuestionOptions,
  ): Promise<Infer<S> | undefined> => {
    const form = formOf(schema);
    const read = readForm(
      undefined,
      (content) => form.check(content) as Promise<Checked<Infer<S> | undefined>>,
    );
    return this.put(formQuestion(message, form.requested, this.revision), options, read);
  };

  sample: Context['sample'] = (params, options) =>
    this.ask({ method: 'sampling/createMessage', params }, options) as never;

  roots: Context['roots'] = (options) =>
    this.put({ method: 'roots/list' }, options, async (answer) => {
      const read = await readWhole('roots/list')(answer);
      return 'value' in read ? { value: read.value.roots as never } : read;
    });

  ask: Context['ask'] = (question, options) =>
    this.put<JsonObject>(question, options, readWhole(question.method));

  /** Begins another attempt from the moment when `count` questions had been asked. */
  rewind(count: number): void {
    // Trying again could only repeat the work that leads up to the question.
    if (this.unanswered.size > 0) throw new Unanswered();
    this.repeatable = this.asked.slice(count);
  }

  /** Waits until every answer has been checked, and gives what the next round needs to know. */
  async settle(): Promise<Transcript> {
    await Promise.allSettled(this.asked.map(({ outcome }) => outcome));
    return Object.fromEntries(this.transcript);
  }

  private put<T>(request: InputRequest, options: QuestionOptions | undefined, read: Reader<T>): Promise<T> {
    const question = digest(request);
    const repeated = this.repeatable.findIndex((asked) => asked.question === question);
    if (repeated >= 0) return this.repeatable.splice(repeated, 1)[0]?.outcome as Promise<T>;
    const wanted = options?.key ?? `question_${this.asked.length + 1}`;
    // A key used twice, as in a loop, must not let one answer stand for both questions.
    const key = this.transcript.has(wanted) ? `${wanted}_${this.asked.length + 1}` : wanted;
    this.transcript.set(key, { question });
    const outcome = this.answer(key, question, request, read);
    // Of several questions started together, only the first to reject may ever be awaited.
    outcome.catch(() => {});
    this.asked.push({ question, outcome });
    return outcome;
  }

  private async answer<T>(key: string, question: string, request: InputRequest, read: Reader<T>): Promise<T> {
    const round = this.earlier?.history.transcript[key];
    const { answer, misfits = 0 } = round?.question === question ? round : {};
    if (answer === undefined) throw this.leaveOpen(key, request);
    const checked = isObject(answer) ? await read(answer) : { problems: ['It is not an object.'] };
    if ('value' in checked) {
      const isYes = (answer as JsonObject).action === 'accept';
      if (isYes && !(await this.earlier?.isFirstUse())) throw this.leaveOpen(key, request);
      this.transcript.set(key, { question, answer });
      return checked.value;
    }
    const reason = checked.problems.join(' ');
    if (misfits + 1 >= MAX_INVALID_ANSWERS)
      throw new ToolError(
        `The client gave ${MAX_INVALID_ANSWERS} answers that do not fit the question. ${reason}`,
      );
    this.transcript.set(key, { question, misfits: misfits + 1 });
    throw this.leaveOpen(key, withReason(request, reason));
  }

  private leaveOpen(key: string, request: InputRequest): Unanswered {
    this.unanswered.set(key, request);
    return new Unanswered();
  }
}
