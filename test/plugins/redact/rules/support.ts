// Shows what a finder matches.
import { compileRules, type Rule } from '../../../../plugins/redact/rules/index.js';

/** Gives a function that writes `#` in place of each match. */
export async function masker(...rules: Rule[]): Promise<(text: string) => string> {
  const finder = await compileRules(rules);
  return (text) =>
    finder
      .find(text)
      .reduceRight((rest, { start, end }) => `${rest.slice(0, start)}#${rest.slice(end)}`, text);
}
