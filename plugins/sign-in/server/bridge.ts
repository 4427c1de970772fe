// Runs the library, which is a Koa app for Node's `req` and `res`, on a request that has no socket.
import { IncomingMessage, ServerResponse } from 'node:http';
import { Socket } from 'node:net';
import type { RouteContext } from 'flowforge-mcp';
import type { KoaContextWithOIDC, Provider } from 'oidc-provider';
import { networkOf } from './rate.js';

export interface LibraryRequest {
  readonly method: 'GET' | 'POST';
  /** With any query, and without a proxy's prefix. */
  readonly path: string;
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: string;
  /** It becomes `ctx.state.route`, and the network of its address `ctx.ip`. */
  readonly route: RouteContext;
}

/** Gives Koa's context, with the status, headers and body that the library would have sent. */
export type Bridge = (request: LibraryRequest) => Promise<KoaContextWithOIDC>;

export function bridgeTo(provider: Provider): Bridge {
  const { host, protocol, pathname } = new URL(provider.issuer);
  const contexts = new WeakMap<object, KoaContextWithOIDC>();
  const routes = new WeakMap<object, RouteContext>();
  // The library builds its URLs from these headers. They come from the issuer, and never from the client.
  provider.proxy = true;
  const site = { host, 'x-forwarded-proto': protocol.slice(0, -1) };
  provider.use(async (ctx, next) => {
    ctx.respond = false;
    ctx.mountPath = pathname.replace(/\/$/, '');
    ctx.state.route = routes.get(ctx.req);
    await next();
    contexts.set(ctx.req, ctx as KoaContextWithOIDC);
  });
  const handle = provider.callback();

  return async ({ method, path, headers, body = '', route }) => {
    const req = Object.assign(new IncomingMessage(new Socket()), { method, url: path, complete: true });
    const length = String(Buffer.byteLength(body));
    req.headers = {
      ...headers,
      ...site,
      'x-forwarded-for': networkOf(route.address),
      'content-length': length,
    };
    req.push(body);
    req.push(null);
    routes.set(req, route);
    await handle(req, new ServerResponse(req));
    const ctx = contexts.get(req);
    if (!ctx) throw new Error(`oidc-provider gave no answer to ${method} ${path.split('?')[0]}.`);
    return ctx;
  };
}
