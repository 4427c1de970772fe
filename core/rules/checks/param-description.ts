import { isObject, type JsonObject } from '../../model/json.js';
import type { Parameter } from '../parameters.js';
import type { Profile } from '../profile.js';
import type { Rule, SubjectProblem } from '../rule.js';
import { wordsOfName } from '../text/names.js';
import { quote, quoteSome } from '../text/quote.js';

export const paramDescription: Rule = {
  id: 'param-description',
  *check({ profiles }) {
    for (const profile of profiles)
      yield* profile.preset === 'standard' ? undescribed(profile) : unexplained(profile);
  },
};

function* undescribed(on: Profile): Iterable<SubjectProblem> {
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

/** One problem for them all: an author who describes no parameter has made one choice, not twenty mistakes. */
function* unexplained(on: Profile): Iterable<SubjectProblem> {
  const bare = on.parameters.filter(({ text, forms }) => !text && !forms.some(speaksForItself));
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

/** A wrapper's meaning is in its fields, and a choice's is in its values. */
function speaksForItself({ properties, enum: values, const: only, format }: JsonObject): boolean {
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
