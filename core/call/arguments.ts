import type { z } from 'zod';
import { ToolError } from '../authoring/errors.js';
import type { Item } from '../catalog/item.js';
import { nearest } from '../diagnostics/suggest.js';
import { isObject, type JsonObject, preview } from '../model/json.js';
import type { Checker } from '../schema/checker.js';
import { elementSchema, formsOf, propertySchema, typeOf } from '../schema/merged-forms.js';
import { type Path, type Repaired, repair } from '../schema/repair.js';

const MOST_PROBLEMS = 50;
const SECRET_NAME = /(secret|password|token|api.?key|authorization)$/i;

/** The caller's mistake: an `isError` result from a tool, invalid params from a prompt or resource. */
export class ArgumentError extends ToolError {}

/** Repairs and checks a call's arguments, or throws with every problem. */
export async function checkArguments(item: Item, sent: JsonObject, depth: number): Promise<JsonObject> {
  const { value, strays } = repair(sent, item.input.json, depth);
  const { data, error } = await item.input.zod.safeParseAsync(value);
  if (!error && strays.length === 0) return data as JsonObject;
  const issues = error?.issues ?? [];
  const problems = [
    ...strays.slice(0, MOST_PROBLEMS).map(describeStray),
    ...issues.slice(0, MOST_PROBLEMS).map((issue) => describeIssue(issue, value, item)),
  ];
  const untold = strays.length + issues.length - problems.length;
  if (untold > 0) problems.push(`and ${untold} more.`);
  throw new ArgumentError(
    `Invalid arguments for ${item.name}:\n${problems.map((problem) => `- ${problem}`).join('\n')}`,
  );
}

/** The checked `@Header`s. A message never quotes a header, which may be a secret. */
export async function checkHeaders(
  item: Item,
  checker: Checker,
  headers: JsonObject,
  depth: number,
): Promise<JsonObject> {
  const { data, error } = await checker.zod.safeParseAsync(repair(headers, checker.json, depth).value);
  if (!error) return data as JsonObject;
  const problems = error.issues.map(({ path: [key], message }) => {
    const name = item.headers?.fields.get(String(key))?.name;
    return Object.hasOwn(headers, String(key))
      ? `The ${name} header is wrong: ${message}.`
      : `The ${name} header is missing.`;
  });
  throw new ArgumentError(
    `${problems.join(' ')} ${item.name} reads it from the HTTP request, so it must be set in the MCP client's ` +
      'connection settings; stdio has no headers.',
  );
}

/**
 * Whether a parameter's value must stay out of messages: by its name, by `writeOnly` in its schema, or
 * because `value` holds such a field.
 */
export function isSecret({ inputSchema: root }: Item, path: Path, value?: unknown): boolean {
  const hides = (schemas: readonly unknown[], rest: Path, inner: unknown): boolean => {
    const { all } = formsOf(schemas, root);
    if (all.some((form) => form.writeOnly === true)) return true;
    const enter = (key: PropertyKey, child: unknown) =>
      SECRET_NAME.test(String(key)) ||
      hides(
        all.map((form) =>
          typeof key === 'number' ? elementSchema(form, key) : propertySchema(form, String(key)),
        ),
        rest.slice(1),
        child,
      );
    if (rest[0] !== undefined) return enter(rest[0], inner);
    if (Array.isArray(inner)) return inner.some((element, index) => enter(index, element));
    return isObject(inner) && Object.entries(inner).some(([key, child]) => enter(key, child));
  };
  return hides([root], path, value);
}

function describeStray({ path, valid }: Repaired['strays'][number]): string {
  const name = nearest(String(path.at(-1)), valid);
  const advice = name ? `Did you mean "${name}"? Valid here: ${valid.join(', ')}.` : 'None is taken here.';
  return `${dotted(path)}: unknown parameter. ${advice}`;
}

function describeIssue(issue: z.core.$ZodIssue, args: unknown, item: Item): string {
  const sent = issue.path.reduce<unknown>(
    (value, key) => (value as JsonObject | undefined)?.[key as string],
    args,
  );
  const shown = isSecret(item, issue.path, sent) ? `a hidden ${typeOf(sent)}` : preview(sent);
  if (sent !== undefined) return `${dotted(issue.path)}: got ${shown}. ${allowedBy(issue)}`;
  const allowed =
    issue.code === 'invalid_type' && issue.expected !== 'date'
      ? `Expected ${issue.expected}`
      : allowedBy(issue);
  return `${dotted(issue.path)}: missing, but required. ${allowed}`;
}

function allowedBy(issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_type' && issue.expected === 'date') {
    return 'Expected a date and time with a zone, such as "2030-01-31T09:00:00Z"';
  }
  if (issue.code !== 'invalid_union' || issue.errors.length === 0) return issue.message;
  const branches = issue.errors.map((branch) =>
    branch
      .slice(0, 5)
      .map((inner) => `${inner.path.length > 0 ? `${dotted(inner.path)}: ` : ''}${allowedBy(inner)}`)
      .join('; '),
  );
  return `It fits none of the allowed forms: (${branches.join(') or (')})`;
}

function dotted(path: Path): string {
  return path.map((key) => String(key).slice(0, 80)).join('.');
}
