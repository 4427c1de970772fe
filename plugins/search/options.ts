// The search plugin's options.
import { z } from 'flowforge-mcp';

export interface Options {
  /** Globs of the tools that stay in the list. */
  readonly pinned: readonly string[];
}

export const optionsSchema: z.ZodType<Options> = z.strictObject({ pinned: z.array(z.string()).default([]) });
