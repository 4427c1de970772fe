// The options of the config key `history`.
import { z } from 'flowforge-mcp';

export interface Options {
  readonly days: number;
  readonly payloads: boolean;
  readonly maxBytes: number;
  /** `false` while a command runs under a config without `history`. */
  readonly isOn: boolean;
}

const SIZE = 'Write a number of bytes, at least 1048576 (1 MiB). 2 GiB is 2147483648';

const written = z.strictObject({
  days: z.number().positive('Write a number of days above 0').default(30),
  payloads: z.boolean().default(false),
  maxBytes: z
    .int(SIZE)
    .min(1024 ** 2, SIZE)
    .default(2 * 1024 ** 3),
});

/** Shaped like the config, so that a mistake is reported where it is written. */
export const optionsSchema: z.ZodType<Options> = z
  .strictObject({ history: written.prefault({}), isOn: z.boolean().default(true) })
  .transform(({ history, isOn }) => ({ ...history, isOn }));
