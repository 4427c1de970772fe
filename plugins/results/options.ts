// The options of the config key `results`.
import { type CallerInfo, Hook, inject, OPTIONS, z } from 'flowforge-mcp';

const MIB = 1024 * 1024;

/** What may differ by profile. */
export interface Limits {
  /** The most text that a result gives a model. */
  readonly maxChars: number;
  readonly ttlMs: number;
}

export interface Options extends Limits {
  /** What the kept results may take in the store: all of them, and one caller's. */
  readonly totalBytes: number;
  readonly callerBytes: number;
  readonly profiles: Readonly<Record<string, Partial<Limits>>>;
  /** The profiles that it is off in, with `''` for the main endpoint. */
  readonly offIn: readonly string[];
}

const limits = { maxChars: z.int().min(100), ttlMs: z.int().min(1) };

export const optionsSchema: z.ZodType<Options> = z.strictObject({
  maxChars: limits.maxChars.default(24_000),
  ttlMs: limits.ttlMs.default(3_600_000),
  totalBytes: z
    .int()
    .min(1)
    .default(1024 * MIB),
  callerBytes: z
    .int()
    .min(1)
    .default(128 * MIB),
  profiles: z.record(z.string(), z.strictObject(limits).partial()).default({}),
  offIn: z.array(z.string()).default([]),
});

export function limitsFor(top: Options, { profile = '' }: CallerInfo): Limits {
  const { maxChars = top.maxChars, ttlMs = top.ttlMs } = top.profiles[profile] ?? {};
  return { maxChars, ttlMs };
}

@Hook('activeIn')
export class OnWhereConfigured {
  constructor(@inject(OPTIONS) private readonly options: Options) {}

  run(profile = ''): boolean {
    return !this.options.offIn.includes(profile);
  }
}
