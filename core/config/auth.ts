// Reads the config's `auth`: its methods, its keys and the headers that carry them.
import { type AuthConfig, type AuthMethod, keysOf } from './auth-schema.js';

export {
  type AuthConfig,
  type AuthInput,
  type AuthMethod,
  type AuthOf,
  authSchema,
  keysOf,
} from './auth-schema.js';

/** The built-in plugins that `type: 'oidc'` and `managed: true` stand for. */
export const SIGN_IN = 'flowforge-mcp/sign-in';
export const KEYS: string = 'flowforge-mcp/sign-in/keys';

const SHORT_KEY_LENGTH = 16;

/** Empty without authentication. `oidc` and managed keys become the plugins that they stand for. */
export function methodsOf(auth: AuthConfig | undefined): AuthMethod[] {
  return [auth ?? []].flat().flatMap((method): AuthMethod[] => {
    if (method.type === 'none') return [];
    const { requiredScopes, impliedScopes } = method;
    const plugin = { type: 'plugin', header: 'Authorization', requiredScopes, impliedScopes } as const;
    if (method.type === 'oidc')
      return [{ ...plugin, name: SIGN_IN, issuesTokens: true, scopeClaims: method.scopeClaims }];
    if (method.type !== 'api-key' || !method.managed) return [method];
    return [method, { ...plugin, name: KEYS, header: method.header }];
  });
}

/** The method that takes managed keys, if there is one. */
export function managedKeysOf(auth: AuthConfig | undefined): AuthMethod | undefined {
  return methodsOf(auth).find((method) => method.type === 'plugin' && method.name === KEYS);
}

/** Whether a client can get a token by itself, from the host's resource metadata. */
export function letsClientsSignIn(method: AuthMethod): boolean {
  return method.type === 'oauth' || (method.type === 'plugin' && method.issuesTokens === true);
}

/** What an `oidc` entry says to its plugin. */
export function oidcOptions(auth: AuthConfig | undefined): object | undefined {
  const entry = [auth ?? []].flat().find((method) => method.type === 'oidc');
  if (!entry) return undefined;
  const { type, scopeClaims, requiredScopes, impliedScopes, ...options } = entry;
  return options;
}

/** Only warnings, as a short key is handy in development. */
export function shortKeyWarnings(auth: AuthConfig | undefined): string[] {
  return methodsOf(auth)
    .flatMap((method) => (method.type === 'api-key' ? keysOf(method) : []))
    .filter(({ secret }) => secret.length < SHORT_KEY_LENGTH)
    .map(
      ({ name }) =>
        `auth: the API key "${name}" is short enough to guess, at under ${SHORT_KEY_LENGTH} characters. Make one with \`openssl rand -hex 32\`.`,
    );
}

/** The request headers that no plugin sees, in lower case: those that carry the host's credentials and session. */
export function hiddenHeaders(auth: AuthConfig | undefined): string[] {
  const names = methodsOf(auth).flatMap((method) =>
    'header' in method ? ['authorization', method.header.toLowerCase()] : 'authorization',
  );
  return [...new Set(['mcp-session-id', ...names])].sort();
}

/** The names of the API keys that are written in the config. */
export function keyNamesOf(auth: AuthConfig | undefined): string[] {
  return methodsOf(auth)
    .flatMap((method) => (method.type === 'api-key' ? keysOf(method) : []))
    .map(({ name }) => name);
}
