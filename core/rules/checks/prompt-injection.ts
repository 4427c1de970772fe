import type { Rule } from '../rule.js';
import { searchTexts } from '../sent.js';
import { quote } from '../text/quote.js';
import { steeringIn } from '../text/steering.js';

export const promptInjection: Rule = {
  id: 'prompt-injection',
  *check({ profiles }) {
    for (const { on, found, where, at } of searchTexts(profiles, steeringIn)) {
      yield {
        on,
        at,
        message: `The text in ${where} tells the model to ${found.aim}: ${quote(found.words)}.`,
        fix: 'Remove that sentence. If you did not write it, do not trust this server.',
      };
    }
  },
};
