// The schema of one rule of `redact`. It must be parsed asynchronously, since it loads re2js only for a pattern.
import { distance } from 'fastest-levenshtein';
import { z } from 'flowforge-mcp';

const BUILT_IN = ['secrets', 'email', 'card', 'iban'] as const;
const CHOICES = `Use ${BUILT_IN.join(', ')} or { name, pattern }.`;

export type BuiltInRule = (typeof BUILT_IN)[number];
export type Rule = BuiltInRule | { name: string; pattern: string };

const patternRule = z.strictObject({
  name: z.string().min(1).max(64),
  pattern: z.string().superRefine(async (pattern, ctx) => {
    const problem = (await import('./pattern.js')).problemOf(pattern);
    if (problem) ctx.addIssue({ code: 'custom', message: problem });
  }),
});

// A union reports a failed refinement as it is, but a failed enum only as one of several forms that do not fit.
const builtInRule = z.string().refine(isBuiltIn, { error: ({ input }) => unknownRule(String(input)) });

export const ruleSchema: z.ZodType<Rule> = z.union([builtInRule, patternRule], {
  error: `This is not a rule. ${CHOICES}`,
});

function isBuiltIn(name: string): name is BuiltInRule {
  return BUILT_IN.some((known) => known === name);
}

function unknownRule(name: string): string {
  const sent = name.toLowerCase();
  const meant = BUILT_IN.find((known) => sent.includes(known) || distance(sent, known) <= 2);
  // Any other text may be the very secret that the operator wants redacted.
  const shown = /^[a-z_-]{1,16}$/.test(sent) ? `rule "${name}"` : 'such rule';
  return `There is no ${shown}. ${meant ? `Did you mean "${meant}"?` : CHOICES}`;
}
