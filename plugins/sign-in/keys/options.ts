// What the keys plugin is told of the config's `auth`.
import { z } from 'flowforge-mcp';

export interface Options {
  /** Whether the config's `auth` takes managed keys. */
  readonly isUsed: boolean;
  /** The names of the config's own keys. */
  readonly takenNames: readonly string[];
  /** Those of the entry that takes managed keys. */
  readonly impliedScopes?: Readonly<Record<string, readonly string[]>>;
}

export const optionsSchema: z.ZodType<Options> = z.strictObject({
  isUsed: z.boolean().default(true),
  takenNames: z.array(z.string()).default([]),
  impliedScopes: z.record(z.string(), z.array(z.string())).optional(),
});
