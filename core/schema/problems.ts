// Turns the errors of zod, Ajv and repair into messages that tell a model how to correct its arguments.
import type { ErrorObject } from 'ajv';
import { clipList } from '../model/clip-list.js';
import type { Checked } from '../model/entry.js';
import { clip, type JsonObject, memberOf, preview, typeOf } from '../model/json.js';
import { isSecretName, nameOfField } from '../secrets/recognize.js';
import { propertiesOf } from './branches.js';
import { KeyHints, type UnknownKey } from './key-hints.js';
import { ListedSchema } from './listed-schema.js';
import { dotted, type Path } from './path.js';
import { isClean, type Repaired } from './repair.js';
import { secretsIn } from './secret-arguments.js';
import type { Issue, Parsed } from './zod-parse.js';

const MAX_PROBLEMS = 50;
const MAX_FORMS = 20;
const MAX_IN_FORM = 5;
const LONGEST_ADVICE = 2500;
const LONGEST_LIST = 2000;
const UNKNOWN_KEY = 'Unknown key';

/** One thing that is wrong, whichever validator found it. */
export interface Fault {
  readonly path: Path;
  /** What is allowed there. */
  readonly advice: string;
  /** Set if the key itself is refused: the keys that are declared beside it. */
  readonly valid?: readonly string[];
  /** A refused key's value, if repair has taken it out of the arguments. It is never quoted. */
  readonly value?: unknown;
}

/** The value that zod gave, or else the problems that zod and repair found. */
export function outcomeOf(
  parsed: Parsed,
  repaired: Repaired,
  root: JsonObject,
  listed: JsonObject = root,
): Checked<unknown> {
  if ('value' in parsed && isClean(repaired)) return parsed;
  const faults = 'issues' in parsed ? faultsOfZod(parsed.issues) : [];
  return { problems: describeProblems(repaired, faults, root, listed) };
}

/** One line for each thing that is wrong with a call's arguments. `unlisted` keys are allowed, but may be the cause. */
export function describeProblems(
  { value, unknownKeys, rounded }: Repaired,
  faults: readonly Fault[],
  root: JsonObject,
  listed: JsonObject,
  unlisted: readonly UnknownKey[] = [],
): string[] {
  const hints = new KeyHints(value, listed);
  const schema = new ListedSchema(root, listed);
  const isRounded = new Set(rounded.map(dotted));
  const all = [
    ...unknownKeys.slice(0, MAX_PROBLEMS).map((key) => ({ ...key, advice: UNKNOWN_KEY })),
    ...faults.filter(({ path }) => !isRounded.has(dotted(path))),
  ];
  const isRefused = new Set(all.map(({ path }) => dotted(path)));
  const misplaced = unlisted.slice(0, MAX_PROBLEMS).flatMap(({ path }) => {
    const hint = !isRefused.has(dotted(path)) && hints.misplaced(path);
    return hint ? `${dotted(path)}: unknown parameter. ${hint}` : [];
  });
  const problems = [
    ...rounded.slice(0, MAX_PROBLEMS).map((path) => describeRounded(path, value)),
    ...all.slice(0, MAX_PROBLEMS).map((fault) => describe(fault, value, schema, hints)),
    ...misplaced,
  ];
  const isMore = Math.max(all.length, unknownKeys.length, rounded.length) > MAX_PROBLEMS;
  return [...new Set(problems), ...(isMore ? ['and more.'] : [])];
}

function describeRounded(path: Path, args: unknown): string {
  const cause = Number.isNaN(path.reduce(memberOf, args))
    ? 'this number is too long or too small to be exact, as a JSON number would be rounded to another'
    : `this integer is too long to be exact, as a JSON number past ${Number.MAX_SAFE_INTEGER} loses digits`;
  return `${dotted(path)}: ${cause}. If the parameter takes a string, send it as one.`;
}

function describe(
  { path, advice, valid, value }: Fault,
  args: unknown,
  schema: ListedSchema,
  hints: KeyHints,
): string {
  // The arguments as a whole are never quoted: they may hold the operator's `fixed` values.
  if (path.length === 0) return `arguments: ${advice}`;
  const place = dotted(path);
  const sent = path.reduce(memberOf, args);
  if (valid) {
    const key = { path, valid: schema.visible(path.slice(0, -1), valid), value: value ?? sent };
    return `${place}: unknown parameter. ${unknownKeyAdvice(key, hints)}`;
  }
  if (sent === undefined) return `${place}: missing, but required. ${advice}`;
  const name = nameOfField(path.slice(0, -1).reduce(memberOf, args), path.at(-1) as PropertyKey);
  const isHidden = isSecretName(String(name)) || secretsIn(schema.checked, path, sent).length > 0;
  const hint = (typeof sent !== 'object' && hints.unwrapped(path)) || schema.aboutType(path, sent);
  return `${place}: got ${isHidden ? `a hidden ${typeOf(sent)}` : preview(sent)}. ${hint ? `${advice.replace(/\.$/, '')}. ${hint}` : advice}`;
}

/** `got`, and JSON that may be cut short. Outside its strings, that has no space. */
const QUOTED = /^(- .{1,999}?: )got (?:"(?:[^"\\]|\\.){0,80}?(?:"|\\?…(?=\. ))|[^" ]){1,81}\. /gm;

/** A message with problems in it, without the values that they quote. */
export function withoutValues(message: string): string {
  return message.replace(QUOTED, '$1');
}

function unknownKeyAdvice(key: UnknownKey, hints: KeyHints): string {
  if (key.path.at(-1) === '__proto__') return 'No key may have this name.';
  const valid =
    key.valid.length > 0 ? `Valid here: ${clipList(key.valid, LONGEST_LIST)}.` : 'None is taken here.';
  return [hints.for(key), valid].filter(Boolean).join(' ');
}

function faultsOfZod(issues: readonly Issue[]): Fault[] {
  return issues.slice(0, MAX_PROBLEMS + 1).map((outer) => {
    const { issue, path } = innermost(outer, outer.path);
    // `toZod` sets this for a key that a JSON Schema forbids.
    const valid = issue.code === 'custom' ? issue.params?.validKeys : undefined;
    return { path, advice: clip(allowedBy(issue, 2), LONGEST_ADVICE), valid };
  });
}

/** A recursive union fails at every level above a bad value. This descends to the deepest of those failures. */
function innermost(issue: Issue, path: Path): { issue: Issue; path: Path } {
  const isNested = (inner: Issue) => inner.code === 'invalid_union' && inner.path.length > 0;
  const branches =
    issue.code === 'invalid_union' ? issue.errors.filter((branch) => branch.some(isNested)) : [];
  const inner = branches.find((branch) => branch.every(isNested))?.[0];
  return inner ? innermost(inner, [...path, ...inner.path]) : { issue, path };
}

function allowedBy(issue: Issue, levels: number): string {
  if (issue.code === 'invalid_type' && issue.expected === 'date') {
    return 'Expected a date and time with a zone, such as "2030-01-31T09:00:00Z"';
  }
  if (issue.code === 'invalid_type' && issue.message.endsWith('received undefined')) {
    return `Expected ${issue.expected}`;
  }
  if (issue.code === 'invalid_value' && issue.message.length > LONGEST_LIST) {
    return `Expected one of ${clipList(issue.values.map(String), LONGEST_LIST / 2)}`;
  }
  if (issue.code !== 'invalid_union' || issue.errors.length === 0 || levels === 0) return issue.message;
  const describeInner = (inner: Issue) =>
    `${inner.path.length > 0 ? `${dotted(inner.path)}: ` : ''}${allowedBy(inner, levels - 1)}`;
  const forms = issue.errors.slice(0, MAX_FORMS).map((branch) => {
    const more = branch.length > MAX_IN_FORM ? ['and more'] : [];
    return `(${[...branch.slice(0, MAX_IN_FORM).map(describeInner), ...more].join('; ')})`;
  });
  const rest = issue.errors.length > MAX_FORMS ? [`${issue.errors.length - MAX_FORMS} more`] : [];
  return `It fits none of the allowed forms: ${[...forms, ...rest].join(' or ')}`;
}

export function faultsOfAjv(errors: readonly ErrorObject[], value: unknown): Fault[] {
  const relevant = errors.slice(0, 2 * MAX_PROBLEMS).filter(({ keyword }) => keyword !== 'if');
  return relevant.map(({ instancePath, params, parentSchema, keyword, message }) => {
    const path = pathOf(instancePath, value);
    const properties = propertiesOf(parentSchema);
    const unknownKey = params.additionalProperty ?? params.unevaluatedProperty;
    if (unknownKey !== undefined)
      return { path: [...path, unknownKey], advice: UNKNOWN_KEY, valid: Object.keys(properties) };
    if (params.missingProperty !== undefined) {
      const { type } = (properties[params.missingProperty] ?? {}) as JsonObject;
      return { path: [...path, params.missingProperty], advice: `Expected ${type ?? 'a value'}` };
    }
    if (keyword === 'anyOf' || params.passingSchemas === null) {
      return { path, advice: 'It fits none of the allowed forms; meeting one of them is enough' };
    }
    const allowed = keyword === 'const' ? [params.allowedValue] : params.allowedValues;
    const rule = allowed ? `must be one of [${choicesText(allowed)}]` : message;
    return {
      path,
      advice: clip(`It ${keyword === 'false schema' ? 'is not allowed' : rule}`, LONGEST_ADVICE),
    };
  });
}

function choicesText(values: readonly unknown[]): string {
  return clipList(
    values.map((value) => preview(value, LONGEST_LIST)),
    LONGEST_LIST / 2,
    ',',
  );
}

/** A JSON Pointer's steps, with those into an array as numbers. */
function pathOf(pointer: string, root: unknown): Path {
  let value = root;
  return pointer
    .split('/')
    .slice(1)
    .map((step) => {
      const key = Array.isArray(value) ? Number(step) : step.replaceAll('~1', '/').replaceAll('~0', '~');
      value = memberOf(value, key);
      return key;
    });
}
