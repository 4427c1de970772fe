import {
  type AuthorizationServerMetadata,
  type AuthProvider,
  auth,
  ClientCredentialsProvider,
  extractWWWAuthenticateParams,
  fetchToken,
  OAuthError,
  refreshAuthorization,
} from '@modelcontextprotocol/client';
import type { Target } from '../carriers/carrier.js';
import { causeOf, messageOf, NoAnswer } from '../no-answer.js';
import { usesClientCredentials } from '../options.js';
import { SignInStore } from './store.js';

const REQUEST_MS = 20_000;

/** Gets a token to replace the one that the server has just refused with this response. */
type Renew = (refused: string | undefined, response: Response) => Promise<string | undefined>;

/** For the authorization server, which must not see the headers that are meant for the MCP server. */
export const plainFetch: typeof fetch = (url, init) =>
  fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_MS) });

export function loginAdvice({ name, options }: Target): string {
  if (usesClientCredentials(options.oauth)) return 'Check its "oauth"';
  return `Sign in with: flowforge-mcp login ${/^[\w.-]+$/.test(name) ? name : JSON.stringify(name)}`;
}

/** The host's own tokens for a server. Calls that are refused together share one renewal. */
export function credentialsFor(target: Target, url: URL): AuthProvider {
  const store = new SignInStore(target.name, url);
  const isMachine = usesClientCredentials(target.options.oauth);
  const renew = isMachine ? byClientCredentials(target, url) : byRefreshToken(target, store);
  let token: string | undefined;
  let renewing: Promise<void> | undefined;
  const keep = (next: string | undefined) => {
    token = next;
    if (next) target.secrets.add(next);
  };
  try {
    if (!isMachine) keep(store.read()?.tokens.access_token);
  } catch {
    // It is reported if the server turns out to want a token.
  }
  return {
    token: async () => {
      await renewing?.catch(() => {});
      return token;
    },
    onUnauthorized: ({ response }) => {
      renewing ??= renew(token, response)
        .then(keep, (error) => {
          throw explain(error, target);
        })
        .finally(() => {
          renewing = undefined;
        });
      return renewing;
    },
  };
}

function byClientCredentials({ options }: Target, serverUrl: URL): Renew {
  const { clientId = '', clientSecret = '', scope: wanted, issuer, tokenUrl } = options.oauth ?? {};
  const provider = new ClientCredentialsProvider({
    clientId,
    clientSecret,
    expectedIssuer: issuer,
    logger: { warn() {} },
  });
  return async (_, response) => {
    const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(response);
    if (tokenUrl) {
      const metadata = { token_endpoint: tokenUrl } as AuthorizationServerMetadata;
      const request = {
        metadata,
        resource: serverUrl.origin + serverUrl.pathname,
        scope: wanted ?? scope,
        fetchFn: plainFetch,
      };
      return (await fetchToken(provider, issuer ?? tokenUrl, request)).access_token;
    }
    await auth(provider, {
      serverUrl,
      resourceMetadataUrl,
      scope: wanted ?? scope,
      fetchFn: plainFetch,
    });
    return provider.tokens()?.access_token;
  };
}

function byRefreshToken({ options }: Target, store: SignInStore): Renew {
  return async (refused) => {
    const signIn = store.read();
    if (!signIn) throw new NoAnswer('unreachable', 'it wants credentials (HTTP 401)');
    const { authorizationServer, metadata, resource, client, tokens } = signIn;
    // A new sign-in, or another process's refresh, after which the old refresh token may be void.
    if (tokens.access_token !== refused) return tokens.access_token;
    if (!tokens.refresh_token) throw new NoAnswer('unreachable', 'the sign-in has expired');
    const fresh = await refreshAuthorization(authorizationServer, {
      metadata: metadata as AuthorizationServerMetadata | undefined,
      clientInformation: { client_secret: options.oauth?.clientSecret, ...client },
      refreshToken: tokens.refresh_token,
      resource,
      fetchFn: plainFetch,
    });
    await store.write({ ...signIn, tokens: fresh });
    return fresh.access_token;
  };
}

function explain(error: unknown, target: Target): NoAnswer {
  let cause = `no token could be got (${target.secrets.mask(causeOf(error)).slice(0, 300)})`;
  if (error instanceof OAuthError)
    cause = `its authorization server gave no token (${error.code.slice(0, 60)})`;
  if (error instanceof NoAnswer) cause = messageOf(error);
  return new NoAnswer('unreachable', `${cause}. ${loginAdvice(target)}`, { status: 401 });
}
