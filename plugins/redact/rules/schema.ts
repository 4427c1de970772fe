// The schema of one rule of `redact`. It must be parsed asynchronously, since it loads re2js only for a pattern.
import { distance } from 'fastest-levenshtein';
import { clip, z } from 'flowforge-mcp';

const BUILT_IN = ['secrets', 'email', 'card', 'iban'] as const;
const CHOICES = `Use ${BUILT_IN.join(', ')} or { name, pattern }.`;

export type BuiltInRule = (typeof BUILT_IN)[number];
export type Rule = BuiltInRule | { name: string; pattern: string };

const patternRule = z.strictObject({
  name: z.string().min(1).max(64),
  pattern: z
    .string({ error: 'A rule needs a pattern, as a string such as "E-[0-9]{6}".' })
    .superRefine(async (pattern, ctx) => {
      const problem = (await import('./pattern.js')).problemOf(pattern);
      if (problem) ctx.addIssue(problem);
    }),
});

const builtInRule = z.string().pipe(z.enum(BUILT_IN, { error: ({ input }) => unknownRule(String(input)) }));

export const ruleSchema: z.ZodType<Rule> = z.union([builtInRule, patternRule]);

function unknownRule(name: string): string {
  const sent = name.toLowerCase();
  const meant = BUILT_IN.find((known) => sent.includes(known) || distance(sent, known) <= 2);
  return `There is no rule "${clip(name)}". ${meant ? `Did you mean "${meant}"?` : CHOICES}`;
}
