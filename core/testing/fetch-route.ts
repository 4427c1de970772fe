import { SIGN_IN } from '../config/auth.js';
import type { Config } from '../config/schema.js';
import type { Sender } from '../model/invocation.js';
import { Failure } from '../model/outcome.js';
import type { Runtime } from '../protocol/runtime.js';
import { readBytes } from '../transports/http/body.js';
import { checkAccess, findRoute, runRoute } from '../transports/http/plugin-routes.js';
import { refuse, toResponse } from '../transports/http/refusal.js';
import { type Authenticate, OWN_TOKEN } from './authentication.js';

/** Serves one request to a plugin's route, with the test's caller in the place of authentication. */
export async function fetchRoute(
  runtime: Runtime,
  { limits }: Config,
  identify: Authenticate,
  { caller, headers }: Sender,
  path: string,
  init: RequestInit | undefined,
  closing: AbortSignal,
): Promise<Response> {
  const url = new URL(path, 'http://localhost');
  const request = new Request(url, init);
  const cancel = new AbortController();
  for (const signal of [init?.signal, closing])
    signal?.addEventListener('abort', () => cancel.abort(), { signal: cancel.signal });
  const serve = async () => {
    const route = findRoute(runtime.current.routes, request.method, request.url);
    if (!route) return refuse(404, `No plugin has a route at ${url.pathname}.`);
    if (route instanceof Failure) return route;
    // `SignIn` looks for a visitor's credential in the request.
    const hasPages = runtime.current.unnarrowed.servedPlugins.some(({ plugin }) => plugin === SIGN_IN);
    if (hasPages && route.isPublic && caller && !request.headers.has('authorization'))
      request.headers.set('authorization', `Bearer ${OWN_TOKEN}`);
    const sender = {
      caller: route.isPublic ? undefined : caller,
      profile: runtime.profile,
      headers: () => ({ ...headers(), ...Object.fromEntries(request.headers) }),
    };
    const body = checkAccess(runtime, route, sender) ?? (await readBytes(request, limits, () => () => {}));
    const authenticate = async (given: Headers) => {
      const known = await identify(given, caller);
      return known instanceof Failure ? known : void Object.assign(sender, { caller: known });
    };
    return body instanceof Failure
      ? body
      : runRoute(runtime, route, { request, body, sender, cancel, authenticate });
  };
  const answer = await serve();
  return answer instanceof Failure ? toResponse(answer) : answer;
}
