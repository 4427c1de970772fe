// The lines that wait for the store. It is bounded, and notes what it had to drop.
import type { Entry } from './entry.js';
import { withLines } from './gaps.js';
import type { Gap } from './types.js';

const MIB = 1024 * 1024;
/** Each has its own room, so that neither refusals nor payloads take that of calls. */
const QUEUE_BYTES = { calls: 48 * MIB, refusals: 2 * MIB, payloads: 32 * MIB } as const;
const BATCH_LINES = 1000;
const BATCH_BYTES = 2 * MIB;

export class LineQueue {
  /** The lines that were dropped since the last `take`. */
  gap: Gap | undefined;
  readonly entries: Entry[] = [];
  private readonly bytes = { calls: 0, refusals: 0, payloads: 0 };

  /** Whether calls come faster than they are written. Refusals never make the recorder hurry. */
  get isBehind(): boolean {
    return this.bytes.calls + this.bytes.payloads > BATCH_BYTES / 4;
  }

  /** Gives what was dropped, if anything. */
  add(entry: Entry): 'line' | 'payload' | undefined {
    const { pool, bytes, payload = '' } = entry;
    if (this.bytes[pool] + bytes > QUEUE_BYTES[pool]) {
      this.gap = withLines(this.gap, [entry]);
      return 'line';
    }
    const fits = this.bytes.payloads + payload.length <= QUEUE_BYTES.payloads;
    this.entries.push(fits ? entry : { ...entry, payload: undefined });
    this.bytes[pool] += bytes;
    this.bytes.payloads += fits ? payload.length : 0;
    return fits ? undefined : 'payload';
  }

  /** The oldest lines, as many as one transaction should write, and the gap so far. */
  take(): { entries: Entry[]; gap: Gap | undefined } {
    let [count, size] = [0, 0];
    for (const { pool, bytes, payload = '' } of this.entries) {
      if (count === BATCH_LINES || size > BATCH_BYTES) break;
      count++;
      size += bytes + payload.length;
      this.bytes[pool] -= bytes;
      this.bytes.payloads -= payload.length;
    }
    const { gap } = this;
    this.gap = undefined;
    return { entries: this.entries.splice(0, count), gap };
  }
}
