// Serves the routes that plugins add with @Route.
import { randomUUID } from 'node:crypto';
import { isToolError } from '../../authoring/errors.js';
import type { RouteContext } from '../../model/context.js';
import { type PluginRoute, takesPath } from '../../model/hooks.js';
import { type Sender, silentInvocation } from '../../model/invocation.js';
import { Failure } from '../../model/outcome.js';
import { routeRequests } from '../../pipeline/catalog.js';
import type { Runtime } from '../../protocol/runtime.js';
import { within } from '../../time/deadline.js';
import { refuse, refuseMethod } from './refusal.js';

/** The route for a request: the one with the longest path that takes it. `undefined` if no plugin has the path. */
export function findRoute(
  { current }: Runtime,
  method: string,
  path: string,
): PluginRoute | Failure | undefined {
  const length = ({ path: pattern }: PluginRoute) => (pattern === path ? Infinity : pattern.length);
  const taking = current.routes
    .filter((route) => takesPath(route.path, path))
    .sort((a, b) => length(b) - length(a));
  if (taking.length === 0) return undefined;
  const route = taking.find((one) => one.method === (method === 'HEAD' ? 'GET' : method));
  return route ?? refuseMethod([...new Set(taking.map((one) => one.method))].join(', '));
}

/** Why this sender may not use the route now. A lack of scopes is in `details.scopes`. */
export function checkAccess(
  { current: { snapshot } }: Runtime,
  route: PluginRoute,
  { caller }: Sender,
): Failure | undefined {
  const { owner, scopes } = route;
  if (!snapshot.servedPlugins.some(({ plugin }) => plugin === owner.name))
    return refuse(503, 'The plugin that has this route is not running.');
  if (route.isPublic || snapshot.allows(caller, { scopes })) return undefined;
  return scopes.length > 0
    ? refuse(403, `This route needs these scopes: ${scopes.join(', ')}.`, { scopes })
    : refuse(403, 'This route has no scopes, and unscoped is deny.');
}

interface RouteRequest {
  readonly request: Request;
  /** The request's, already read. */
  readonly body: Uint8Array;
  readonly sender: Sender;
  readonly cancel: AbortController;
}

/** Runs a route, and audits the request unless it is a GET that succeeded, which may be polled. */
export async function runRoute(runtime: Runtime, route: PluginRoute, asked: RouteRequest): Promise<Response> {
  const [requestId, started] = [randomUUID(), performance.now()];
  const answer = await respond(runtime, route, asked, requestId);
  const outcome = answer instanceof Failure ? answer : answer.status < 400 ? 'ok' : 'error';
  if (route.method !== 'GET' || outcome !== 'ok')
    runtime.audit.record({ requestId, sender: asked.sender }, outcome, { route, started });
  if (!(answer instanceof Failure)) return answer;
  return Response.json({ error: answer.message }, { status: answer.details.status });
}

/** A public route gets every header, to do its own authentication. */
async function respond(
  runtime: Runtime,
  route: PluginRoute,
  { request, body, sender, cancel }: RouteRequest,
  requestId: string,
): Promise<Response | Failure> {
  const { calls, settings } = runtime.current;
  const log = route.owner.log.child({ route: route.path, requestId });
  const signal = AbortSignal.any([request.signal, cancel.signal]);
  const { caller, address } = sender;
  const ctx: RouteContext = { log, address, callerId: caller?.id, tokenInfo: caller?.tokenInfo };
  // Without a caller, nested calls would be made with every right.
  if (!route.isPublic)
    routeRequests.set(ctx, {
      host: runtime,
      signal,
      invocation: () => silentInvocation({ requestId, method: request.method, params: {}, sender, signal }),
    });
  const given = new Request(request.url, {
    method: request.method,
    headers: route.isPublic ? request.headers : sender.headers(),
    body: body.length > 0 && !['GET', 'HEAD'].includes(request.method) ? body : undefined,
    signal,
  });
  calls.begin();
  try {
    const response = await within(settings.callMs, route.run(given, ctx), () => {
      cancel.abort();
      return refuse(504, `The route did not answer within limits.callMs (${settings.callMs}).`);
    });
    if (response instanceof Failure) return response;
    if (!isResponse(response)) throw new TypeError('A route must return a Response.');
    if ((await sender.recheck?.()) === false)
      return refuse(403, 'This caller lost access during the request.');
    // A copy, as the headers of `Response.redirect()` or of a fetched response cannot be added to.
    const { status, statusText, headers } = response;
    return (
      checkAccess(runtime, route, sender) ?? new Response(response.body, { status, statusText, headers })
    );
  } catch (err) {
    if (isToolError(err))
      return Response.json({ error: route.owner.secrets?.mask(err.message) ?? err.message }, { status: 400 });
    log.error({ err }, 'a route failed');
    return refuse(500, `Internal error. The server's log has it under reference ${requestId}.`);
  } finally {
    calls.end();
  }
}

/** Not by `instanceof`, since the HTTP server replaces the global class. */
function isResponse(value: unknown): value is Response {
  return typeof (value as Response | undefined)?.arrayBuffer === 'function' && 'status' in (value as object);
}
