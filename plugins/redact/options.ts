// The plugin's options, which the host makes of the config's `redact` keys.
import { z } from 'flowforge-mcp';
import { type Rule, ruleSchema } from './rules/index.js';

export interface Options {
  readonly redact: readonly Rule[];
  /** Each plugin's own `redact`, by its name. `null` stands for `false`. */
  readonly entries: Readonly<Record<string, readonly Rule[] | null>>;
  /** The built-in plugins, whose tools only pass on what others gave. */
  readonly features: readonly string[];
}

const rules = z.array(ruleSchema);

export const optionsSchema: z.ZodType<Options> = z.strictObject({
  redact: rules.default([]),
  entries: z.record(z.string(), rules.nullable()).default({}),
  features: z.array(z.string()).default([]),
});
