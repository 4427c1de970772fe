// Serves the routes that plugins add with @Route.
import { randomUUID } from 'node:crypto';
import { isToolError } from '../../authoring/errors.js';
import { causesOf } from '../../diagnostics/location.js';
import type { AuditFields } from '../../model/audit-line.js';
import type { RouteContext } from '../../model/context.js';
import type { SecretMask } from '../../model/entry.js';
import { needsNoScope, type PluginRoute, takesPath } from '../../model/hooks.js';
import { type Sender, silentInvocation } from '../../model/invocation.js';
import { Failure, type FailureKind } from '../../model/outcome.js';
import { StoreError } from '../../model/tables.js';
import { routeRequests } from '../../pipeline/catalog.js';
import type { Runtime } from '../../protocol/runtime.js';
import { maskingLog } from '../../secrets/log.js';
import { bothMasks, Secrets } from '../../secrets/secrets.js';
import { within } from '../../time/deadline.js';
import { refuse, refuseMethod } from './refusal.js';
import { relay, whenAborted } from './relay.js';
import { reasonIn } from './route-reason.js';

/** A route's own 401 or 403 is audited as a refusal. */
const REFUSALS: Record<number, FailureKind | undefined> = { 401: 'unauthenticated', 403: 'forbidden' };

/** The routes that take this URL, the one with the longest path first. */
export function routesAt(routes: readonly PluginRoute[], url: string): PluginRoute[] {
  // `/%73ecret` is `/secret`, and must not reach a wider route with fewer scopes instead.
  const path = new URL(url).pathname
    .replace(/%[2-7][\da-f]/gi, (escaped) => decodeURI(escaped))
    .replace(/\/$/, '');
  const length = ({ path: pattern }: PluginRoute) => (pattern === path ? Infinity : pattern.length);
  return routes.filter((route) => takesPath(route.path, path)).sort((a, b) => length(b) - length(a));
}

/** The route for a request. `undefined` if no plugin has the path. */
export function findRoute(
  routes: readonly PluginRoute[],
  method: string,
  url: string,
): PluginRoute | Failure | undefined {
  const all = routesAt(routes, url);
  // Another plugin's `/*` does not get the methods that this one lacks.
  const taking = all.filter(({ owner }) => owner === all[0]?.owner);
  if (taking.length === 0) return undefined;
  const route = taking.find((one) => one.method === (method === 'HEAD' ? 'GET' : method));
  return route ?? refuseMethod([...new Set(taking.map((one) => one.method))].join(', '));
}

/** The redirect from `/`, for a person. An MCP client is better told that it has the wrong address. */
export function redirectHome(
  routes: readonly PluginRoute[],
  { method, headers }: Request,
  baseUrl: string,
): Response | undefined {
  const [home] = routes.filter((route) => route.home).sort((a, b) => Number(b.home) - Number(a.home));
  if (!home || !['GET', 'HEAD'].includes(method) || headers.get('accept')?.includes('text/event-stream'))
    return undefined;
  // Relative where it can be, for a proxy whose prefix the config does not know.
  const location = (new URL(baseUrl).pathname === '/' ? '.' : baseUrl) + home.path.replace(/\/\*$/, '');
  return new Response(null, { status: 302, headers: { location } });
}

/** Why this sender may not use the route now. A lack of scopes is in `details.scopes`. */
export function checkAccess(
  { current: { unnarrowed: snapshot } }: Runtime,
  route: PluginRoute,
  { caller }: Sender,
): Failure | undefined {
  const { owner, scopes } = route;
  if (!snapshot.servedPlugins.some(({ plugin }) => plugin === owner.name))
    return refuse(503, 'The plugin that has this route is not running.');
  if (needsNoScope(route) || snapshot.allows(caller, { scopes })) return undefined;
  return scopes.length > 0
    ? refuse(403, `This route needs these scopes: ${scopes.join(', ')}.`, { scopes })
    : refuse(403, 'This route has no scopes, and unscoped is deny.');
}

interface RouteRequest {
  readonly request: Request;
  /** The request's, already read. */
  readonly body: Uint8Array;
  readonly sender: Sender & { readonly hangUp?: () => void };
  /** Aborts the request. It is also aborted once the response has ended. */
  readonly cancel: AbortController;
  /** Gives the sender the caller that these headers prove, or gives the refusal. */
  readonly authenticate: (headers: Headers) => Promise<Failure | undefined>;
}

/** What a request's audit line is made of while its route runs. */
interface RouteLine {
  readonly requestId: string;
  readonly secrets: SecretMask & RouteContext['secrets'];
  fields?: AuditFields;
}

/** Runs a route, and audits the request unless it is a GET that succeeded, which may be polled. */
export async function runRoute(runtime: Runtime, route: PluginRoute, asked: RouteRequest): Promise<Response> {
  const [requestId, started] = [randomUUID(), performance.now()];
  const { current } = runtime;
  const { request, sender, cancel } = asked;
  // A reload keeps the old plugin running for a response that still streams, but not for ever.
  current.calls.begin();
  const watch = setInterval(
    () => runtime.current !== current && cancel.abort(),
    current.settings.callMs,
  ).unref();
  const line: RouteLine = { requestId, secrets: route.owner.secrets?.child() ?? new Secrets() };
  const answer = await respond(runtime, route, asked, line);
  whenAborted(cancel.signal, () => {
    clearInterval(watch);
    current.calls.end();
  });
  const outcome =
    answer instanceof Failure ? answer : answer.status < 400 ? 'ok' : (REFUSALS[answer.status] ?? 'error');
  if (route.method !== 'GET' || outcome !== 'ok' || line.fields) {
    const { fields } = line;
    const isRefusal = !(answer instanceof Failure) && outcome !== 'ok';
    const error = isRefusal && runtime.audit.wantsDetails ? await reasonIn(answer) : undefined;
    const secrets = bothMasks(line.secrets, route.owner.unlogged);
    runtime.audit.record({ requestId, sender }, outcome, { route, started, fields, error, secrets });
  }
  if (answer instanceof Failure) {
    cancel.abort();
    return Response.json({ error: answer.message }, { status: answer.details.status });
  }
  // A new response, as the headers of `Response.redirect()` or of a fetched one cannot be added to.
  const { body, status, statusText, headers } = answer;
  const init = { status, statusText, headers };
  if (body && request.method !== 'HEAD')
    return new Response(relay(body, cancel, route.owner.log, sender.hangUp), init);
  body?.cancel().catch(() => {});
  cancel.abort();
  return new Response(null, init);
}

/** A public route gets every header, to do its own authentication. */
async function respond(
  runtime: Runtime,
  route: PluginRoute,
  { request, body, sender, cancel, authenticate }: RouteRequest,
  line: RouteLine,
): Promise<Response | Failure> {
  const { requestId, secrets } = line;
  const { settings } = runtime.current;
  const log = maskingLog(route.owner.log.child({ route: route.path, requestId }), () => secrets);
  const signal = cancel.signal;
  const contextNow = (isAuthenticated: boolean): RouteContext => {
    // A copy, so that a later `authenticate` does not change whom this context's calls are made as.
    const own = { ...sender };
    const { caller, address, profile } = own;
    const ctx: RouteContext = {
      log,
      secrets,
      address,
      profile,
      callerId: caller?.id,
      tokenInfo: caller?.tokenInfo,
      audit(fields) {
        line.fields = runtime.audit.addFields(line.fields, fields, secrets);
      },
      async authenticate(credential) {
        // A text that no header can hold is no credential, and the error of `Headers` would quote it.
        const fits = /^[ -~]+$/.test(credential);
        const refusal = await authenticate(
          new Headers(fits ? { authorization: `Bearer ${credential}` } : {}),
        );
        if (!refusal) return contextNow(true);
        const { status, body: answer } = refusal.details;
        throw Object.assign(new Error(refusal.message), { status, code: answer?.error });
      },
    };
    // Without a caller, nested calls would be made with every right.
    if (isAuthenticated)
      routeRequests.set(ctx, {
        host: runtime,
        signal,
        isRoute: true,
        invocation: () =>
          silentInvocation({ requestId, method: request.method, params: {}, sender: own, signal }),
      });
    return ctx;
  };
  const ctx = contextNow(!route.isPublic);
  try {
    const given = new Request(request.url, {
      method: request.method,
      headers: route.isPublic ? request.headers : sender.headers(),
      body: body.length > 0 && !['GET', 'HEAD'].includes(request.method) ? body : undefined,
      signal,
    });
    const response = await within(settings.callMs, route.run(given, ctx), () => {
      cancel.abort();
      return refuse(504, `The route did not answer within limits.callMs (${settings.callMs}).`);
    });
    if (response instanceof Failure) return response;
    if (!isResponse(response) || response.status < 200 || response.body?.locked || response.bodyUsed)
      throw new TypeError('A route must return a Response whose body is unread.');
    const isRevoked = (await sender.recheck?.()) === false;
    const refusal = isRevoked
      ? refuse(403, 'This caller lost access during the request.')
      : checkAccess(runtime, route, sender);
    if (refusal) void response.body?.cancel().catch(() => {});
    return refusal ?? response;
  } catch (err) {
    if (isToolError(err)) return Response.json({ error: secrets.mask(err.message) }, { status: 400 });
    log.error({ err }, 'a route failed');
    const reference = `The server's log has it under reference ${requestId}.`;
    const details = { cause: causesOf(err) };
    return err instanceof StoreError
      ? refuse(503, `The host's store failed. Try again later. ${reference}`, details)
      : refuse(500, `Internal error. ${reference}`, details);
  }
}

/** Not by `instanceof`, since the HTTP server replaces the global class. */
function isResponse(value: unknown): value is Response {
  return typeof (value as Response | undefined)?.arrayBuffer === 'function' && 'status' in (value as object);
}
