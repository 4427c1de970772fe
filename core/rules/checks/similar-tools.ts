// Reports a tool whose description is nearly the same as another's.
import type { Rule } from '../rule.js';
import { siblingsByName } from '../siblings.js';
import { quote } from '../text/quote.js';
import { similarEarlierItems } from '../text/similarity.js';

export const similarTools: Rule = {
  id: 'similar-tools',
  *check(_, context) {
    const siblings = siblingsByName(context);
    // A second tool of one name is tool-name's to report.
    const tools = context.tools.filter((tool) => context.toolsByName.get(tool.name) === tool);
    for (const [tool, similar] of similarEarlierItems(tools, ({ description }) => description)) {
      const [closest] = similar;
      // One declared sibling among the similar tools is enough. Requiring every pair would not scale.
      if (!closest || similar.some(({ name }) => siblings.get(tool.name)?.has(name))) continue;
      yield {
        on: tool,
        message: `The description reads nearly like that of ${quote(closest.name)}, so a model may pick the wrong one.`,
        fix: `Reword it to say what sets the two apart, or add ${quote(closest.name)} to its "siblings" and have each description name the other tool.`,
      };
    }
  },
};
