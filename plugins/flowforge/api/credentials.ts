// Chooses the credentials of a request: the configured API key or user token, or the caller's own.
import type { Context, Credentials } from 'flowforge-mcp';
import type { Options } from '../options.js';
import { failure } from './errors.js';

export interface RequestCredentials {
  readonly headers: Readonly<Record<string, string>>;
  /** What to do about a 401. */
  readonly ifRefused: string;
  /** The caller's own key or token, which is never to be shown. */
  readonly ownKey?: string;
}

const ON_ACCOUNT_PAGE = "the one that they have entered on the host's account page";

/** Whether callers bring their own keys, and so may belong to different workspaces. */
export function hasKeyPerCaller({ apiKey, apiKeyHeader }: Options, personal: Credentials): boolean {
  return apiKeyHeader !== undefined || personal.isPersonal(apiKey);
}

export async function credentialsFor(
  route: string,
  options: Options,
  ctx: Context,
  personal: Credentials,
): Promise<RequestCredentials> {
  const credentials = await (route.startsWith('/api/v1/notifications') ? asUser : asWorkspace)(
    options,
    ctx,
    personal,
  );
  if (Object.values(credentials.headers).some((value) => /[^ -~]/.test(value))) {
    throw failure('The API key or user token has a character that HTTP cannot carry. Copy it again.');
  }
  return credentials;
}

async function asWorkspace(
  { apiKey, apiKeyHeader }: Options,
  ctx: Context,
  personal: Credentials,
): Promise<RequestCredentials> {
  if (apiKeyHeader) {
    const own = ctx.headers[apiKeyHeader.toLowerCase()]?.trim();
    // Refuse the call. Sent without a key, it would reach a development server's default workspace.
    if (!own) {
      throw failure(`The API key is missing. Send your FlowForge key in the ${apiKeyHeader} HTTP header.`);
    }
    return { ...withKey(own, `the ${apiKeyHeader} header`), ownKey: own };
  }
  if (!apiKey) {
    return {
      headers: {},
      ifRefused: 'The API key is missing. Ask the user to set FLOWFORGE_API_KEY (option apiKey).',
    };
  }
  if (!personal.isPersonal(apiKey)) return withKey(apiKey, 'FLOWFORGE_API_KEY (option apiKey)');
  const ownKey = await ownValue(apiKey, ctx, personal);
  return { ...withKey(ownKey, ON_ACCOUNT_PAGE), ownKey };
}

function withKey(key: string, source: string): RequestCredentials {
  return {
    headers: { 'X-FlowForge-API-Key': key },
    ifRefused: `The API key was refused. Ask the user to check ${source}.`,
  };
}

async function asUser(options: Options, ctx: Context, personal: Credentials): Promise<RequestCredentials> {
  const { userToken } = options;
  const newToken = 'the access_token from POST /api/v1/users/login';
  if (userToken && personal.isPersonal(userToken)) {
    const ownKey = await ownValue(userToken, ctx, personal);
    return { ...withToken(ownKey, `replace ${ON_ACCOUNT_PAGE} with ${newToken}`), ownKey };
  }
  if (hasKeyPerCaller(options, personal)) {
    throw failure(
      'Notifications need a user token, and FLOWFORGE_USER_TOKEN is not used on a host where each caller ' +
        'brings its own key. Read them in FlowForge itself.',
    );
  }
  const how = `set FLOWFORGE_USER_TOKEN (option userToken) to ${newToken}`;
  if (!userToken) throw failure(`Notifications need a user token, not an API key. Ask the user to ${how}.`);
  return withToken(userToken, how);
}

function withToken(token: string, how: string): RequestCredentials {
  return {
    headers: { Authorization: `Bearer ${token}` },
    ifRefused: `The user token was refused and may have expired. Ask the user to ${how}.`,
  };
}

async function ownValue(option: string, ctx: Context, personal: Credentials): Promise<string> {
  const value = (await personal.fill(option, ctx, { as: 'header' })).trim();
  // A blank one would reach a development server's default workspace.
  if (!value)
    throw failure(`The API key or user token is blank. Ask the user to replace ${ON_ACCOUNT_PAGE}.`);
  return value;
}
