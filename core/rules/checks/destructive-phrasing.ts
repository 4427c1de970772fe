import type { Rule } from '../rule.js';
import { isDestructive } from '../text/names.js';
import { hasAnyPhrase } from '../text/phrases.js';
import { quoteAll } from '../text/quote.js';

const PHRASES = [
  'irreversible',
  'cannot be undone',
  'soft-delete',
  'soft delete',
  'preserved',
  'can be restored',
];

export const destructivePhrasing: Rule = {
  id: 'destructive-phrasing',
  *check({ tools }) {
    for (const tool of tools) {
      if (!isDestructive(tool.verb) || hasAnyPhrase(tool.description, PHRASES)) continue;
      yield {
        on: tool,
        message: `The description does not say whether this "${tool.verb}" can be undone.`,
        fix: `Say what is at stake, with one of ${quoteAll(PHRASES, 'or')}.`,
      };
    }
  },
};
