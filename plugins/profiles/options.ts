// The config's `profiles`.
import { scopesSchema, toolFilterSchema, z } from 'flowforge-mcp';

const profileSchema = z.strictObject({
  tools: toolFilterSchema.optional(),
  scopes: scopesSchema.optional(),
  instructions: z.string().optional(),
  // The plugins of these names check them, and get them from the config.
  search: z.unknown().optional(),
  code: z.unknown().optional(),
  results: z.unknown().optional(),
});

export const optionsSchema = z.strictObject({ profiles: z.record(z.string(), profileSchema) });

export type Options = z.output<typeof optionsSchema>;
export type ToolFilter = z.output<typeof toolFilterSchema>;
