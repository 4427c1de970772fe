// Decides which scopes to ask the identity provider for, and which to try next when it refuses them.
import type { ServerMetadata } from 'openid-client';
import type { OidcOptions } from '../options.js';

const OFFLINE = 'offline_access';
const USUAL = ['profile', 'email'];
/** A provider may support these and yet not allow them to this client or person. */
const OPTIONAL = ['groups', OFFLINE];

/** The values of `scope` to try, best first. The config's own is the only one. */
export function scopeChoices({ scope }: OidcOptions, { scopes_supported }: ServerMetadata): string[] {
  if (scope) return [scope.join(' ')];
  const supported = Array.isArray(scopes_supported) ? scopes_supported : USUAL;
  const all = ['openid', ...[...USUAL, ...OPTIONAL].filter((name) => supported.includes(name))];
  const without = (names: string[]) => all.filter((name) => !names.includes(name)).join(' ');
  return [...new Set([[], ['groups'], [OFFLINE], OPTIONAL].map(without))];
}

/** What to ask for after `refused` got this error, if anything. Keycloak answers `not_allowed` to an offline token. */
export function nextScope(choices: string[], refused: string, code: string | undefined): string | undefined {
  const rest = choices.slice(choices.indexOf(refused) + 1);
  if (code === 'invalid_scope') return rest[0];
  return code === 'not_allowed' && isOffline(refused) ? rest.find((scope) => !isOffline(scope)) : undefined;
}

/** The parameters of an authorization request that are not about its security. An empty value leaves one out. */
export function parametersFor(
  options: OidcOptions,
  metadata: ServerMetadata,
  scope: string,
): Record<string, string> {
  // OpenID Connect ignores offline_access without this prompt. Entra ID does not, and would ask for an admin each time.
  const isEntra = 'cloud_instance_name' in metadata || /\.(ciamlogin|b2clogin)\.com\//.test(metadata.issuer);
  const prompt = isOffline(scope) && !isEntra ? 'consent' : '';
  const all = Object.entries({ prompt, ...options.authorizationParams, scope });
  return Object.fromEntries(all.filter(([, value]) => value !== ''));
}

function isOffline(scope: string): boolean {
  return scope.split(' ').includes(OFFLINE);
}
