// Runs a handler, and suspends it across questions where it must not run twice.
import { setImmediate } from 'node:timers';
import { ToolError } from '../authoring/errors.js';
import type { Origin, QuestionOptions } from '../model/context.js';
import { type Invocation, MAX_ROUNDS, type Notice } from '../model/invocation.js';
import { sizeOf } from '../model/size.js';
import { MAX_SECRETS } from '../schema/secret-arguments.js';
import { type Questions, Unanswered } from './questions.js';

const KEPT_LOG_BYTES = 64 * 1024;
const NO_MORE_ROUNDS = `It needs the user's answer, but this call has had its ${MAX_ROUNDS} rounds of questions. Do the rest in another call.`;

/** Ends a run whose handler has called `ctx.startTask()`. */
export class TaskRequested extends ToolError {
  override message = 'The run ends here and goes on as a task.';
}

/** Puts one question through a run's `Questions`. */
export type Ask<T> = (questions: Questions, options: QuestionOptions | undefined) => Promise<T>;

/** What an execution needs of the run that waits for it. */
export interface Waiter {
  readonly invocation: Invocation;
  questions(): Questions;
  emit(notice: Notice): void;
  abort(reason: unknown): void;
}

interface OpenQuestion {
  readonly ask: Ask<unknown>;
  resolve(answer: unknown): void;
  reject(error: unknown): void;
}

/**
 * One execution of a handler. A question usually ends it, and the answer starts another from the top. After
 * `ctx.waitForAnswers()` it is suspended instead: the question ends only the run, and the run that brings the answer
 * waits for this same execution.
 */
export class Execution<W extends Waiter = Waiter> {
  /** Whether a question suspends it. */
  canSuspend = false;
  isSettled = false;
  /** The size of its nested calls' arguments and results, which it may still hold. */
  heldBytes = 0;
  /** The other entries whose data it has been given, each once. */
  origins: Map<string, Origin> | undefined;
  /** The latest secret arguments of its nested calls, to mask in what is recorded of it. Unset before the first. */
  nestedSecrets: readonly string[] | undefined;
  /** `undefined` while the client is answering. */
  private waiter: W | undefined;
  private result: Promise<unknown> | undefined;
  private endRun: ((reason: Error) => void) | undefined;
  private open: Map<string, OpenQuestion> | undefined;
  private usedKeys: Set<string> | undefined;
  private keptLog: { readonly lines: Notice[]; bytes: number } | undefined;

  /** The last run that waited for it. */
  latest: W;

  /** The handler holds the `ctx` of `first`, whichever run waits for it. */
  constructor(readonly first: W) {
    this.latest = first;
  }

  /** Runs the handler for the first run. */
  start(handler: () => unknown): Promise<unknown> {
    this.waiter = this.latest;
    return new Promise((resolve, reject) => {
      this.endRun = reject;
      this.result = Promise.resolve(handler());
      this.forwardResult(resolve, reject);
    });
  }

  /** Goes on for a later run, which brings answers. */
  resume(waiter: W): Promise<unknown> {
    this.waiter = waiter;
    this.latest = waiter;
    return new Promise((resolve, reject) => {
      this.endRun = reject;
      for (const line of this.keptLog?.lines ?? []) waiter.emit(line);
      this.keptLog = undefined;
      if (!this.isSettled) for (const [key, question] of this.open ?? []) this.put(key, question);
      this.forwardResult(resolve, reject);
    });
  }

  /** The client's answer, whichever run brings it. */
  ask<T>(ask: Ask<T>, { key: wanted = 'question', signal }: QuestionOptions = {}): Promise<T> {
    this.open ??= new Map();
    this.usedKeys ??= new Set(this.latest.questions().keys);
    const { open, usedKeys } = this;
    // Under a key that was used before, an earlier answer would be given again.
    let key = wanted;
    for (let count = usedKeys.size + 1; usedKeys.has(key); count++) key = `${wanted}_${count}`;
    usedKeys.add(key);
    const answer = new Promise<T>((resolve, reject) => {
      signal?.throwIfAborted();
      const question = { ask, resolve, reject };
      open.set(key, question);
      signal?.addEventListener('abort', () => open.delete(key) && reject(signal.reason));
      this.put(key, question);
    });
    // Of several questions started together, only the first to reject may ever be awaited.
    answer.catch(() => {});
    return answer;
  }

  addSecrets(texts: readonly string[]): void {
    this.nestedSecrets = [...new Set([...(this.nestedSecrets ?? []), ...texts])].slice(-MAX_SECRETS);
  }

  addOrigins(origins: readonly Origin[]): void {
    this.origins ??= new Map();
    for (const origin of origins) this.origins.set(JSON.stringify(origin), origin);
  }

  /** Between two runs, progress is dropped and log lines are kept for the next. */
  emit(notice: Notice): void {
    if (this.waiter) this.waiter.emit(notice);
    else if (notice.type === 'log') {
      this.keptLog ??= { lines: [], bytes: 0 };
      this.keptLog.bytes += sizeOf(notice);
      if (this.keptLog.bytes <= KEPT_LOG_BYTES) this.keptLog.lines.push(notice);
    }
  }

  /** The call is over: aborts a suspended handler's signal, and rejects its open questions. */
  abort(reason: unknown): void {
    if (this.canSuspend && !this.isSettled) this.first.abort(reason);
    this.canSuspend = false;
    for (const { reject } of this.open?.values() ?? []) reject(reason);
    this.open = undefined;
  }

  private forwardResult(resolve: (value: unknown) => void, reject: (error: unknown) => void): void {
    const settle = (forward: typeof resolve) => (value: unknown) => {
      this.isSettled = true;
      forward(value);
    };
    this.result?.then(settle(resolve), settle(reject));
  }

  private put(key: string, { ask, resolve, reject }: OpenQuestion): void {
    const { waiter } = this;
    if (!waiter) return;
    const close = (settle: typeof resolve, value: unknown) => this.open?.delete(key) && settle(value);
    (async () => ask(waiter.questions(), { key }))().then(
      (answer) => close(resolve, answer),
      (error) => {
        if (error instanceof TaskRequested) return this.suspend(waiter, error);
        if (!(error instanceof Unanswered)) return close(reject, error);
        // Nested calls that were started together ask within one turn of the event loop, and so share a round.
        if (!waiter.invocation.isLastRound) return setImmediate(() => this.suspend(waiter, error));
        // The handler goes on without the answer, so that it can say what it has done.
        waiter.questions().unanswered.delete(key);
        return close(reject, new ToolError(NO_MORE_ROUNDS));
      },
    );
  }

  private suspend(waiter: W, reason: Error): void {
    if (this.waiter !== waiter) return;
    this.waiter = undefined;
    this.endRun?.(reason);
  }
}
