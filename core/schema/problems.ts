import type { z } from 'zod';
import { nearest } from '../diagnostics/suggest.js';
import { clip, type JsonObject, preview } from '../model/json.js';
import { typeOf } from './merged-forms.js';
import type { Path, Repaired } from './repair.js';
import { isSecret } from './secrets.js';

const MOST_PROBLEMS = 50;

/** One line for each thing that is wrong with a call's arguments. */
export function describeProblems(
  { value, strays }: Repaired,
  issues: readonly z.core.$ZodIssue[],
  root: JsonObject,
): string[] {
  const problems = [
    ...strays.slice(0, MOST_PROBLEMS).map(describeStray),
    ...issues.slice(0, MOST_PROBLEMS).map((issue) => describeIssue(issue, value, root)),
  ];
  const untold = strays.length + issues.length - problems.length;
  return untold > 0 ? [...problems, `and ${untold} more.`] : problems;
}

function describeStray({ path, valid }: Repaired['strays'][number]): string {
  const name = nearest(String(path.at(-1)), valid);
  const advice = name ? `Did you mean "${name}"? Valid here: ${valid.join(', ')}.` : 'None is taken here.';
  return `${dotted(path)}: unknown parameter. ${advice}`;
}

function describeIssue(issue: z.core.$ZodIssue, args: unknown, root: JsonObject): string {
  const sent = issue.path.reduce<unknown>(
    (value, key) => (value as JsonObject | undefined)?.[key as string],
    args,
  );
  const shown = isSecret(root, issue.path, sent) ? `a hidden ${typeOf(sent)}` : preview(sent);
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
  return path.map((key) => clip(String(key), 80)).join('.');
}
