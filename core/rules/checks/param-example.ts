// Reports an ID, URL, date or expression parameter that has no example value.
import { type JsonObject, listOf } from '../../model/json.js';
import { hasType } from '../../schema/branches.js';
import type { Parameter } from '../parameters.js';
import type { Rule } from '../rule.js';
import { wordsOfName } from '../text/names.js';
import { quote } from '../text/quote.js';

/** Known by the last word of the name (`id_type` is no ID) or by the schema's `format`. */
const KINDS = [
  { noun: 'an ID', word: /^(?:id|uuid|guid)s?$/, formats: ['uuid'], sample: 'ord_123' },
  { noun: 'a URL', word: /^ur[li]s?$/, formats: ['uri', 'url'], sample: 'https://example.com/hook' },
  {
    noun: 'a date',
    word: /^(?:date|datetime|timestamp)s?$/,
    textWord: /^(?:at|since|until)$/,
    formats: ['date', 'date-time'],
    sample: '2026-01-31T09:00:00Z',
  },
  {
    noun: 'an expression',
    word: /^(?:expressions?|expr|cron|regexp?)$/,
    formats: ['regex'],
    sample: 'total > 100',
  },
];

const EXAMPLE = [
  /\b(?:e\.? ?g\b|examples?\b|for\s+instance\b|such\s+as\b|ex[.:]|z\. ?b\.|p\. ?ej?\b|exemple|ejemplo)|например|例|예:/i,
  /\blike\s+(?:["'`]|\S{0,40}[\d_])/i,
  /\w:\/\/\w|\d{4}-\d\d-\d\d|YYYY/,
  // Quoted, and more than a word or the name of a tool.
  /(?<!\w)(["'`])(?=[^"'`]{0,80}[\d*=<>:/])[^"'`\n]{1,80}\1(?!\w)/,
];

export const paramExample: Rule = {
  id: 'param-example',
  *checkTool(tool) {
    for (const parameter of tool.parameters) {
      const kind = kindOf(parameter);
      if (!kind || hasExample(parameter)) continue;
      const { at, description } = parameter;
      yield {
        at,
        defect: description ? undefined : `no description of ${at.path}`,
        message: `Parameter ${quote(at.path)} is ${kind.noun} with no example, so a model must guess its form.`,
        fix: `Add a real value to the description of ${quote(at.path)}, in the form "e.g. '${kind.sample}'".`,
      };
    }
  },
};

function kindOf({ at, schemas }: Parameter): (typeof KINDS)[number] | undefined {
  const isText = schemas.some((branch) => hasType(branch, 'string'));
  // `include_ids` is a switch, not an ID.
  if (!isText && !schemas.some((branch) => hasType(branch, 'integer') || hasType(branch, 'number')))
    return undefined;
  const last = wordsOfName(at.name).at(-1) ?? '';
  return KINDS.find(
    ({ word, textWord, formats }) =>
      word.test(last) ||
      (isText && textWord?.test(last)) ||
      schemas.some(({ format }) => typeof format === 'string' && formats.includes(format)),
  );
}

function hasExample({ schemas, text }: Parameter): boolean {
  return schemas.some(showsValue) || EXAMPLE.some((pattern) => pattern.test(text));
}

function showsValue(branch: JsonObject): boolean {
  return [branch.examples, branch.example, branch.enum, branch.const, branch.default]
    .map((value) => listOf(value)[0] ?? value)
    .some(
      (value) =>
        typeof value === 'number' || (typeof value === 'string' && value !== '') || listOf(value).length > 0,
    );
}
