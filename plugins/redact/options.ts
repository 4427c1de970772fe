// The plugin's options, which the host makes of the config's `redact` keys.
import { z } from 'flowforge-mcp';
import { type Rule, ruleSchema } from './rules/index.js';

/** Each plugin's own `redact`, by its name. `null` stands for `false`. */
type Entries = Readonly<Record<string, { readonly redact: readonly Rule[] | null }>>;

export interface Options extends Readonly<Record<'plugins' | 'apis' | 'mcpServers', Entries>> {
  readonly redact: readonly Rule[];
  /** The built-in plugins, whose tools only pass on what others gave. */
  readonly features: readonly string[];
}

const rules = z.array(ruleSchema);
const entries = z.record(z.string(), z.strictObject({ redact: rules.nullable() })).default({});

export const optionsSchema: z.ZodType<Options> = z.strictObject({
  redact: rules.default([]),
  plugins: entries,
  apis: entries,
  mcpServers: entries,
  features: z.array(z.string()).default([]),
});
