// Every HTTP route, as one web-standard handler. It checks origin, credentials, body, scopes and limits, in that order.

import { context, propagation } from '@opentelemetry/api';
import { type Guard, METADATA_PATH } from '../../auth/index.js';
import type { Config } from '../../config/schema.js';
import { VERSION } from '../../config/version.js';
import { causesOf } from '../../diagnostics/location.js';
import { hasScopes } from '../../model/caller.js';
import type { PluginRoute } from '../../model/hooks.js';
import { Failure } from '../../model/outcome.js';
import { profileInPath } from '../../model/profile.js';
import type { Runtime } from '../../protocol/runtime.js';
import { REQUEST_BYTES } from '../request-budget.js';
import { Access } from './access.js';
import { readBytes } from './body.js';
import { HttpContext, type HttpSender } from './context.js';
import { type Answer, McpEndpoint } from './endpoint.js';
import { LegacyRoutes } from './legacy.js';
import { allowOrigin, OriginPolicy, preflight } from './origin.js';
import { checkAccess, findRoute, redirectHome, routesAt, runRoute } from './plugin-routes.js';
import type { AddressReader } from './proxies.js';
import { refuse, refuseMethod, toResponse } from './refusal.js';
import { whenAborted } from './relay.js';
import { metadataOf } from './resource.js';

type Route = (sender: HttpSender) => Answer;

export class Router {
  readonly context: HttpContext;
  readonly legacy: LegacyRoutes;
  /** While draining, `/ready` fails and requests are still served. */
  state: 'serving' | 'draining' | 'closed' = 'serving';
  private readonly access: Access;
  private readonly endpoint: McpEndpoint;
  private readonly origins: OriginPolicy;
  private readonly routes = new Map<string, Route>();

  constructor(
    private readonly runtime: Runtime,
    guard: Guard | undefined,
    private readonly config: Config,
    private readonly readAddress: AddressReader,
    /** Serves this plugin's public routes, and nothing else. */
    private readonly onlyPlugin?: string,
  ) {
    this.access = new Access(guard, (viewer) => runtime.current.mayEnter(viewer));
    this.context = new HttpContext(runtime, config, this.access);
    this.legacy = new LegacyRoutes(this.context);
    this.endpoint = new McpEndpoint(this.context, this.legacy);
    this.origins = new OriginPolicy(config.http);
    if (onlyPlugin !== undefined) return;
    if (config.http.sse) {
      this.get('/sse', (sender) => this.endpoint.openSse(sender));
      // A proxy takes its prefix off, but a client may also come directly.
      for (const path of ['/messages', this.legacy.messagesPath])
        this.routes.set(path, (sender) => this.endpoint.postSse(sender));
    }
    this.routes.set(trimSlash(config.http.path), (sender) => this.endpoint.serve(sender));
  }

  /** Adds a route behind authentication. */
  get(path: string, route: Route, scopes: readonly string[] = []): void {
    this.routes.set(path, async (sender) => {
      const refusal =
        sender.caller && !hasScopes(sender.caller, scopes) && this.context.challenge(sender, scopes);
      return refusal || (sender.request.method === 'GET' ? route(sender) : refuseMethod('GET'));
    });
  }

  /** `peer` is the address that the connection came from, which may be a proxy's. */
  senderOf(request: Request, peer?: string, hangUp?: () => void): HttpSender {
    const address = this.readAddress(request, peer);
    return {
      request,
      address,
      hangUp,
      profile: this.runtime.profile,
      headers: () => this.visibleHeaders(request),
    };
  }

  async fetch(sender: HttpSender): Promise<Response> {
    const started = performance.now();
    const origin = sender.request.headers.get('origin');
    const hasCors = !this.isSameOrigin(sender.request, origin);
    const foreign = hasCors
      ? this.origins.checkOrigin(origin)
      : this.origins.checkSameOrigin(sender.request, this.runtime.site.baseUrl);
    let answer: Awaited<Answer>;
    try {
      answer = foreign ?? (await this.route(sender, hasCors));
    } catch (err) {
      this.runtime.log.error({ err }, 'a request failed');
      answer = refuse(500, "Internal error. The server's log has the cause.", {
        code: -32_603,
        cause: causesOf(err),
      });
    }
    if (answer instanceof Failure) answer = { failure: answer };
    if ('failure' in answer) {
      const { failure, method, ...facts } = answer;
      const session = this.legacy.sessionNamedBy(sender);
      const clientName = session?.clientName ?? sender.clientName;
      this.runtime.audit.record({ sender, method, clientName, sessionId: session?.publicId }, failure, {
        ...facts,
        started,
      });
      answer = toResponse(failure);
    }
    if (origin !== null && hasCors && !foreign) allowOrigin(answer, origin);
    return answer;
  }

  replaceGuard(guard: Guard | undefined): void {
    this.access.guard = guard;
    void this.legacy.sessions.reviewKeys();
  }

  async close(): Promise<void> {
    this.state = 'closed';
    this.legacy.sessions.close();
    this.context.close();
    await this.endpoint.close();
  }

  private get pluginRoutes(): readonly PluginRoute[] {
    const { onlyPlugin, runtime } = this;
    const { routes } = runtime.current;
    return onlyPlugin === undefined
      ? routes
      : routes.filter((one) => one.isPublic && one.owner.name === onlyPlugin);
  }

  /** Whether a browser sent this to a path that no other origin may use. */
  private isSameOrigin({ method, headers, url }: Request, origin: string | null): boolean {
    if (origin === null && method !== 'OPTIONS' && !headers.has('sec-fetch-site')) return false;
    if (this.routes.has(trimSlash(pathOf(url)))) return false;
    return this.onlyPlugin !== undefined || routesAt(this.pluginRoutes, url).some((one) => one.sameOrigin);
  }

  private async route(sender: HttpSender, hasCors: boolean): Answer {
    const { request } = sender;
    const { guard } = this.access;
    const path = trimSlash(pathOf(request.url));
    // Health probes use the host's IP address, so these two take any Host header.
    const hasProbes = this.onlyPlugin === undefined;
    if (hasProbes && path === '/health') return Response.json({ status: 'ok', version: VERSION });
    if (hasProbes && path === '/ready') return this.readiness();
    if (this.state === 'closed') return refuse(503, 'The host has shut down.');
    const foreign = this.origins.checkHost(request);
    if (foreign) return foreign;
    if (request.method === 'OPTIONS' && hasCors) return preflight(request, guard?.credentialHeaders ?? []);
    const isMetadata = path === METADATA_PATH || path.startsWith(`${METADATA_PATH}/`);
    const metadata = isMetadata && guard && (await metadataOf(this.runtime, this.config.http, sender, guard));
    if (metadata) return Response.json(metadata);
    const found = this.routes.get(path) ?? this.find(sender, path);
    const home = !found && path === '' && redirectHome(this.pluginRoutes, request, this.runtime.site.baseUrl);
    if (!found)
      return (
        home ||
        (this.onlyPlugin === undefined ? this.endpoint.notFound(sender) : refuse(404, 'Nothing is here.'))
      );
    if (found instanceof Failure) return found;
    if ('isPublic' in found && found.isPublic) return this.pluginRoute(found, sender);
    const route: Route = typeof found === 'function' ? found : () => this.pluginRoute(found, sender);
    const refusal = await this.context.authenticate(sender, request.headers);
    if (refusal) return refusal;
    if (!request.headers.has('traceparent')) return await route(sender);
    // The SDK continues a trace from a request's `_meta`; this does the same for its headers.
    const parent = propagation.extract(context.active(), Object.fromEntries(request.headers));
    return context.with(parent, () => route(sender));
  }

  /** A profile's endpoint, or else a plugin's route. Only an authenticated caller learns that a name is unknown. */
  private find(sender: HttpSender, path: string): Route | PluginRoute | Failure | undefined {
    const { profiles } = this.runtime.current;
    const { method, url } = sender.request;
    const named =
      profiles.size > 0 && this.onlyPlugin === undefined
        ? profileInPath(this.config.http.path, path)
        : undefined;
    const route = profiles.has(named) ? undefined : findRoute(this.pluginRoutes, method, url);
    if (route || named === undefined) return route;
    sender.profileInUrl = named;
    sender.profile ??= named;
    return async () =>
      sender.profile === named ? this.endpoint.serve(sender) : this.endpoint.notFound(sender);
  }

  private async pluginRoute(route: PluginRoute, sender: HttpSender): Answer {
    const { request } = sender;
    const refusal = checkAccess(this.runtime, route, sender);
    if (refusal) return this.context.challenge(sender, refusal.details.scopes) ?? refusal;
    const { work } = this.context;
    const reserve = this.context.reserverFor(sender);
    const body = await readBytes(request, this.config.limits, reserve);
    if (body instanceof Failure) return body;
    const release = reserve(body.length + REQUEST_BYTES);
    if (release instanceof Failure) return release;
    const cancel = new AbortController();
    const end = () => cancel.abort();
    const watch = () => this.access.watch({ caller: sender.caller, profile: undefined, revoke: end });
    const cleanups = [this.context.onDisconnect(request, end), ...(route.isPublic ? [] : [watch()])];
    const authenticate = async (headers: Headers) => {
      const refusal = await this.context.authenticate(sender, headers);
      if (!refusal && !cancel.signal.aborted) cleanups.push(watch());
      return refusal;
    };
    whenAborted(cancel.signal, () => {
      for (const cleanup of cleanups) cleanup();
    });
    work.begin();
    const response = await runRoute(this.runtime, route, {
      request,
      body,
      sender,
      cancel,
      authenticate,
    }).finally(release);
    // A shutdown waits for a download, but a stream of events has no end.
    if (response.headers.get('content-type')?.startsWith('text/event-stream')) work.end();
    else whenAborted(cancel.signal, () => work.end());
    return response;
  }

  /** It names no plugin, since anyone may ask. The log and the metrics do. */
  private async readiness(): Promise<Response> {
    if (this.state !== 'serving') return Response.json({ status: 'draining' }, { status: 503 });
    return (await this.runtime.health.isReady())
      ? Response.json({ status: 'ready' })
      : Response.json({ status: 'unhealthy' }, { status: 503 });
  }

  private visibleHeaders(request: Request): Record<string, string> {
    // The session id is left out too: without authentication, it is all that guards a session.
    const isHidden = (name: string) =>
      name === 'mcp-session-id' || this.access.guard?.credentialHeaders.includes(name);
    return Object.fromEntries([...request.headers].filter(([name]) => !isHidden(name)));
  }
}

function pathOf(url: string): string {
  const query = url.indexOf('?');
  return url.slice(url.indexOf('/', url.indexOf('//') + 2), query < 0 ? undefined : query);
}

function trimSlash(path: string): string {
  return path.endsWith('/') ? path.slice(0, -1) : path;
}
