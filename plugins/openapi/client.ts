// Runs one tool call: builds the request, adds credentials, sends it and turns the response into a result.

import {
  type AccessTokens,
  type CallerTokens,
  type Context,
  NetworkError,
  type Reachability,
  type Reply,
  ToolError,
} from 'flowforge-mcp';
import { asTexts, type JsonObject } from './json.js';
import { buildRequest } from './request/build.js';
import { sendAsCaller } from './request/caller-tokens.js';
import type { ApiCredentials } from './request/credentials.js';
import { type OutgoingRequest, type SendResult, send } from './request/send.js';
import { TokenProvider } from './request/tokens.js';
import type { ResponseLimits } from './response/limits.js';
import { undeclaredWarnings } from './response/notes.js';
import { toReply } from './response/reply.js';
import type { Endpoint } from './tool/endpoint.js';

/** Bounds the work of `select`, which compares every path with every key of the response. */
const MAX_PATHS = 100;
const COOKIE_DROPPED =
  'Its cookie was not kept, as nothing tells this caller from others. The operator should set `auth`.';

/** Calls one API, with that API's credentials. */
export class ApiClient {
  constructor(
    private readonly apiCredentials: ApiCredentials,
    private readonly tokens: TokenProvider | CallerTokens | undefined,
    private readonly limitsFor: (ctx: Context) => ResponseLimits,
    private readonly reachability: Reachability,
  ) {}

  /** `scope` is what the document requires of this operation's OAuth token. */
  async call(endpoint: Endpoint, scope: string | undefined, args: JsonObject, ctx: Context): Promise<Reply> {
    const { apiCredentials } = this;
    const request = buildRequest(endpoint, args, apiCredentials);
    const paths = endpoint.takesSelect ? asTexts(args.select) : [];
    if (paths.length > MAX_PATHS)
      throw new ToolError(`select takes up to ${MAX_PATHS} paths. Nothing was sent.`);
    const warnings = undeclaredWarnings(args, endpoint.input, ctx);
    const forwarded = apiCredentials.forwardedBy(ctx);
    const { origin } = endpoint.server;
    const { secrets, ...credentials } = await apiCredentials.for(ctx, forwarded, origin).catch((error) => {
      ctx.markNotRun();
      throw error;
    });
    let sends = 0;
    const notes: string[] = [];
    const sendWith = async (token?: string, grant?: string) => {
      const cookies = apiCredentials.cookiesOf(ctx, credentials, grant);
      const headers = { ...credentials.headers, ...(token && { authorization: `Bearer ${token}` }) };
      // The response may echo the old cookie or the one that it has just set, so mask both.
      cookies?.addSecretsTo(secrets);
      sends++;
      const sending = send(request, { ...credentials, headers, cookies }, ctx.signal);
      const received = await (origin === apiCredentials.origin
        ? this.reachability.observe(sending, ({ response }) => response.status)
        : sending);
      cookies?.addSecretsTo(secrets);
      return received;
    };
    const sendAuthorized = () => {
      const { tokens } = this;
      if (!tokens || origin !== apiCredentials.origin) return sendWith();
      if (!(tokens instanceof TokenProvider))
        return sendAsCaller({ origin, isRead: isRead(request), secrets, notes, send: sendWith }, tokens, ctx);
      return forwarded.authorization ? sendWith() : sendWithToken(request, sendWith, tokens.for(scope));
    };

    let reached = request.url;
    try {
      const received = await sendAuthorized();
      reached = received.url;
      if (apiCredentials.dropsCookies(ctx) && received.response.headers.has('set-cookie'))
        notes.push(COOKIE_DROPPED);
      return await toReply(received, {
        endpoint,
        paths,
        secrets,
        notes,
        warnings,
        ctx,
        ...this.limitsFor(ctx),
      });
    } catch (error) {
      if (error instanceof NetworkError && !error.wasSent) sends--;
      if (sends === 0) ctx.markNotRun();
      if (!(error instanceof NetworkError)) throw error;
      const failed = `The request to ${origin} failed: ${error.afterRedirect(request.url, reached).message}.`;
      if (!error.wasSent) throw new ToolError(failed);
      const doubt = isRead(request) ? '' : ' It may have been carried out: check before you send it again.';
      throw new ToolError([failed + doubt, ...warnings].join('\n'));
    }
  }
}

/** After a 401 the token is discarded. A read is retried once with a new token; a write is not retried. */
async function sendWithToken(
  request: OutgoingRequest,
  sendWith: (token: string) => Promise<SendResult>,
  tokens: AccessTokens,
): Promise<SendResult> {
  for (let mayRepeat = isRead(request); ; mayRepeat = false) {
    const token = await tokens.get();
    const received = await sendWith(token);
    if (received.response.status !== 401) return received;
    tokens.discard(token);
    if (!mayRepeat) return received;
    received.response.discard();
  }
}

function isRead({ method }: OutgoingRequest): boolean {
  return method === 'GET' || method === 'HEAD';
}
