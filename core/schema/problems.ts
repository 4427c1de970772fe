// Turns the errors of zod, Ajv and repair into messages that tell a model how to correct its arguments.
import type { ErrorObject } from 'ajv';
import { nearest } from '../diagnostics/suggest.js';
import type { Checked } from '../model/entry.js';
import { clip, type JsonObject, memberOf, preview, typeOf } from '../model/json.js';
import { isSecretName, nameOfField } from '../secrets/recognize.js';
import { propertiesOf } from './branches.js';
import { isClean, type Path, type Repaired } from './repair.js';
import { secretsIn } from './secret-arguments.js';
import type { Issue, Parsed } from './zod-parse.js';

const MAX_PROBLEMS = 50;
const LONGEST_ADVICE = 2500;

/** One thing that is wrong, whichever validator found it. */
export interface Fault {
  readonly path: Path;
  /** What is allowed there. */
  readonly advice: string;
  /** The key itself is refused, so its value is not quoted. */
  readonly isUnknownKey?: boolean;
}

/** The value that zod gave, or else the problems that zod and repair found. */
export function outcomeOf(parsed: Parsed, repaired: Repaired, root: JsonObject): Checked<unknown> {
  if ('value' in parsed && isClean(repaired)) return parsed;
  return { problems: describeProblems(repaired, 'issues' in parsed ? faultsOfZod(parsed.issues) : [], root) };
}

/** One line for each thing that is wrong with a call's arguments. */
export function describeProblems(
  { value, unknownKeys, rounded }: Repaired,
  faults: readonly Fault[],
  root: JsonObject,
): string[] {
  const isRounded = new Set(rounded.map(dotted));
  const all = [
    ...unknownKeys.slice(0, MAX_PROBLEMS).map(({ path, valid }) => unknownKeyFault(path, valid)),
    ...faults.filter(({ path }) => !isRounded.has(dotted(path))),
  ];
  const problems = [
    ...rounded.slice(0, MAX_PROBLEMS).map((path) => describeRounded(path, value)),
    ...all.slice(0, MAX_PROBLEMS).map((fault) => describe(fault, value, root)),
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

function describe({ path, advice, isUnknownKey }: Fault, args: unknown, root: JsonObject): string {
  // The arguments as a whole are never quoted: they may hold the operator's `fixed` values.
  if (path.length === 0) return `arguments: ${advice}`;
  const place = dotted(path);
  if (isUnknownKey) return `${place}: unknown parameter. ${advice}`;
  const sent = path.reduce(memberOf, args);
  if (sent === undefined) return `${place}: missing, but required. ${advice}`;
  const name = nameOfField(path.slice(0, -1).reduce(memberOf, args), path.at(-1) as PropertyKey);
  const isHidden = isSecretName(String(name)) || secretsIn(root, path, sent).length > 0;
  return `${place}: got ${isHidden ? `a hidden ${typeOf(sent)}` : preview(sent)}. ${advice}`;
}

function unknownKeyFault(path: Path, valid: readonly string[]): Fault {
  if (path.at(-1) === '__proto__') return { path, advice: 'No key may have this name.', isUnknownKey: true };
  const name = nearest(String(path.at(-1)), valid);
  const advice = name ? `Did you mean "${name}"? Valid here: ${valid.join(', ')}.` : 'None is taken here.';
  return { path, advice: clip(advice, LONGEST_ADVICE), isUnknownKey: true };
}

export function dotted(path: Path): string {
  return path.map((key) => clip(String(key), 80)).join('.');
}

function faultsOfZod(issues: readonly Issue[]): Fault[] {
  return issues.slice(0, MAX_PROBLEMS + 1).map((outer) => {
    const { issue, path } = innermost(outer, outer.path);
    // `toZod` sets this for a key that a JSON Schema forbids.
    const isUnknownKey = issue.code === 'custom' && issue.params?.isUnknownKey === true;
    return { path, advice: clip(allowedBy(issue, 2), LONGEST_ADVICE), isUnknownKey };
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
  if (issue.code !== 'invalid_union' || issue.errors.length === 0 || levels === 0) return issue.message;
  const branches = issue.errors.slice(0, 20).map((branch) =>
    branch
      .slice(0, 5)
      .map(
        (inner) => `${inner.path.length > 0 ? `${dotted(inner.path)}: ` : ''}${allowedBy(inner, levels - 1)}`,
      )
      .join('; '),
  );
  return `It fits none of the allowed forms: (${branches.join(') or (')})`;
}

export function faultsOfAjv(errors: readonly ErrorObject[], value: unknown): Fault[] {
  const relevant = errors.slice(0, 2 * MAX_PROBLEMS).filter(({ keyword }) => keyword !== 'if');
  return relevant.map(({ instancePath, params, parentSchema, keyword, message }) => {
    const path = pathOf(instancePath, value);
    const properties = propertiesOf(parentSchema);
    const unknownKey = params.additionalProperty ?? params.unevaluatedProperty;
    if (unknownKey !== undefined) return unknownKeyFault([...path, unknownKey], Object.keys(properties));
    if (params.missingProperty !== undefined) {
      const { type } = (properties[params.missingProperty] ?? {}) as JsonObject;
      return { path: [...path, params.missingProperty], advice: `Expected ${type ?? 'a value'}` };
    }
    if (keyword === 'anyOf' || params.passingSchemas === null) {
      return { path, advice: 'It fits none of the allowed forms; meeting one of them is enough' };
    }
    const allowed = keyword === 'const' ? [params.allowedValue] : params.allowedValues;
    const rule = allowed ? `must be one of ${preview(allowed, 1000)}` : message;
    return {
      path,
      advice: clip(`It ${keyword === 'false schema' ? 'is not allowed' : rule}`, LONGEST_ADVICE),
    };
  });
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
