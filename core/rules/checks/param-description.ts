import type { Rule } from '../rule.js';
import { quote } from '../text/quote.js';

export const paramDescription: Rule = {
  id: 'param-description',
  *check({ profiles }) {
    for (const profile of profiles) {
      for (const { at, description } of profile.parameters) {
        if (description) continue;
        const isParam = profile.subject.plugin !== undefined && at.path === at.top;
        const where = isParam ? "in @Param's second argument, or with" : 'with';
        yield {
          on: profile,
          at,
          message: `Parameter ${quote(at.path)} has no description.`,
          fix: `Say what ${quote(at.path)} is for, ${where} .describe('…') on its zod schema or "description" in its JSON Schema.`,
        };
      }
    }
  },
};
