import type { Rule } from '../rule.js';
import { searchTexts } from '../sent.js';
import { steeringIn } from '../steering/index.js';
import { quote } from '../text/quote.js';

export const promptInjection: Rule = {
  id: 'prompt-injection',
  *check({ profiles }, { texts }) {
    for (const { on, found, where, at } of searchTexts(profiles, texts, steeringIn)) {
      const steering = found.find(({ trick }) => !on.words.some((word) => trick.honestIn?.test(word)));
      if (!steering) continue;
      yield {
        on,
        at,
        message: `The text in ${where} tells the model to ${steering.trick.aim}: ${quote(steering.sentence.trim())}`,
        fix: 'Remove that sentence. If you did not write it, do not trust this server.',
      };
    }
  },
};
