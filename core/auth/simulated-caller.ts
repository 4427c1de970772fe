// Simulated callers for `list` and `Inventory.viewAs`. They are not authenticated, so never serve a request as one.
import {
  type AuthConfig,
  KEYS,
  keyNamesOf,
  keysOf,
  letsClientsSignIn,
  managedKeysOf,
  methodsOf,
} from '../config/auth.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { didYouMean } from '../diagnostics/suggest.js';
import { type Caller, hasScopes } from '../model/caller.js';
import type { Stores } from '../store/index.js';
import { callerForKey } from './callers.js';

/** The holder of a key, or else someone with these scopes. With neither, nobody, as on stdio. */
export async function simulatedCaller(
  auth: AuthConfig | undefined,
  { key, scopes }: { readonly key?: string; readonly scopes?: readonly string[] },
  stores: Stores,
): Promise<Caller | undefined> {
  if (key === undefined) return scopes && callerWithScopes(auth, scopes);
  return callerWithKey(auth, key, (await managedKeys(auth, stores)).get(key));
}

/** The names that `simulatedCaller` takes: the config's keys, then the active managed ones. */
export async function keyNames(auth: AuthConfig | undefined, stores: Stores): Promise<string[]> {
  return [...new Set([...keyNamesOf(auth), ...(await managedKeys(auth, stores)).keys()])];
}

async function managedKeys(
  auth: AuthConfig | undefined,
  stores: Stores,
): Promise<Map<string, readonly string[]>> {
  try {
    return managedKeysOf(auth) ? await (await import(KEYS)).scopesOfKeys(stores.of(KEYS)) : new Map();
  } catch (error) {
    throw badSetup('key-unknown', `The managed keys could not be read. ${(error as Error).message}`);
  }
}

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
