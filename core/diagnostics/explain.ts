// Turns zod's errors about a config or a plugin's options into sentences that say how to fix them.
import type { z } from 'zod';
import { memberOf } from '../model/json.js';
import { didYouMean } from './suggest.js';

/** The main keys of these entries, for hints. A plugin checks them, so the config's schema does not list them. */
const MAIN_KEYS = new Map([
  ['profiles', ['tools', 'scopes', 'instructions']],
  ['apis', ['spec', 'baseUrl']],
  ['mcpServers', ['command', 'args', 'url']],
]);

/**
 * One sentence for each mistake. It never quotes a value, nor a key that may be a secret: in YAML, `secret:abc` without
 * a space is a key with no value, which `written` reveals. `beside` lists further valid top-level keys, which another
 * schema checks.
 */
export function explainIssues(
  error: z.ZodError,
  schema: z.core.$ZodType,
  written?: unknown,
  beside: readonly string[] = [],
): string[] {
  return error.issues.flatMap((issue) => {
    const path = issue.path.map(String);
    if (issue.code !== 'unrecognized_keys') {
      const [key = '', above] = [path.at(-1), path.slice(0, -1)];
      const known = keysAt(schema, above);
      const isChosen = !/^\d*$/.test(key) && !known.includes(key);
      // The names of servers and APIs lie near the top; maps of headers and variables lie deeper.
      if (isChosen && path.reduce(memberOf, written) === null && (!isName(key) || path.length > 2)) {
        return withoutKey(key, above, 'A key without a value');
      }
      // An object that takes any key reports only the one that is missing.
      const fields = Object.keys(Object(above.reduce(memberOf, written)));
      const typo =
        known.includes(key) &&
        !fields.includes(key) &&
        !error.issues.some(({ code }) => code === 'unrecognized_keys') &&
        fields.find((field) => isName(field) && !known.includes(field) && didYouMean(field, [key]));
      if (typo) return `Unknown key "${shownPath([...above, typo])}". Did you mean "${key}"?`;
      const fix = issue.code === 'invalid_type' ? howToWrite(issue.expected, schema, path) : '';
      return `${path.length > 0 ? `${shownPath(path)}: ` : ''}${issue.message.replace(/(?<![.?])$/, '.')}${fix}`;
    }
    const others = path.length === 0 ? beside : [];
    const known = [...keysAt(schema, path), ...others].filter((key) => !issue.keys.includes(key));
    const choices = known.length > 0 ? ` Remove it, or use one of: ${known.join(', ')}.` : ' Remove it.';
    return issue.keys.map((key) => {
      const below = (others.includes(`${key}s`) ? [] : known)
        .filter((parent) => keysAt(schema, [...path, parent]).includes(key))
        .map((parent) => `"${shownPath([...path, parent, key])}"`);
      const fix =
        below.length > 0
          ? ` Did you mean ${below.join(' or ')}?`
          : didYouMean(key, known) || didYouMean(key.replace(/y$/, 'ies'), known);
      // At the top, a key without a value is a heading with nothing under it.
      const isBare = path.length > 0 && [...path, key].reduce(memberOf, written) === null;
      if (!isName(key) || (isBare && !fix)) return withoutKey(key, path, 'Unknown key') + choices;
      return `Unknown key "${shownPath([...path, key])}".${fix || choices}`;
    });
  });
}

/** A hint to add to "expected number" or "expected object". */
function howToWrite(type: string, schema: z.core.$ZodType, path: readonly string[]): string {
  if (type === 'number' && path.at(-1)?.endsWith('Ms')) return ' Give it in milliseconds: 60000 is a minute.';
  const keys = type === 'object' ? keysAt(schema, path) : [];
  if (keys.length === 0) return '';
  const main = path.length === 2 ? MAIN_KEYS.get(path[0] as string) : undefined;
  return main ? ` Its keys include: ${[...main, ...keys].join(', ')}.` : ` Its keys are: ${keys.join(', ')}.`;
}

/** A dotted path for a message. A key such as `token:abc123`, from a missing space, is cut after the colon. */
export function shownPath(path: readonly string[]): string {
  return path.map((key) => key.replace(/(?<=[:=]).*[^a-z:._-].*/s, '…')).join('.');
}

/** Whether a key looks like a name that a person chose, and not like a generated secret. */
function isName(key: string): boolean {
  return /^[\w$-]{1,31}$/.test(key) && (key.match(/\d/g) ?? []).length <= 2;
}

function withoutKey(key: string, above: readonly string[], problem: string): string {
  const start = /^[A-Za-z_-]{1,31}[:= ]/.exec(key)?.[0];
  if (start) {
    return `${problem} "${shownPath([...above, start])}…". Put a colon and a space between a key and its value.`;
  }
  const place = above.length > 0 ? `in "${shownPath(above)}"` : 'at the top';
  return `${problem} ${place}, not shown as it may be a secret. Quote a value that holds a comma.`;
}

function keysAt(schema: z.core.$ZodType, path: readonly string[]): string[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  const [step, ...rest] = path;
  if ('innerType' in def) return keysAt(def.innerType, path);
  if (def.type === 'pipe') return [...keysAt(def.in, path), ...keysAt(def.out, path)];
  if (def.type === 'union') return [...new Set(def.options.flatMap((option) => keysAt(option, path)))];
  if (def.type === 'array') return step === undefined ? [] : keysAt(def.element, rest);
  if (def.type === 'record') return step === undefined ? [] : keysAt(def.valueType, rest);
  if (def.type !== 'object') return [];
  if (step === undefined) return Object.keys(def.shape);
  return Object.hasOwn(def.shape, step) ? keysAt(def.shape[step] as z.core.$ZodType, rest) : [];
}
