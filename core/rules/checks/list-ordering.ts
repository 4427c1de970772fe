import type { Rule } from '../rule.js';
import { hasAnyPhrase } from '../text/phrases.js';
import { quoteAll } from '../text/quote.js';

const PHRASES = ['ordered', 'order', 'sorted', 'descending', 'ascending', 'most recent'];

export const listOrdering: Rule = {
  id: 'list-ordering',
  *check({ tools }) {
    for (const tool of tools) {
      if (tool.verb !== 'list' || hasAnyPhrase(tool.description, PHRASES)) continue;
      yield {
        on: tool,
        message: 'The description does not say in what order the results come.',
        fix: `State the order, or that there is none, with one of ${quoteAll(PHRASES, 'or')}.`,
      };
    }
  },
};
