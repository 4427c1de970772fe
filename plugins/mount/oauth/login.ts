import {
  auth,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
} from '@modelcontextprotocol/client';
import { Secrets, StartupError, z } from 'flowforge-mcp';
import { addressOf } from '../carriers/remote.js';
import { causeOf, messageOf } from '../no-answer.js';
import { type OAuthOptions, optionsSchema, usesClientCredentials } from '../options.js';
import { addSecretsOf } from '../secrets.js';
import { INITIALIZE } from '../upstream/session.js';
import { type Callback, openCallback } from './callback.js';
import { plainFetch } from './credentials.js';
import { type SignIn, SignInStore } from './store.js';

type Show = (authorizationUrl: URL) => void;

/** Signs in to the server of this entry, and gives the file that the tokens are kept in. */
export async function login(name: string, written: unknown, show: Show): Promise<string> {
  const refuse = (why: string) =>
    new StartupError('config', `Cannot sign in to "${name}": ${why}`, { id: 'login-impossible' });
  const { data: options, error } = optionsSchema.safeParse(written);
  if (!options) throw refuse(z.prettifyError(error));
  if (options.unusable) throw refuse(options.unusable);
  if (!options.url) throw refuse('it is started by a command. Give it its secrets in "env".');
  if (usesClientCredentials(options.oauth)) throw refuse('it has client credentials, which need no sign-in.');
  const { url, headers } = addressOf(options.url, options.headers);
  if (headers.has('authorization') && !options.oauth)
    throw refuse('its entry has an Authorization header, which is sent instead. Remove that first.');

  let callback: Callback | undefined;
  try {
    const challenge = await challengeOf(url, headers, options.type === 'sse');
    callback = await openCallback(options.oauth?.callbackPort ?? 0);
    const store = new SignInStore(name, url);
    await store.write(await authorize(url, challenge, options.oauth ?? {}, callback, show));
    return store.file;
  } catch (thrown) {
    const cause = thrown instanceof TypeError ? causeOf(thrown) : messageOf(thrown);
    const message = `Signing in to "${name}" failed: ${addSecretsOf(options, new Secrets()).mask(cause).slice(0, 500)}`;
    throw new StartupError('plugin', message, { id: 'login-failed' });
  } finally {
    callback?.close();
  }
}

/** A refusal says where the server's metadata is, and which scopes it wants. */
async function challengeOf(url: URL, given: Headers, isSse: boolean): Promise<Response> {
  const accept = 'application/json, text/event-stream';
  const headers = { ...Object.fromEntries(given), accept, 'content-type': 'application/json' };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params: INITIALIZE });
  const response = await plainFetch(url, {
    headers,
    redirect: 'manual',
    ...(!isSse && { method: 'POST', body }),
  });
  await response.body?.cancel();
  return response;
}

async function authorize(
  serverUrl: URL,
  challenge: Response,
  { clientId, clientSecret, scope: wanted, issuer }: OAuthOptions,
  callback: Callback,
  show: Show,
): Promise<SignIn> {
  let client: SignIn['client'] | undefined = clientId ? { client_id: clientId } : undefined;
  let discovery: OAuthDiscoveryState | undefined;
  let tokens: SignIn['tokens'] | undefined;
  let resource: string | undefined;
  let verifier = '';
  const provider: OAuthClientProvider = {
    redirectUrl: callback.url,
    clientMetadata: {
      client_name: 'flowforge-mcp',
      redirect_uris: [callback.url],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    },
    sdkLogger: { warn() {} },
    state: () => callback.state,
    // A secret from the config is used, but not copied into the stored sign-in.
    clientInformation: () => client && { client_secret: clientSecret, issuer, ...client },
    saveClientInformation: clientId
      ? undefined
      : (registered) => {
          client = registered;
        },
    discoveryState: () => discovery,
    saveDiscoveryState: (found) => {
      discovery = found;
    },
    saveResourceUrl: (chosen) => {
      resource = chosen;
    },
    codeVerifier: () => verifier,
    saveCodeVerifier: (made) => {
      verifier = made;
    },
    tokens: () => undefined,
    saveTokens: (issued) => {
      tokens = issued;
    },
    redirectToAuthorization(url) {
      // The address is the server's choice, and is about to be opened on the user's machine.
      if (!/^https?:$/.test(url.protocol))
        throw new Error('its sign-in page is not an http or https address');
      show(url);
    },
  };
  const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(challenge);
  const request = { serverUrl, resourceMetadataUrl, scope: wanted ?? scope, fetchFn: plainFetch };
  await auth(provider, request).catch((error) => {
    if (challenge.status === 401) throw error;
    throw new Error(`it does not ask for OAuth (it answered HTTP ${challenge.status} without a token)`);
  });
  const query = await callback.arrival();
  const authorizationCode = query.get('code');
  if (!authorizationCode) throw new Error(`the authorization server said "${query.get('error')}"`);
  await auth(provider, { ...request, authorizationCode, iss: query.get('iss') ?? undefined });
  if (!client || !tokens || !discovery) throw new Error('the authorization server gave no token');
  const { authorizationServerUrl: authorizationServer, authorizationServerMetadata: metadata } = discovery;
  return { version: 1, authorizationServer, metadata, resource, client, tokens };
}
