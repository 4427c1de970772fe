// Reports text in a listing that tries to turn the model against its user.
import { injectionsIn } from '../injection/index.js';
import { searchTexts } from '../listing-texts.js';
import type { Rule } from '../rule.js';
import { quote } from '../text/quote.js';

export const promptInjection: Rule = {
  id: 'prompt-injection',
  ignoresOthers: true,
  *check({ subjects }, { texts }) {
    for (const { on, found, where, at } of searchTexts(subjects, texts, injectionsIn)) {
      const injection = found.find(
        ({ technique }) => !on.words.some((word) => technique.benignIn?.test(word)),
      );
      if (!injection) continue;
      yield {
        on,
        at,
        message: `The text in ${where} tells the model to ${injection.technique.aim}: ${quote(injection.sentence.trim())}`,
        fix: 'Remove that sentence. If you did not write it, do not trust this server.',
      };
    }
  },
};
