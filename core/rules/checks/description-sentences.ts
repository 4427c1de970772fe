// Reports a tool whose description has fewer than two sentences.
import type { Rule } from '../rule.js';
import { hasSeveralSentences } from '../text/sentences.js';

export const descriptionSentences: Rule = {
  id: 'description-sentences',
  *checkTool(tool) {
    if (hasSeveralSentences(tool.description)) return;
    yield {
      defect: tool.description ? undefined : 'no description',
      message: 'The description has fewer than two sentences.',
      fix: 'Say what the tool does and end with a full stop. Then add a sentence that starts "Use it when".',
    };
  },
};
