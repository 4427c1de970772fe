import { type Context, type Reply, ToolError } from 'flowforge-mcp';
import { type Room, toReply } from './answer/answer.js';
import { Secrets } from './answer/secrets.js';
import { cookieName, cookiesIn, networkCause, networkCode } from './http.js';
import { asTexts, type JsonObject, own } from './json.js';
import type { Options } from './options.js';
import { buildRequest } from './request/build.js';
import { send } from './request/send.js';
import type { Tokens } from './request/tokens.js';
import type { Place, Route } from './tool/route.js';

/** Each path of `select` is tried on each key of an answer. */
const MAX_PATHS = 100;

/** Calls one API, with that API's credentials. */
export class ApiClient {
  constructor(
    private readonly options: Options,
    private readonly origin: string,
    private readonly room: Room,
    private readonly tokens: Tokens | undefined,
  ) {}

  /** Whether the entry fills this parameter in. */
  supplies(place: Place, name: string): boolean {
    const { headers, query, forwardHeaders } = this.options;
    if (place === 'query') return Object.hasOwn(query, name);
    if (place === 'cookie') return cookiesIn(headers.cookie).map(cookieName).includes(name);
    return Object.hasOwn(headers, name.toLowerCase()) || forwardHeaders.includes(name.toLowerCase());
  }

  async call(route: Route, args: JsonObject, ctx: Context, mayRenew = true): Promise<Reply> {
    const { query, oauth, forwardHeaders } = this.options;
    const request = buildRequest(route, args, this.options);
    const paths = route.takesSelect ? asTexts(args.select) : [];
    if (paths.length > MAX_PATHS) throw new ToolError(`select takes up to ${MAX_PATHS} paths.`);
    const forwarded = forwardHeaders.filter((name) => own(ctx.headers, name));
    const needsToken = route.server.origin === this.origin && !forwarded.includes('authorization');
    const token = needsToken ? await this.tokens?.get() : undefined;
    const headers = {
      ...this.options.headers,
      ...(token && { authorization: `Bearer ${token}` }),
      ...Object.fromEntries(forwarded.map((name) => [name, ctx.headers[name] as string])),
    };
    const secrets = new Secrets(
      Object.entries({ ...query, clientSecret: oauth?.clientSecret ?? '' }).concat(Object.entries(headers)),
    );
    const isRead = route.method === 'GET' || route.method === 'HEAD';

    try {
      const arrival = await send(request, { origin: this.origin, headers, query }, ctx.signal);
      if (token && arrival.response.status === 401) {
        this.tokens?.discard(token);
        if (isRead && mayRenew) {
          await arrival.response.body?.cancel();
          return this.call(route, args, ctx, false);
        }
      }
      return await toReply(arrival, { route, paths, secrets, ...this.room });
    } catch (error) {
      // fetch reports every failure of the network as a TypeError.
      if (ctx.signal.aborted || !(error instanceof TypeError)) throw error;
      const cause = networkCause(error);
      const mayHaveArrived =
        !isRead && !/^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/.test(networkCode(error));
      const warning = mayHaveArrived ? ' It may have been carried out: check before you send it again.' : '';
      throw new ToolError(secrets.mask(`The request to ${route.server.origin} failed: ${cause}.${warning}`));
    }
  }
}
