// Limits how many scripts run at once, and the memory of those that wait for a person's answer.
import { Budget, FairBudget, ToolError } from 'flowforge-mcp';
import { MIB, type Options } from './options.js';

const WAITING_BYTES = 512 * MIB;

/** One script's claim on a slot. */
export interface Slot {
  /** Waits in the queue. It rejects after `queueMs`, unless the script has run before. */
  acquire(signal: AbortSignal): Promise<void>;
  /** Frees the slot for a script that still holds `bytes`. `evict` is called if it must make room for another. */
  suspend(bytes: number, evict: () => void): void;
  release(): void;
}

interface Queued {
  readonly owner: string;
  start(): void;
}

export class Slots {
  private readonly running: Budget;
  private readonly waiting = new FairBudget(WAITING_BYTES);
  private readonly queue = new Set<Queued>();

  constructor(private readonly options: Pick<Options, 'concurrency' | 'queueMs'>) {
    this.running = new Budget(options.concurrency, Math.ceil(options.concurrency / 2));
  }

  for(owner: string): Slot {
    let hasRun = false;
    let giveBack: (() => void) | undefined;
    const release = () => {
      giveBack?.();
      giveBack = undefined;
    };
    return {
      release,
      acquire: async (signal) => {
        await this.enqueue(owner, signal, !hasRun);
        release();
        hasRun = true;
        giveBack = () => this.free(owner);
      },
      suspend: (bytes, evict) => {
        release();
        const item = { owner, evict, canEvict: () => true };
        giveBack = () => this.waiting.remove(item);
        if (!this.waiting.tryAdd(item, bytes)) evict();
      },
    };
  }

  private async enqueue(owner: string, signal: AbortSignal, mayRefuse: boolean): Promise<void> {
    signal.throwIfAborted();
    if (this.running.tryAdd(1, owner)) return;
    await new Promise<void>((resolve, reject) => {
      const leave = (settle: () => void) => () => {
        this.queue.delete(queued);
        clearTimeout(timer);
        signal.removeEventListener('abort', abort);
        settle();
      };
      const queued = { owner, start: leave(resolve) };
      const abort = leave(() => reject(signal.reason));
      const refuse = leave(() => reject(this.refusal()));
      const timer = mayRefuse ? setTimeout(refuse, this.options.queueMs) : undefined;
      signal.addEventListener('abort', abort);
      this.queue.add(queued);
    });
  }

  /** The slot goes to the caller with the fewest scripts running. The one that has just ended still counts. */
  private free(owner: string): void {
    const { running } = this;
    running.add(-1, owner);
    const load = (queued: Queued) => running.usedBy(queued.owner) + Number(queued.owner === owner);
    const [next] = [...this.queue]
      .filter((queued) => running.fits(1, queued.owner))
      .sort((a, b) => load(a) - load(b));
    if (!next) return;
    running.add(1, next.owner);
    next.start();
  }

  private refusal(): ToolError {
    const { limit, ownerLimit } = this.running;
    return new ToolError(
      `The script was not run: too many are running (code.concurrency is ${limit}, and ${ownerLimit} for one caller). Try again shortly.`,
    );
  }
}
