import {
  challengeIn,
  discoverAuthorization,
  type HttpResponse,
  moveLogin,
  Secrets,
  StartupError,
  sendWithinOrigin,
  startSignIn,
  z,
} from 'flowforge-mcp';
import { messageOf } from '../no-answer.js';
import { type OAuthOptions, optionsSchema, usesClientCredentials } from '../options.js';
import { addSecretsOf } from '../secrets.js';
import { INITIALIZE } from '../upstream/session.js';
import { type Callback, openCallback } from './callback.js';
import { type SignIn, SignInStore } from './store.js';

const REQUEST_MS = 20_000;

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
  const { url, headers } = moveLogin(options.url, Object.entries(options.headers));
  if (headers.authorization && !options.oauth)
    throw refuse('its entry has an Authorization header, which is sent instead. Remove that first.');

  let callback: Callback | undefined;
  try {
    const challenge = await challengeOf(url, headers, options.type === 'sse');
    callback = await openCallback(options.oauth ?? {});
    const store = new SignInStore(name, url);
    await store.write(await authorize(url, challenge, options.oauth ?? {}, callback, show));
    return store.file;
  } catch (thrown) {
    const cause = messageOf(thrown);
    const message = `Signing in to "${name}" failed: ${addSecretsOf(options, new Secrets()).mask(cause).slice(0, 500)}`;
    throw new StartupError('plugin', message, { id: 'login-failed' });
  } finally {
    callback?.close();
  }
}

/** A refusal says where the server's metadata is, and which scopes it wants. */
async function challengeOf(url: URL, given: Record<string, string>, isSse: boolean): Promise<HttpResponse> {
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
  const unasked = new Error(`it does not ask for OAuth (it answered HTTP ${status} without a token)`);
  const server = await discoverAuthorization(url, challengeIn(headers), oauth).catch((error) => {
    throw status === 401 ? error : new Error(`${unasked.message}, and ${messageOf(error)}`);
  });
  // A server may want a token only for some calls, but then it has metadata.
  if (status !== 401 && server.isAssumed) throw unasked;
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
  return { version: 1, authorizationServer, metadata, resource, client, tokens: { ...tokens } };
}
