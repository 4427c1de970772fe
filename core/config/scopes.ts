// The schema of scopes that something needs, such as a plugin's `scopes` or `auth.requiredScopes`.
import { z } from 'zod';
import { isObject } from '../model/json.js';
import { neededScopes, type Scopes, scopesMeeting } from '../model/scopes.js';

/** RFC 6749, section 3.3. Scopes are written into the WWW-Authenticate header. */
export const SCOPE: RegExp = /^[\x21\x23-\x5b\x5d-\x7e]+$/;
export const NO_SCOPE =
  'A scope is printable ASCII without spaces, quotes or backslashes, e.g. "orders:write".';

/** Takes a list, `{ anyOf }` or a list with some of those. It gives a list for `holdsScopes`, and takes that too. */
export const scopesSchema = z.unknown().check((ctx) => {
  const problems = [...problemsIn(ctx.value)];
  // With `continue`, a union reports these problems and not just that none of its members fits.
  for (const problem of problems)
    ctx.issues.push({ code: 'custom', input: ctx.value, continue: true, ...problem });
  if (problems.length === 0) ctx.value = neededScopes(ctx.value as Scopes);
}) as z.ZodType<string[], Scopes>;

type Problem = { path: (string | number)[]; message: string };

function* problemsIn(written: unknown): Generator<Problem> {
  if (!Array.isArray(written))
    return yield* problemsInAnyOf(written, [], 'a list of scopes, all of which are needed');
  for (const [index, item] of written.entries()) {
    if (typeof item !== 'string') yield* problemsInAnyOf(item, [index], 'a scope');
    else if (!isNeed(item)) yield { path: [index], message: NO_SCOPE };
  }
}

function* problemsInAnyOf(written: unknown, path: Problem['path'], otherForm: string): Generator<Problem> {
  const { anyOf, ...others } = isObject(written) ? written : { anyOf: undefined };
  if (!Array.isArray(anyOf) || Object.keys(others).length > 0)
    return yield { path, message: `Write ${otherForm}, or { anyOf: [a, b] } for either of several.` };
  if (anyOf.length === 0)
    yield {
      path: [...path, 'anyOf'],
      message: 'List at least one scope: no caller could meet an empty anyOf.',
    };
  for (const [index, scope] of anyOf.entries())
    if (typeof scope !== 'string' || !SCOPE.test(scope))
      yield { path: [...path, 'anyOf', index], message: NO_SCOPE };
}

function isNeed(text: string): boolean {
  const anyOf = scopesMeeting(text);
  return anyOf.every((scope) => SCOPE.test(scope)) && neededScopes({ anyOf })[0] === text;
}
