// Every HTTP route, as one web-standard handler. It checks origin, credentials, body, scopes and limits, in that order.

import { context, propagation } from '@opentelemetry/api';
import { type Guard, METADATA_PATH } from '../../auth/index.js';
import type { Config } from '../../config/schema.js';
import { VERSION } from '../../config/version.js';
import { causesOf } from '../../diagnostics/location.js';
import { type Caller, hasScopes } from '../../model/caller.js';
import type { PluginRoute } from '../../model/hooks.js';
import { isObject } from '../../model/json.js';
import { Failure } from '../../model/outcome.js';
import { profileInPath } from '../../model/profile.js';
import { type Screening, screen } from '../../pipeline/screen.js';
import { clientNameIn, idOf } from '../../protocol/messages.js';
import type { Runtime } from '../../protocol/runtime.js';
import { REQUEST_BYTES } from '../request-budget.js';
import { Access } from './access.js';
import { acceptedForms, readBody, readBytes } from './body.js';
import { HttpContext, type HttpSender, ownerOf } from './context.js';
import { isLegacy } from './era.js';
import { LegacyRoutes } from './legacy.js';
import { ModernRoute } from './modern.js';
import { allowOrigin, OriginPolicy, preflight } from './origin.js';
import { checkAccess, findRoute, redirectHome, routesAt, runRoute } from './plugin-routes.js';
import type { AddressReader } from './proxies.js';
import { refuse, refuseMethod, toResponse } from './refusal.js';
import { whenAborted } from './relay.js';
import { metadataOf, resourceOf } from './resource.js';

type Answer = Promise<Response | Failure | Screening>;
type Route = (sender: HttpSender) => Answer;

export class Router {
  readonly context: HttpContext;
  readonly legacy: LegacyRoutes;
  /** While draining, `/ready` fails and requests are still served. */
  state: 'serving' | 'draining' | 'closed' = 'serving';
  private readonly access: Access;
  private readonly modern: ModernRoute;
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
    this.modern = new ModernRoute(this.context);
    this.origins = new OriginPolicy(config.http);
    if (onlyPlugin !== undefined) return;
    if (config.http.sse) {
      this.get('/sse', async (sender) => this.checkProfile(sender) ?? this.legacy.openSse(sender));
      const post: Route = async (sender) =>
        sender.request.method === 'POST'
          ? (this.checkProfile(sender) ??
            this.withBody(sender, async (body) => this.legacy.postSse(sender, body)))
          : refuseMethod('POST');
      // A proxy takes its prefix off, but a client may also come directly.
      for (const path of ['/messages', this.legacy.messagesPath]) this.routes.set(path, post);
    }
    this.routes.set(trimSlash(config.http.path), (sender) => this.mcp(sender));
  }

  /** Adds a route behind authentication. */
  get(path: string, route: Route, scopes: readonly string[] = []): void {
    this.routes.set(path, async (sender) => {
      const refusal = sender.caller && !hasScopes(sender.caller, scopes) && this.challenge(sender, scopes);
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
    await this.modern.close();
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
    if (!found) return home || this.notFound(sender);
    if (found instanceof Failure) return found;
    if ('isPublic' in found && found.isPublic) return this.pluginRoute(found, sender);
    const route: Route = typeof found === 'function' ? found : () => this.pluginRoute(found, sender);
    const refusal = await this.authenticate(sender, request.headers);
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
    return async () => (sender.profile === named ? this.mcp(sender) : this.notFound(sender));
  }

  /** Why the sender may not enter its profile now. */
  private checkProfile(sender: HttpSender): Failure | undefined {
    const { current } = this.runtime;
    if (current.mayEnter(sender)) return undefined;
    return this.challenge(sender, current.profiles.get(sender.profile)?.scopes) ?? this.notFound(sender);
  }

  private notFound({ profileInUrl }: HttpSender): Failure {
    if (this.onlyPlugin !== undefined) return refuse(404, 'Nothing is here.');
    const problem = profileInUrl ? `There is no profile "${profileInUrl}" here` : 'Nothing is here';
    return refuse(404, `${problem}. The MCP endpoint is ${this.config.http.path}.`);
  }

  /** Gives the sender its caller, or gives the refusal. */
  private async authenticate(sender: HttpSender, headers: Headers): Promise<Failure | undefined> {
    const { guard } = this.access;
    const site = () => resourceOf(this.runtime, this.config.http, sender);
    const onKnown = (known: Caller) => Object.assign(sender, { known });
    const caller = guard && (await guard.authenticate(headers, site, onKnown, sender.profileInUrl));
    if (caller instanceof Failure) return caller;
    sender.caller = caller;
    sender.recheck = this.access.admit(caller, guard);
    return undefined;
  }

  private async pluginRoute(route: PluginRoute, sender: HttpSender): Answer {
    const { request } = sender;
    const refusal = checkAccess(this.runtime, route, sender);
    if (refusal) return this.challenge(sender, refusal.details.scopes) ?? refusal;
    const { work } = this.context;
    const reserve = this.reserverFor(sender);
    const body = await readBytes(request, this.config.limits, reserve);
    if (body instanceof Failure) return body;
    const release = reserve(body.length + REQUEST_BYTES);
    if (release instanceof Failure) return release;
    const cancel = new AbortController();
    const end = () => cancel.abort();
    const watch = () => this.access.watch({ caller: sender.caller, profile: undefined, revoke: end });
    const cleanups = [this.context.onDisconnect(request, end), ...(route.isPublic ? [] : [watch()])];
    const authenticate = async (headers: Headers) => {
      const refusal = await this.authenticate(sender, headers);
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
    const plugins = await this.runtime.health.states();
    return plugins.every(({ required, state }) => !required || state === 'up')
      ? Response.json({ status: 'ready' })
      : Response.json({ status: 'unhealthy' }, { status: 503 });
  }

  private async mcp(sender: HttpSender): Answer {
    const { request } = sender;
    const { method } = request;
    const refusal = this.checkProfile(sender);
    if (refusal) return refusal;
    if (method === 'GET' || method === 'DELETE') return this.legacy.getOrDelete(sender);
    if (method !== 'POST') return refuseMethod('GET, POST, DELETE');
    const accepts = acceptedForms(request);
    if (!accepts.json && !accepts.stream)
      return refuse(406, 'Send Accept: application/json, text/event-stream.');
    sender.jsonOnly = !accepts.stream;
    return this.withBody(sender, async (body) =>
      ((await isLegacy(request, body)) ? this.legacy : this.modern).post(sender, body),
    );
  }

  /** Reads the body, and checks its requests' scopes and rate limit while a status can still refuse them. */
  private async withBody(sender: HttpSender, serve: (body: unknown) => Answer): Answer {
    const body = await readBody(sender.request, this.config.limits, this.reserverFor(sender));
    if (body instanceof Failure) return body;
    sender.clientName = clientNameIn(body);
    const needsScreening = this.access.guard || this.runtime.limiter;
    const refused = needsScreening && (await screen(this.runtime, sender, [body].flat().filter(isObject)));
    if (!refused) return serve(body);
    const { kind, message, details } = refused.failure;
    const failure =
      this.challenge(sender, details.scopes) ?? new Failure(kind, message, { ...details, id: idOf(body) });
    return { ...refused, failure };
  }

  /** The guard's 403 for a caller that lacks `scopes`, with its `WWW-Authenticate` header. */
  private challenge(sender: HttpSender, scopes?: readonly string[]): Failure | undefined {
    const { caller } = sender;
    return (
      caller &&
      scopes &&
      this.access.guard?.forbid(caller, scopes, resourceOf(this.runtime, this.config.http, sender))
    );
  }

  private reserverFor(sender: HttpSender) {
    return (bytes: number) => this.context.running.reserveBytes(bytes, ownerOf(sender));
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
