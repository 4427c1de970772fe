// Reports invisible characters in a listing, which a model reads and a reviewer cannot see.
import { searchTexts } from '../listing-texts.js';
import type { Rule } from '../rule.js';
import { invisibleCharacters } from '../text/invisible.js';

const MAX_SHOWN = 5;

/** The parts of a listing that the FlowForge standard covers. */
const IN_STANDARD =
  /^(?:the instructions|"(?:name|title|description|uri|uriTemplate|inputSchema|outputSchema|arguments|annotations)[."])/;

export const hiddenText: Rule = {
  id: 'hidden-text',
  ignoresOthers: true,
  *check({ subjects }, { texts }) {
    for (const { on, found, where, at } of searchTexts(subjects, texts, invisibleIn)) {
      const more = found.length > MAX_SHOWN ? ` and ${found.length - MAX_SHOWN} more` : '';
      const characters = found.slice(0, MAX_SHOWN).join(', ') + more;
      yield {
        on,
        at,
        isAdvice: on.preset === 'standard' && !IN_STANDARD.test(where),
        message: `A model reads characters in ${where} that a reviewer cannot see: ${characters}.`,
        fix: `Remove ${characters} from ${where}, or type that text afresh.`,
      };
    }
  },
};

function invisibleIn(text: string): string[] | undefined {
  const found = invisibleCharacters(text);
  return found.length > 0 ? found : undefined;
}
