// The calls that people are trying, and the questions that those wait on.
import { randomUUID } from 'node:crypto';
import { Budget, ToolError } from 'flowforge-mcp';
import { ApiError, type ConsoleUser } from './api.js';

const MAX_TRIALS = 100;
const MAX_TRIALS_EACH = 10;
/** As long as the host keeps any call that waits for an answer. */
const ANSWER_MINUTES = 10;

export interface Answer {
  readonly user: ConsoleUser;
  readonly action: 'accept' | 'decline';
  readonly content?: Record<string, unknown>;
}

/** One for each host, so that a question can be answered after a reload. A trial has one open question at most. */
export class Trials {
  private readonly running = new Budget(MAX_TRIALS, MAX_TRIALS_EACH);
  private readonly waiting = new Map<string, { callerId?: string; resolve(answer: Answer): void }>();

  /** Counts a trial until the function that it gives is called. */
  begin({ ctx: { callerId } }: ConsoleUser): () => void {
    if (!this.running.tryAdd(1, callerId))
      throw new ApiError(
        429,
        'Too many calls are being tried at once. Answer or cancel one, or try again later.',
      );
    return () => this.running.add(-1, callerId);
  }

  /** Gives `show` the id of a new question, and waits for that user's answer. */
  async ask({ ctx }: ConsoleUser, signal: AbortSignal, show: (id: string) => void): Promise<Answer> {
    signal.throwIfAborted();
    const id = randomUUID();
    let stop = () => {};
    try {
      return await new Promise<Answer>((resolve, reject) => {
        const late = new ToolError(`The call was ended, as it had no answer for ${ANSWER_MINUTES} minutes.`);
        const timer = setTimeout(reject, ANSWER_MINUTES * 60_000, late).unref();
        const abort = () => reject(signal.reason);
        signal.addEventListener('abort', abort);
        stop = () => {
          clearTimeout(timer);
          signal.removeEventListener('abort', abort);
        };
        this.waiting.set(id, { callerId: ctx.callerId, resolve });
        show(id);
      });
    } finally {
      stop();
      this.waiting.delete(id);
    }
  }

  answer(id: string, answer: Answer): void {
    const question = this.waiting.get(id);
    if (!question || question.callerId !== answer.user.ctx.callerId)
      throw new ApiError(
        404,
        'You have no such open question here. Its call has ended, or runs on another replica, which needs sticky routing.',
      );
    this.waiting.delete(id);
    question.resolve(answer);
  }
}
