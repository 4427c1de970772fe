import type { RequestId } from '@modelcontextprotocol/server';

const AT_ONCE = 16;
// Requests that take longer than this are waiting for something, and must not hold up the others.
const HEAD_START_MS = 50;

/**
 * Starts requests that came together a few at a time, and none while their client is behind with reading. Started
 * all at once, their results would all be in memory before any could leave.
 */
export class Pacer {
  private readonly queue: { id: RequestId; start(): void }[] = [];
  private readonly fresh = new Set<RequestId>();
  private timer: NodeJS.Timeout | undefined;
  private isHeld = false;

  /** `backlog` gives nothing while the client keeps up, and else a promise that it has caught up. */
  constructor(private readonly backlog: () => Promise<unknown> | undefined) {}

  get waiting(): number {
    return this.queue.length;
  }

  add(id: RequestId, start: () => void): void {
    this.queue.push({ id, start });
    this.advance();
  }

  /** A request has been answered or cancelled. */
  end(id: RequestId): void {
    if (this.fresh.delete(id) && this.queue.length > 0) queueMicrotask(() => this.advance());
  }

  private advance(): void {
    while (this.queue.length > 0 && this.fresh.size < AT_ONCE && !this.isHeld) {
      const backlog = this.backlog();
      if (backlog) this.holdFor(backlog);
      else this.startNext();
    }
    if (this.queue.length === 0 || this.isHeld) return;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.fresh.clear();
      this.advance();
    }, HEAD_START_MS);
  }

  private startNext(): void {
    const next = this.queue.shift();
    if (!next) return;
    this.fresh.add(next.id);
    next.start();
  }

  private holdFor(backlog: Promise<unknown>): void {
    this.isHeld = true;
    void backlog.then(() => {
      this.isHeld = false;
      this.advance();
    });
  }
}
