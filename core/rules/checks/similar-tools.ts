import type { Rule } from '../rule.js';
import { siblingsByName } from '../siblings.js';
import { earlierLookalikes } from '../text/lookalikes.js';
import { quote } from '../text/quote.js';

export const similarTools: Rule = {
  id: 'similar-tools',
  *check(_, catalog) {
    const siblings = siblingsByName(catalog);
    // A second tool of one name is tool-name's to report.
    const tools = catalog.tools.filter((tool) => catalog.toolsByName.get(tool.name) === tool);
    for (const [tool, lookalikes] of earlierLookalikes(tools, ({ description }) => description)) {
      const [closest] = lookalikes;
      // One declared sibling ties a tool to its family; asking for every pair would not scale.
      if (!closest || lookalikes.some(({ name }) => siblings.get(tool.name)?.has(name))) continue;
      yield {
        on: tool,
        message: `The description reads nearly like that of ${quote(closest.name)}, so a model may pick the wrong one.`,
        fix: `Reword it to say what sets the two apart, or add ${quote(closest.name)} to its "siblings" and have each description name the other tool.`,
      };
    }
  },
};
