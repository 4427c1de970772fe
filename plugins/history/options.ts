// The options of the config key `history`.
import { z } from 'flowforge-mcp';

export interface Options {
  readonly days: number;
  readonly payloads: boolean;
}

export const optionsSchema: z.ZodType<Options> = z.strictObject({
  days: z.number().positive().default(30),
  payloads: z.boolean().default(false),
});
