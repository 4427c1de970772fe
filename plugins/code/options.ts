// The options of `code`. docs/code.md explains each.
import { type CallerInfo, Hook, inject, OPTIONS, z } from 'flowforge-mcp';

export const MIB: number = 1024 * 1024;
/** The longest delay that a timer takes. */
export const MAX_MS: number = 2 ** 31 - 1;

const whole = (least: number, most = MAX_MS) => z.coerce.number().int().min(least).max(most);

/** The limits of one script, which may differ by profile. */
export interface Limits {
  readonly timeoutMs: number;
  readonly memoryBytes: number;
  readonly calls: number;
}

export interface Options extends Limits {
  readonly concurrency: number;
  readonly queueMs: number;
  readonly profiles: Readonly<Record<string, Partial<Limits>>>;
  /** The profiles that it is off in, with `''` for the main endpoint. */
  readonly offIn: readonly string[];
}

const limits = { timeoutMs: whole(1), memoryBytes: whole(MIB, 1024 * MIB), calls: whole(1) };

export const optionsSchema: z.ZodType<Options> = z.strictObject({
  timeoutMs: limits.timeoutMs.default(30_000),
  memoryBytes: limits.memoryBytes.default(64 * MIB),
  calls: limits.calls.default(500),
  concurrency: whole(1).default(8),
  queueMs: whole(0).default(10_000),
  profiles: z.record(z.string(), z.strictObject(limits).partial()).default({}),
  offIn: z.array(z.string()).default([]),
});

export function limitsFor(top: Options, { profile = '' }: CallerInfo): Limits {
  const {
    timeoutMs = top.timeoutMs,
    memoryBytes = top.memoryBytes,
    calls = top.calls,
  } = top.profiles[profile] ?? {};
  return { timeoutMs, memoryBytes, calls };
}

@Hook('activeIn')
export class OnWhereConfigured {
  constructor(@inject(OPTIONS) private readonly options: Options) {}

  run(profile = ''): boolean {
    return !this.options.offIn.includes(profile);
  }
}
