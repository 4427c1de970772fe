// Takes one script from the queue to its end, and keeps its time limit.
import { ToolError } from 'flowforge-mcp';
import type { Calls } from './calls.js';
import type { Ending, Input, Start, ToolCall } from './messages.js';
import type { Limits } from './options.js';
import { Sandbox } from './sandbox.js';
import type { Slot } from './slots.js';

/** How long a failed script waits for its running calls, so that it can say how they ended. */
const SETTLE_MS = 2000;

export interface Outcome extends Ending {
  readonly log: readonly string[];
}

export class Script {
  private readonly controller = new AbortController();
  private readonly signal = this.controller.signal;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly limits: Limits,
    private readonly calls: Calls,
    private readonly slot: Slot,
  ) {}

  /** Rejects only if the script could not start. */
  async run(request: Pick<Start, 'code' | 'outputChars' | 'hasSearch'>): Promise<Outcome> {
    const { memoryBytes, calls } = this.limits;
    const log: string[] = [];
    let sandbox: Sandbox | undefined;
    try {
      await this.slot.acquire(this.signal);
      sandbox = await Sandbox.open((line) => log.push(line));
      const ending = await this.drive(sandbox, { ...request, memoryBytes, calls });
      return { ...ending, log };
    } finally {
      clearTimeout(this.timer);
      await sandbox?.close();
      this.slot.release();
    }
  }

  /** Makes it fail with this message. */
  stop(message: string): void {
    this.controller.abort(new ToolError(message));
  }

  private async drive(sandbox: Sandbox, start: Input): Promise<Ending> {
    const { calls, signal } = this;
    const stopped = (line = calls.oldestRunning?.line) => ({
      failure: { message: signal.reason.message, line },
    });
    try {
      let deadline = this.startClock(this.limits.timeoutMs);
      const waiting: ToolCall[] = [];
      for (let input: Input | undefined = start; ; input = calls.takeAnswer()) {
        if (input) {
          const { ending, calls: next } = await sandbox.step(input, signal);
          if (signal.aborted) return stopped(ending?.failure?.line);
          if (ending) return await this.settle(ending);
          waiting.push(...next);
        }
        // Started together, their questions share a round. None starts while the script is paused.
        if (!calls.hasAnswer && !calls.isAsking) for (const call of waiting.splice(0)) calls.start(call);
        await calls.until(() => calls.hasAnswer || calls.isAsking || calls.awaitsStart, signal);
        if (calls.awaitsStart) deadline = await this.awaitStart(deadline - performance.now());
        if (calls.isAsking) deadline = await this.suspend(sandbox.bytes, deadline - performance.now());
      }
    } catch (error) {
      if (signal.aborted) return stopped();
      throw error;
    }
  }

  /** A server's start is not the script's time, unless the script goes on meanwhile. */
  private async awaitStart(remainingMs: number): Promise<number> {
    const { calls, signal } = this;
    clearTimeout(this.timer);
    await calls.until(() => calls.hasAnswer || calls.isAsking || !calls.awaitsStart, signal);
    return this.startClock(remainingMs);
  }

  /** While a person answers, the script takes no step, so it needs neither its time nor its slot. */
  private async suspend(bytes: number, remainingMs: number): Promise<number> {
    const { calls, slot, signal } = this;
    clearTimeout(this.timer);
    slot.suspend(bytes, () => this.stop('It was given up, as too many scripts were waiting for an answer.'));
    await calls.until(() => !calls.isAsking, signal);
    await slot.acquire(signal);
    return this.startClock(remainingMs);
  }

  private async settle(ending: Ending): Promise<Ending> {
    const { calls, signal } = this;
    this.startClock(SETTLE_MS);
    await calls.until(() => !calls.oldestRunning || calls.isAsking, signal).catch(() => {});
    return ending;
  }

  /** Gives the deadline. */
  private startClock(ms: number): number {
    const message = `It timed out after ${this.limits.timeoutMs} ms (code.timeoutMs). Do less in one script.`;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.stop(message), Math.max(ms, 0));
    return performance.now() + ms;
  }
}
