import type { Rule } from '../rule.js';
import { hasSeveralSentences } from '../text/sentences.js';

export const descriptionSentences: Rule = {
  id: 'description-sentences',
  *check({ tools }) {
    for (const tool of tools) {
      if (hasSeveralSentences(tool.description)) continue;
      yield {
        on: tool,
        defect: tool.description ? undefined : 'no description',
        message: 'The description has fewer than two sentences.',
        fix: 'Say what the tool does and end with a full stop. Then add a sentence that starts "Use it when".',
      };
    }
  },
};
