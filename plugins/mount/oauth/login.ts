// Signs a person in to a mounted server, with OAuth's authorization code flow, and out again.
import {
  challengeIn,
  discoverAuthorization,
  type HttpResponse,
  type KeyValues,
  moveLogin,
  Secrets,
  StartupError,
  sendWithinOrigin,
  startSignIn,
  z,
} from 'flowforge-mcp';
import { messageOf } from '../no-answer.js';
import { type OAuthOptions, type Options, usesClientCredentials } from '../options.js';
import { optionsSchema } from '../options-schema.js';
import { BY_LOOK, isPersonal, withoutCaller } from '../personal.js';
import { addSecretsOf } from '../secrets.js';
import { INITIALIZE } from '../upstream/session.js';
import { type Callback, openCallback } from './callback.js';
import { issuedNow, type SignIn } from './sign-in.js';
import { SignInStore } from './sign-in-store.js';

const REQUEST_MS = 20_000;

type Show = (authorizationUrl: URL) => void;

/** Signs in to the server of this `mcpServers` entry. `userStore` is the `Store.user` of the instance `name`. */
export async function login(name: string, entry: unknown, userStore: KeyValues, show: Show): Promise<void> {
  const { options, url, headers } = serverOf(name, entry);
  if (isPersonal(options, BY_LOOK) && !options.oauth?.perUser)
    throw refusal(name, "it is reached with each caller's own credentials, which need no sign-in here.");
  if (usesClientCredentials(options.oauth))
    throw refusal(name, 'it has client credentials, which need no sign-in.');
  if (headers.authorization && !options.oauth)
    throw refusal(name, 'its entry has an Authorization header, which is sent instead. Remove that first.');

  try {
    await signInAt(url, headers, options, new SignInStore(userStore, name, url), show);
  } catch (thrown) {
    const cause = messageOf(thrown);
    const message = `Signing in to "${name}" failed: ${addSecretsOf(options, new Secrets()).mask(cause).slice(0, 500)}`;
    throw new StartupError('plugin', message, { id: 'login-failed' });
  }
}

/** Takes a person through the flow, and leaves the tokens in `store`. Its errors may quote a secret. */
export async function signInAt(
  url: URL,
  headers: Readonly<Record<string, string>>,
  { type, oauth = {} }: Options,
  store: SignInStore,
  show: Show,
): Promise<void> {
  await store.check();
  const response = await requestWithoutToken(url, headers, type === 'sse');
  const callback = await openCallback(oauth);
  try {
    await store.replace(await authorize(url, response, oauth, callback, show));
  } finally {
    callback.close();
  }
}

/** Whether the server of this entry wants a token, and says where to get one. */
export async function asksForOAuth(name: string, entry: unknown): Promise<boolean> {
  const { url, headers } = serverOf(name, entry);
  if (headers.authorization) return false;
  const response = await requestWithoutToken(url, headers, false);
  if (response.status !== 401) return false;
  const challenge = challengeIn(response.headers);
  return Boolean(challenge.resourceMetadata) || !(await discoverAuthorization(url, challenge, {})).isAssumed;
}

/** Deletes the sign-in. It does not revoke the tokens at their authorization server. */
export async function logout(name: string, entry: unknown, userStore: KeyValues): Promise<void> {
  await new SignInStore(userStore, name, serverOf(name, entry).url).delete().catch((error) => {
    throw new StartupError('plugin', `Signing out of "${name}" failed: ${messageOf(error)}`, {
      id: 'login-failed',
    });
  });
}

function serverOf(
  name: string,
  entry: unknown,
): { options: Options; url: URL; headers: Record<string, string> } {
  const { data: options, error } = optionsSchema.safeParse(entry);
  if (!options) throw refusal(name, z.prettifyError(error));
  if (options.unusable) throw refusal(name, options.unusable);
  if (!options.url) throw refusal(name, 'it is started by a command. Give it its secrets in "env".');
  return { options, ...moveLogin(options.url, Object.entries(withoutCaller(options, BY_LOOK).headers)) };
}

function refusal(name: string, why: string): StartupError {
  return new StartupError('config', `Cannot sign in to "${name}": ${why}`, { id: 'login-impossible' });
}

/** The server's 401 says where its metadata is, and which scopes it wants. */
async function requestWithoutToken(
  url: URL,
  given: Record<string, string>,
  isSse: boolean,
): Promise<HttpResponse> {
  const accept = 'application/json, text/event-stream';
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params: INITIALIZE });
  const response = await sendWithinOrigin(url, {
    headers: { ...given, accept, 'content-type': 'application/json' },
    signal: AbortSignal.timeout(REQUEST_MS),
    ...(!isSse && { method: 'POST', body }),
  });
  response.discard();
  return response;
}

async function authorize(
  url: URL,
  { status, headers }: HttpResponse,
  oauth: OAuthOptions,
  callback: Callback,
  show: Show,
): Promise<SignIn> {
  const { clientId, clientSecret, scope } = oauth;
  const noOAuth = new Error(`it does not ask for OAuth (it answered HTTP ${status} without a token)`);
  const server = await discoverAuthorization(url, challengeIn(headers), oauth).catch((error) => {
    throw status === 401 ? error : new Error(`${noOAuth.message}, and ${messageOf(error)}`);
  });
  // A server may want a token only for some calls, but then it has metadata.
  if (status !== 401 && server.isAssumed) throw noOAuth;
  const pending = await startSignIn(server, {
    client: clientId ? { client_id: clientId, client_secret: clientSecret } : undefined,
    redirectUri: callback.url,
    state: callback.state,
    scope,
  });
  show(pending.url);
  const tokens = await pending.finish(await callback.arrival());
  const { issuer: authorizationServer, metadata, resource } = server;
  // A secret from the config is not copied into the stored sign-in.
  const client = clientId ? { client_id: clientId } : { ...pending.client };
  return { version: 1, authorizationServer, metadata, resource, client, ...issuedNow(tokens) };
}
