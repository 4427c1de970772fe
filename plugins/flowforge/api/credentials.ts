// Chooses the credentials of a request: the configured API key, the caller's own key or the user token.
import type { Context } from 'flowforge-mcp';
import type { Options } from '../options.js';
import { failure } from './errors.js';

export interface Credentials {
  readonly headers: Readonly<Record<string, string>>;
  /** What to do about a 401. */
  readonly ifRefused: string;
  /** The caller's own key, which is never to be shown. */
  readonly ownKey?: string;
}

export function credentialsFor(route: string, options: Options, ctx: Context): Credentials {
  const credentials = route.startsWith('/api/v1/notifications') ? asUser(options) : asWorkspace(options, ctx);
  if (Object.values(credentials.headers).some((value) => /[^ -~]/.test(value))) {
    throw failure('The API key or user token has a character that HTTP cannot carry. Copy it again.');
  }
  return credentials;
}

function asWorkspace({ apiKey, apiKeyHeader }: Options, ctx: Context): Credentials {
  if (apiKeyHeader) {
    const own = ctx.headers[apiKeyHeader.toLowerCase()]?.trim();
    // Refuse the call. Sent without a key, it would reach a development server's default workspace.
    if (!own) {
      throw failure(`The API key is missing. Send your FlowForge key in the ${apiKeyHeader} HTTP header.`);
    }
    return { ...withKey(own, `the ${apiKeyHeader} header`), ownKey: own };
  }
  if (apiKey) return withKey(apiKey, 'FLOWFORGE_API_KEY (option apiKey)');
  return {
    headers: {},
    ifRefused: 'The API key is missing. Ask the user to set FLOWFORGE_API_KEY (option apiKey).',
  };
}

function withKey(key: string, source: string): Credentials {
  return {
    headers: { 'X-FlowForge-API-Key': key },
    ifRefused: `The API key was refused. Ask the user to check ${source}.`,
  };
}

function asUser({ userToken, apiKeyHeader }: Options): Credentials {
  if (apiKeyHeader) {
    throw failure(
      'Notifications need a user token, and FLOWFORGE_USER_TOKEN is not used on a host where each caller ' +
        'brings its own key. Read them in FlowForge itself.',
    );
  }
  const how = 'set FLOWFORGE_USER_TOKEN (option userToken) to the access_token from POST /api/v1/users/login';
  if (!userToken) throw failure(`Notifications need a user token, not an API key. Ask the user to ${how}.`);
  return {
    headers: { Authorization: `Bearer ${userToken}` },
    ifRefused: `The user token was refused and may have expired. Ask the user to ${how}.`,
  };
}
