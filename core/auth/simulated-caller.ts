// Simulated callers for `list --as` and `list --scopes`. They are not authenticated, so never serve a request as one.
import { type AuthConfig, keysOf, letsClientsSignIn, methodsOf } from '../config/auth.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { didYouMean } from '../diagnostics/suggest.js';
import { type Caller, hasScopes } from '../model/caller.js';
import { callerForKey } from './callers.js';

/** The caller who has the API key with this name. A lone `secret` is named `default`. `managed` has a managed key's scopes. */
export function callerWithKey(
  auth: AuthConfig | undefined,
  name: string,
  managed?: readonly string[],
): Caller {
  const keys = methodsOf(auth).flatMap((method) => {
    if (method.type !== 'api-key') return [];
    const stored = method.managed && managed ? [{ name, scopes: managed }] : [];
    return [...keysOf(method), ...stored].map((key) => ({ ...key, method }));
  });
  const key = keys.find((candidate) => candidate.name === name);
  if (!key) {
    const names = keys.map((known) => known.name);
    const choices = names.length > 0 ? ` Its keys are: ${names.join(', ')}.` : ' Try --scopes.';
    throw badSetup(
      'key-unknown',
      `auth has no API key named "${name}".${didYouMean(name, names) || choices}`,
    );
  }
  const { impliedScopes, requiredScopes = [] } = key.method;
  const caller = callerForKey(name, key.scopes, impliedScopes);
  if (hasScopes(caller, requiredScopes)) return caller;
  throw badSetup(
    'key-refused',
    `The key "${name}" sees nothing: it lacks some of auth.requiredScopes (${requiredScopes.join(', ')}).`,
  );
}

/** A caller with these scopes, groups or roles. `impliedScopes` comes from the first token method, if there is one. */
export function callerWithScopes(auth: AuthConfig | undefined, scopes: readonly string[]): Caller {
  const method =
    methodsOf(auth).find((one) => one.type === 'jwt' || letsClientsSignIn(one)) ?? [auth].flat()[0];
  return callerForKey('someone', scopes, method?.impliedScopes);
}
