// Gets what one caller has for a server: the secrets and claims that its entry names, and an OAuth token.
import type { CallerInfo, CallerTokens, Credentials, Secrets, TokenRefusal } from 'flowforge-mcp';
import type { Options } from '../options.js';
import type { UpstreamSettings } from '../upstream-settings.js';

export interface CallerCredentials {
  /** The entry's options, with the caller's values in them. */
  readonly options: Options;
  /** The caller's secrets, on top of the plugin's. */
  readonly secrets: Secrets;
  readonly token?: string;
  /** Which sign-in the token comes from. */
  readonly grant?: string;
  /** Changes when a new connection is needed, which a refreshed token does not. It holds secrets. */
  readonly version: string;
}

/** Rejects with the error from `Credentials` if the caller lacks one. */
export async function readCredentials(
  { options, secrets: shared }: UpstreamSettings,
  { credentials, tokens }: { readonly credentials: Credentials; readonly tokens?: CallerTokens },
  caller: CallerInfo,
  refused?: TokenRefusal,
): Promise<CallerCredentials> {
  const secrets = shared.child();
  const { headers, env, args } = options;
  const as = { headers: 'header', env: 'env', args: 'args' } as const;
  const own = await credentials.fill({ headers, env, args }, caller, { as, secrets });
  const { token, grant } = tokens ? await readToken(tokens, caller, refused) : NO_TOKEN;
  return { options: { ...options, ...own }, secrets, token, grant, version: JSON.stringify([own, grant]) };
}

type Token = Pick<CallerCredentials, 'token' | 'grant'>;

const NO_TOKEN: Token = {};

export async function readToken(
  tokens: CallerTokens,
  caller: CallerInfo,
  refused: TokenRefusal | undefined,
): Promise<Token> {
  let grant: string | undefined;
  const options = { refused, onGrant: (id: string) => (grant = id) };
  const token = await tokens.get(caller, options);
  return { token, grant };
}
