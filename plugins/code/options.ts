// The options of `code`. docs/code.md explains each.
import { z } from 'flowforge-mcp';

export const MIB: number = 1024 * 1024;
/** The longest delay that a timer takes. */
export const MAX_MS: number = 2 ** 31 - 1;

const whole = (least: number, most = MAX_MS) => z.coerce.number().int().min(least).max(most);

export interface Options {
  readonly timeoutMs: number;
  readonly memoryBytes: number;
  readonly calls: number;
  readonly concurrency: number;
  readonly queueMs: number;
}

export const optionsSchema: z.ZodType<Options> = z.strictObject({
  timeoutMs: whole(1).default(30_000),
  memoryBytes: whole(MIB, 1024 * MIB).default(64 * MIB),
  calls: whole(1).default(500),
  concurrency: whole(1).default(8),
  queueMs: whole(0).default(10_000),
});
