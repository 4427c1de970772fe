import type { Rule } from '../rule.js';
import { isDestructive } from '../text/names.js';

export const annotations: Rule = {
  id: 'annotations',
  *check({ tools }) {
    for (const tool of tools) {
      if (!isDestructive(tool.verb)) continue;
      const hints = tool.subject.annotations;
      const claims = [
        hints?.readOnlyHint === true && 'readOnlyHint: true',
        hints?.destructiveHint === false && 'destructiveHint: false',
      ]
        .filter(Boolean)
        .join(' and ');
      if (!claims) continue;
      yield {
        on: tool,
        message: `The name says "${tool.verb}" but the annotations claim ${claims}, so clients may run it unasked.`,
        fix: `Remove ${claims} from the annotations. If the tool is harmless, give its name another verb.`,
      };
    }
  },
};
