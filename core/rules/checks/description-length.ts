// Reports a tool whose description is too short.
import type { Rule } from '../rule.js';

const MINIMUM = 80;

export const descriptionLength: Rule = {
  id: 'description-length',
  *checkTool(tool) {
    // A character is at most two UTF-16 units.
    const { length } = Array.from(tool.description.slice(0, MINIMUM * 2));
    if (length >= MINIMUM) return;
    yield {
      defect: length === 0 ? 'no description' : undefined,
      message:
        length === 0
          ? 'The tool has no description.'
          : `The description has ${length} of the ${MINIMUM} characters that it needs.`,
      fix: `Write at least ${MINIMUM} characters: what the tool does, what it returns and when to use it.`,
    };
  },
};
