// Says which of the built-in plugins for sign-in and credentials a config uses.

import { placeholdersIn } from '../model/personal.js';
import { type AuthConfig, KEYS, keyNamesOf, managedKeysOf, methodsOf, oidcOptions, SIGN_IN } from './auth.js';
import { flag } from './fields.js';
import { CONSOLE, DISABLED, HISTORY, HOSTS } from './history.js';
import type { PluginEntry } from './plugin-entry.js';

export const BLOCKS = 'flowforge-mcp/sign-in/blocks';
const CREDENTIALS = 'flowforge-mcp/credentials';

const TURNED_ON_BY = new Map([
  [
    SIGN_IN,
    'Set `auth`: it is loaded for `type: oidc`, and under any other type for a plugin that depends on it.',
  ],
  [KEYS, 'Set `auth: { type: api-key, managed: true }`.'],
  [BLOCKS, 'Set `auth` and `store`.'],
  ['flowforge-mcp/policy', 'Set `policies`.'],
  [HISTORY, 'Set `history: true`.'],
  [HOSTS, 'Set `history: true`.'],
  [DISABLED, 'Set `history: true`, or `store`.'],
  [CONSOLE, 'Set `console: true`.'],
  [CREDENTIALS, `Set \`auth\`, and give an entry \${user:NAME}, oauth.perUser or oauth.exchange.`],
]);

/** What to set, if this names a built-in plugin that cannot be listed in `plugins`. */
export function howToTurnOn(use: unknown): string | undefined {
  return TURNED_ON_BY.get(use as string);
}

/** Each plugin's options, or `false` if it is not used. `entries` are the config's other plugins. */
export function identityPlugins(
  { auth, store }: { readonly auth?: AuthConfig; readonly store?: string },
  entries: readonly PluginEntry[],
  needsPages = entries.some(needsCredentials),
): Record<string, object | boolean> {
  const methods = methodsOf(auth);
  const oidc = oidcOptions(auth);
  const hasPages = methods.length > 0 && (oidc !== undefined || needsPages);
  return {
    [BLOCKS]: methods.length > 0 && store !== undefined,
    [KEYS]: managedKeysOf(auth) !== undefined && keyOptions({ auth }),
    [SIGN_IN]: hasPages && { oidc, hasOtherMethods: methods.length > (oidc ? 1 : 0) },
    [CREDENTIALS]: hasPages && { hasConfiguredClients: entries.some(hasConfiguredClient) },
  };
}

export function keyOptions({ auth }: { readonly auth?: AuthConfig }): object {
  const managed = managedKeysOf(auth);
  return {
    isUsed: managed !== undefined,
    takenNames: keyNamesOf(auth),
    impliedScopes: managed?.impliedScopes,
  };
}

/** Whether these options have `oauth.perUser` or `oauth.exchange`. A variable gives `false` as text. */
export function asksForTokens(options: unknown): boolean {
  const { perUser, exchange } = Object(Object(options).oauth);
  return [perUser, exchange].some((value) => flag.safeParse(value).data === true);
}

/** Whether the operator registers this entry's redirect URI by hand. */
function hasConfiguredClient({ options }: PluginEntry): boolean {
  const { perUser, clientId } = Object(Object(options).oauth);
  return flag.safeParse(perUser).data === true && Boolean(clientId);
}

function needsCredentials({ options }: PluginEntry): boolean {
  return asksForTokens(options) || placeholdersIn(options).some(({ kind }) => kind === 'user');
}
