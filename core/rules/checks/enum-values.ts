// Reports an enum parameter whose description does not name each of its values.
import { type JsonObject, listOf } from '../../model/json.js';
import type { Rule } from '../rule.js';
import { fold, splitAtPhrase } from '../text/phrases.js';
import { quote, quoteAll } from '../text/quote.js';

const MAX_VALUES = 12;

/** Nobody could be asked to repeat a longer value in a description. */
const LONGEST_VALUE = 200;

export const enumValues: Rule = {
  id: 'enum-values',
  *checkTool(tool) {
    for (const { at, schemas, text, description } of tool.parameters) {
      const missing = unnamed(valuesOf(schemas), text);
      if (missing.length === 0) continue;
      const values = quoteAll(missing, 'and');
      yield {
        at,
        defect: description ? undefined : `no description of ${at.path}`,
        message: `The description of ${quote(at.path)} does not name ${values}.`,
        fix: `Add ${values} to the description of ${quote(at.path)}, and say what each value means.`,
      };
    }
  },
};

function valuesOf(schemas: readonly JsonObject[]): string[] {
  if (!schemas.some((branch) => branch.enum || branch.const !== undefined)) return [];
  // Two more than the limit are enough to tell that an enum exceeds it, even if one value is null.
  const listed = schemas.flatMap((branch) => listOf(branch.enum).slice(0, MAX_VALUES + 2));
  const constants = schemas.map((branch) => branch.const).filter(isNameable);
  // A lone constant offers no choice; a union of them is an enum.
  if (listed.length === 0 && constants.length < 2) return [];
  const values = new Set([...listed, ...constants].filter((value) => value !== null));
  return values.size > MAX_VALUES ? [] : [...values].filter(isNameable).map(String);
}

function isNameable(value: unknown): boolean {
  if (typeof value === 'string') return value.length <= LONGEST_VALUE && value.trim() !== '';
  return typeof value === 'number' || typeof value === 'boolean';
}

function unnamed(values: readonly string[], description: string): string[] {
  if (values.length === 0) return [];
  const named = new Set<string>();
  let rest = fold(description);
  // Longest first, each taken out of the text, so that "read-only" does not name "read" too.
  for (const phrase of values.map(fold).sort((a, b) => b.length - a.length)) {
    const pieces = splitAtPhrase(rest, phrase);
    if (pieces.length > 1) named.add(phrase);
    rest = pieces.join('\n');
  }
  return values.filter((value) => !named.has(fold(value)));
}
