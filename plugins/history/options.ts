// The options of the config key `history`.
import { z } from 'flowforge-mcp';

export interface Options {
  readonly days: number;
  readonly payloads: boolean;
  readonly maxBytes: number;
  /** `false` while a command runs under a config without `history`. */
  readonly isOn: boolean;
}

export const optionsSchema: z.ZodType<Options> = z.strictObject({
  days: z.number().positive().default(30),
  payloads: z.boolean().default(false),
  maxBytes: z
    .int()
    .positive()
    .default(2 * 1024 ** 3),
  isOn: z.boolean().default(true),
});
