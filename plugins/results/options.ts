// The options of the config key `results`.
import { z } from 'flowforge-mcp';

const MIB = 1024 * 1024;

export interface Options {
  /** The most text that a result gives a model. */
  readonly maxChars: number;
  readonly ttlMs: number;
  /** What the kept results may take in the store: all of them, and one caller's. */
  readonly totalBytes: number;
  readonly callerBytes: number;
}

export const optionsSchema: z.ZodType<Options> = z.strictObject({
  maxChars: z.int().min(100).default(24_000),
  ttlMs: z.int().min(1).default(3_600_000),
  totalBytes: z
    .int()
    .min(1)
    .default(1024 * MIB),
  callerBytes: z
    .int()
    .min(1)
    .default(128 * MIB),
});
