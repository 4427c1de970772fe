import type { Config } from '../config/schema.js';
import type { Sender } from '../model/invocation.js';
import { Failure } from '../model/outcome.js';
import type { Runtime } from '../protocol/runtime.js';
import { readBytes } from '../transports/http/body.js';
import { checkAccess, findRoute, runRoute } from '../transports/http/plugin-routes.js';
import { refuse, toResponse } from '../transports/http/refusal.js';

/** Serves one request to a plugin's route, with the test's caller in the place of authentication. */
export async function fetchRoute(
  runtime: Runtime,
  { limits }: Config,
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
    const route = findRoute(runtime, request.method, request.url);
    if (!route) return refuse(404, `No plugin has a route at ${url.pathname}.`);
    if (route instanceof Failure) return route;
    const sender = {
      caller: route.isPublic ? undefined : caller,
      headers: () => ({ ...headers(), ...Object.fromEntries(request.headers) }),
    };
    const body = checkAccess(runtime, route, sender) ?? (await readBytes(request, limits, () => () => {}));
    const authenticate = async () => void Object.assign(sender, { caller });
    return body instanceof Failure
      ? body
      : runRoute(runtime, route, { request, body, sender, cancel, authenticate });
  };
  const answer = await serve();
  return answer instanceof Failure ? toResponse(answer) : answer;
}
