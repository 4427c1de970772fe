import { type AccessTokens, type Context, NetworkError, type Reply, ToolError } from 'flowforge-mcp';
import { type Bounds, toReply } from './answer/answer.js';
import { asTexts, type JsonObject } from './json.js';
import { buildRequest } from './request/build.js';
import type { EntryCredentials } from './request/credentials.js';
import { type Arrival, type Credentials, type Outgoing, send } from './request/send.js';
import type { Tokens } from './request/tokens.js';
import type { Route } from './tool/route.js';

/** Each path of `select` is tried on each key of an answer. */
const MAX_PATHS = 100;
const COOKIE_DROPPED =
  'Its cookie was not kept, as nothing tells this caller from others. The operator should set `auth`.';

/** Calls one API, with that API's credentials. */
export class ApiClient {
  constructor(
    private readonly entry: EntryCredentials,
    private readonly tokens: Tokens | undefined,
    private readonly bounds: Bounds,
  ) {}

  /** `scope` is what the document requires of this operation's OAuth token. */
  async call(route: Route, scope: string | undefined, args: JsonObject, ctx: Context): Promise<Reply> {
    const { entry } = this;
    const request = buildRequest(route, args, entry);
    const paths = route.takesSelect ? asTexts(args.select) : [];
    if (paths.length > MAX_PATHS) throw new ToolError(`select takes up to ${MAX_PATHS} paths.`);
    const forwarded = entry.forwardedBy(ctx);
    const credentials = entry.for(ctx, forwarded);
    const needsToken = route.server.origin === entry.origin && !forwarded.authorization;
    const tokens = needsToken ? this.tokens?.for(scope) : undefined;
    const secrets = entry.secretsWith(forwarded, credentials.cookies);

    try {
      const arrival = await (tokens
        ? sendWithToken(request, credentials, tokens, ctx.signal)
        : send(request, credentials, ctx.signal));
      // An answer may repeat the cookie that it replaces, or the one that it sets.
      credentials.cookies?.addSecretsTo(secrets);
      const notes = !credentials.isKept && arrival.response.headers.has('set-cookie') ? [COOKIE_DROPPED] : [];
      return await toReply(arrival, { route, paths, secrets, notes, ...this.bounds });
    } catch (error) {
      if (!(error instanceof NetworkError)) throw error;
      const warning =
        error.wasSent && !isRead(request)
          ? ' It may have been carried out: check before you send it again.'
          : '';
      throw new ToolError(`The request to ${route.server.origin} failed: ${error.message}.${warning}`);
    }
  }
}

/** A token that is refused is replaced. Only a read is then sent again. */
async function sendWithToken(
  request: Outgoing,
  credentials: Credentials,
  tokens: AccessTokens,
  signal: AbortSignal,
): Promise<Arrival> {
  for (let mayRepeat = isRead(request); ; mayRepeat = false) {
    const token = await tokens.get();
    const headers = { ...credentials.headers, authorization: `Bearer ${token}` };
    const arrival = await send(request, { ...credentials, headers }, signal);
    if (arrival.response.status !== 401) return arrival;
    tokens.discard(token);
    if (!mayRepeat) return arrival;
    arrival.response.discard();
  }
}

function isRead({ method }: Outgoing): boolean {
  return method === 'GET' || method === 'HEAD';
}
