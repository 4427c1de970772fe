import type { Rule } from '../rule.js';
import { quote } from '../text/quote.js';

export const paramDescription = {
  id: 'param-description',
  severity: 'error',
  *check({ entries }) {
    for (const entry of entries) {
      for (const { at, description } of entry.parameters) {
        if (description) continue;
        const isParam = entry.subject.plugin !== undefined && at.path === at.top;
        const where = isParam ? "in @Param's second argument, or with" : 'with';
        yield {
          on: entry,
          at,
          message: `Parameter ${quote(at.path)} has no description.`,
          fix: `Say what ${quote(at.path)} is for, ${where} .describe('…') on its zod schema or "description" in its JSON Schema.`,
        };
      }
    }
  },
} as const satisfies Rule;
