// Reports a tool whose listing takes too much of a model's context.
import type { Rule } from '../rule.js';
import { tokensIn, tokensOf } from '../tokens.js';

const MAX_IN_TOOL = 4000;
const MAX_IN_DESCRIPTION = 1500;

const PARTS = [
  {
    key: 'description',
    noun: 'description',
    fix: 'Keep what a model needs to choose and call the tool, and move guides and long examples to a resource.',
  },
  {
    key: 'inputSchema',
    noun: 'input schema',
    fix: 'Drop rare options and unused definitions, or split the tool by task.',
  },
  {
    key: 'outputSchema',
    noun: 'output schema',
    fix: 'Describe only the fields that callers read, or leave the output schema out.',
  },
] as const;

export const tokenCost: Rule = {
  id: 'token-cost',
  *checkTool(tool) {
    const total = tokensOf(tool.subject);
    if (total <= MAX_IN_TOOL && tokensIn(tool.description) <= MAX_IN_DESCRIPTION) return;
    const { noun, fix, tokens } = PARTS.map((part) => ({
      ...part,
      tokens: tokensIn(tool.subject[part.key]),
    })).reduce((a, b) => (b.tokens > a.tokens ? b : a));
    yield {
      message: `The tool costs about ${total} tokens whenever it is listed, ${tokens} of them for its ${noun}.`,
      fix,
    };
  },
};
