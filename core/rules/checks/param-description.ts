// Reports parameters that have no description.
import { isObject, type JsonObject } from '../../model/json.js';
import type { Parameter } from '../parameters.js';
import type { ParsedSubject } from '../parsed-subject.js';
import type { Rule, SubjectProblem } from '../rule.js';
import { wordsOfName } from '../text/names.js';
import { quote, quoteSome } from '../text/quote.js';

export const paramDescription: Rule = {
  id: 'param-description',
  ignoresOthers: true,
  *check({ subjects }) {
    for (const parsed of subjects)
      yield* parsed.preset === 'standard' ? undescribed(parsed) : unexplained(parsed);
  },
};

function* undescribed(on: ParsedSubject): Iterable<SubjectProblem> {
  for (const { at, description } of on.parameters) {
    if (description) continue;
    const isParam = on.subject.plugin !== undefined && at.path === at.top;
    const where = isParam ? "in @Param's second argument, or with" : 'with';
    yield {
      on,
      at,
      defect: `no description of ${at.path}`,
      message: `Parameter ${quote(at.path)} has no description.`,
      fix: `Say what ${quote(at.path)} is for, ${where} .describe('…') on its zod schema or "description" in its JSON Schema.`,
    };
  }
}

/** Reports all of a tool's undescribed parameters as one problem, so that it does not get twenty findings. */
function* unexplained(on: ParsedSubject): Iterable<SubjectProblem> {
  const bare = on.parameters.filter(({ text, schemas }) => !text && !schemas.some(isSelfExplanatory));
  if (bare.length === 0) return;
  const described = new Set(on.parameters.filter(({ text }) => text).map(({ at }) => at.path));
  const said = new Set(wordsOfName(on.description.replace(/[^A-Za-z\d]+/g, '_')).map(singular));
  const places = bare
    .filter((parameter) => !isWithin(parameter, described) && !isNamed(parameter, said))
    .map(({ at }) => at);
  const params = [...new Set(places.map(({ path }) => path))];
  if (params.length === 0) return;
  yield {
    on,
    at: places[0],
    params,
    message: `Nothing explains ${params.length > 1 ? 'the parameters' : 'the parameter'} ${quoteSome(params)}.`,
    fix: 'Give each parameter a "description" in its schema, or explain it in the description of the tool.',
  };
}

/** An object is explained by its fields, and an enum by its values. */
function isSelfExplanatory({ properties, enum: values, const: only, format }: JsonObject): boolean {
  if (isObject(properties) && Object.keys(properties).length > 0) return true;
  return values !== undefined || only !== undefined || format === 'email';
}

function isWithin({ at }: Parameter, described: ReadonlySet<string>): boolean {
  const steps = at.path.split('.');
  return steps.some((_, i) => described.has(steps.slice(0, i + 1).join('.')));
}

function isNamed({ at }: Parameter, said: ReadonlySet<string>): boolean {
  return wordsOfName(at.name).every((word) => said.has(singular(word)));
}

function singular(word: string): string {
  return word.replace(/s$/, '');
}
