// The `fixed` override: arguments that the operator sets, and that callers can neither see nor change.
import { withClaims } from '../config/personal-values.js';
import type { CallerInfo } from '../model/context.js';
import type { Entry, Input } from '../model/entry.js';
import { parseJson } from '../model/exact-json.js';
import { isObject, type JsonObject } from '../model/json.js';
import { placeholdersIn } from '../model/personal.js';
import { describeAt, isListAt } from '../schema/edit.js';
import { readArgumentNumber } from '../schema/numbers.js';

/** A parameter and its value. Without a value nothing is set, but callers may still not send the parameter. */
export type Fixed = readonly [path: readonly string[], value: unknown];

class AlreadySet extends Error {
  constructor(path: readonly string[]) {
    super(`${path.join('.')}: the operator has set this. Leave it out.`);
  }
}

const NOBODY: CallerInfo = { callerId: undefined, tokenInfo: undefined };

export function isPersonal([, value]: Fixed): boolean {
  return placeholdersIn(value).length > 0;
}

/** Gives the values for one caller, with `${caller:…}` filled in. That throws a `ToolError` if it cannot be. */
export function fixedByCaller(fixed: readonly Fixed[]): (caller?: CallerInfo) => readonly Fixed[] {
  const fill = (caller = NOBODY) => fixed.map(([path, value]): Fixed => [path, withClaims(value, caller)]);
  if (fixed.some(isPersonal)) return fill;
  const same = fill();
  return () => same;
}

/** Wraps an input so that it sets the operator's values. A caller that sends one of these parameters is refused. */
export function withFixed(input: Input, advertised: JsonObject, fixed: readonly Fixed[]): Input {
  if (fixed.length === 0)
    return { advertised, check: (sent, depth, listed = advertised) => input.check(sent, depth, listed) };

  function set(sent: unknown, [path, value]: Fixed, depth: number): unknown {
    const key = path[depth];
    if (key === undefined) {
      // Models send null for what they mean to leave out.
      if (sent !== undefined && sent !== null) throw new AlreadySet(path);
      return structuredClone(value);
    }
    // Argument repair later parses JSON that was sent as a string, so a fixed parameter could hide in one.
    const parent = typeof sent === 'string' ? parsedOr(sent) : sent;
    if (Array.isArray(parent)) return parent.map((element) => set(element, [path, value], depth));
    if (parent === undefined || parent === null) {
      return value === undefined || (depth > 0 && isListAt(input.advertised, path.slice(0, depth)))
        ? sent
        : set({}, [path, value], depth);
    }
    if (!isObject(parent)) return sent;
    // Some decoders, such as Go's, ignore case and take the last key that fits.
    const isAlias = (other: string) =>
      other !== key &&
      folded(other) === folded(key) &&
      !describeAt(input.advertised, [...path.slice(0, depth), other], '');
    if (Object.keys(parent).some(isAlias)) throw new AlreadySet(path);
    const inner = set(Object.hasOwn(parent, key) ? parent[key] : undefined, [path, value], depth + 1);
    return inner === undefined ? parent : { ...parent, [key]: inner };
  }

  const fixedFor = fixedByCaller(fixed);
  return {
    advertised,
    fixed,
    async check(sent, depth, listed = advertised, caller = NOBODY) {
      let args = sent;
      try {
        for (const one of fixedFor(caller)) args = set(args, one, 0) as JsonObject;
      } catch (error) {
        if (error instanceof AlreadySet) return { problems: [error.message] };
        throw error;
      }
      const checked = await input.check(args, depth, listed);
      return 'value' in checked
        ? checked
        : { ...checked, problems: checked.problems.map((problem) => withoutFixedValues(problem, fixed)) };
    },
    visible: (args) => fixed.reduce((rest, [path]) => without(rest, path) as JsonObject, args),
    isFixed(dotted) {
      // A fixed path has no step for the items of a list.
      const named = `${dotted.replace(/\.\d+(?=\.|$)/g, '')}.`;
      return fixed.some(([path]) => named.startsWith(`${path.join('.')}.`));
    },
  };
}

type Completer = NonNullable<Entry['complete']>;

/** Suggests nothing for a fixed parameter, and completes the others as if the caller had given the fixed values. */
export function completerWithFixed(complete: Completer, fixed: readonly Fixed[]): Completer {
  if (fixed.length === 0) return complete;
  const fixedNames = new Set(fixed.map(([path]) => folded(path[0] ?? '')));
  const fixedFor = fixedByCaller(fixed);
  return ({ name, typed, args }, ctx) => {
    if (fixedNames.has(folded(name))) return [];
    const own = Object.entries(args).filter(([key]) => !fixedNames.has(folded(key)));
    return complete({ name, typed, args: Object.fromEntries([...own, ...fixedTexts(fixedFor(ctx))]) }, ctx);
  };
}

/** The outermost fixed parameters as text, which is how prompts and URIs carry them. */
export function fixedTexts(fixed: readonly Fixed[]): [name: string, text: string][] {
  return fixed
    .filter(([path, value]) => path.length === 1 && value !== undefined)
    .map(([[name = ''], value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]);
}

/** Gives one spelling for a name in any letter case. */
export function folded(key: string): string {
  return key.toUpperCase().toLowerCase();
}

function parsedOr(text: string): unknown {
  try {
    const value: unknown = parseJson(text, readArgumentNumber);
    return typeof value === 'object' ? value : text;
  } catch {
    return text;
  }
}

/** Rewords a validation problem that would quote a fixed value, or an object that holds one. */
function withoutFixedValues(problem: string, fixed: readonly Fixed[]): string {
  const at = problem.slice(0, problem.indexOf(': '));
  const steps = at.split('.').filter((step) => step !== '' && !/^\d+$/.test(step));
  const related = fixed.find(([path]) =>
    path.every((key, index) => index >= steps.length || key === steps[index]),
  );
  if (!related || !problem.includes(': got ')) return problem;
  return steps.length >= related[0].length
    ? `${at}: the value that the operator has set does not fit. Tell the operator.`
    : `${at}: this does not fit its schema.`;
}

function without(value: unknown, path: readonly string[]): unknown {
  if (Array.isArray(value)) return value.map((element) => without(element, path));
  const [key = '', ...rest] = path;
  if (!isObject(value) || !Object.hasOwn(value, key)) return value;
  const { [key]: child, ...others } = value;
  return rest.length === 0 ? others : { ...others, [key]: without(child, rest) };
}
