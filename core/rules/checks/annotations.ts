// Reports a tool that is annotated as harmless although its name or description says that it destroys data.
import type { Rule } from '../rule.js';
import { destructionOf } from '../text/destruction.js';
import { isDestructive } from '../text/names.js';
import { quote } from '../text/quote.js';
import { ERASING } from '../text/verbs.js';

export const annotations: Rule = {
  id: 'annotations',
  *checkTool(tool) {
    const hints = tool.subject.annotations;
    const isReadOnly = hints?.readOnlyHint === true;
    const claims = [
      isReadOnly && 'readOnlyHint: true',
      hints?.destructiveHint === false && 'destructiveHint: false',
    ]
      .filter(Boolean)
      .join(' and ');
    if (!claims) return;
    const word = tool.preset === 'standard' && isDestructive(tool.verb) ? tool.verb : undefined;
    const found = word ? { word, source: 'name' } : destructionOf(tool);
    // Removing a label or cancelling a draft is a change, but an author may fairly call it non-destructive.
    if (!found || !(word || isReadOnly || ERASING.has(found.word) || /^(?:drop|truncate)$/.test(found.word)))
      return;
    yield {
      isAdvice: tool.preset === 'standard' ? !word : !isReadOnly,
      message: `The ${found.source} says ${quote(found.word)} but the annotations claim ${claims}, so clients may run it unasked.`,
      fix: `Remove ${claims} from the annotations. If the tool is harmless, give its ${found.source} another verb.`,
    };
  },
};
