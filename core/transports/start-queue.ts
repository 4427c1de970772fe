// Starts requests that came together a few at a time, and none while their client is behind with reading.
// If all started at once, their results would all be in memory before any could be sent.
import type { RequestId } from '@modelcontextprotocol/server';

const AT_ONCE = 16;
// A request that takes longer than this is waiting for something, and must not hold up the others.
const HEAD_START_MS = 50;

export class StartQueue {
  /** The size of the requests that have not started. */
  bytes = 0;
  /** In order of arrival. */
  readonly waiting = new Map<RequestId, { start(): void; bytes: number }>();
  private readonly justStarted = new Set<RequestId>();
  private timer: NodeJS.Timeout | undefined;
  private paused: Promise<void> | undefined;

  /** `backlog` gives nothing while the client keeps up, and else a promise that it has caught up. */
  constructor(private readonly backlog: () => Promise<unknown> | undefined) {}

  add(id: RequestId, start: () => void, bytes = 0): void {
    this.waiting.set(id, { start, bytes });
    this.bytes += bytes;
    this.advance();
  }

  /** Call it when a request has been answered or cancelled. One that was still waiting never starts. */
  end(id: RequestId): void {
    if (!this.justStarted.delete(id)) this.dequeue(id);
    else if (this.waiting.size > 0) queueMicrotask(() => this.advance());
  }

  private advance(): void {
    for (const [id, { start }] of this.waiting) {
      if (this.justStarted.size >= AT_ONCE) break;
      this.paused ??= this.backlog()?.then(() => {
        this.paused = undefined;
        this.advance();
      });
      if (this.paused) return;
      this.dequeue(id);
      this.justStarted.add(id);
      start();
    }
    if (this.waiting.size === 0) return;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.justStarted.clear();
      this.advance();
    }, HEAD_START_MS);
  }

  private dequeue(id: RequestId): void {
    this.bytes -= this.waiting.get(id)?.bytes ?? 0;
    this.waiting.delete(id);
  }
}
