import { context, propagation } from '@opentelemetry/api';
import { Refusal, type Site } from '../../auth/index.js';
import { endpointUrl } from '../../config/address.js';
import type { Config } from '../../config/schema.js';
import { VERSION } from '../../config/version.js';
import type { Caller } from '../../model/caller.js';
import type { Visit } from '../../protocol/runtime.js';
import { Workload } from '../../time/deadline.js';
import { type Arrival, admit, type Gates } from './admission.js';
import { acceptedForms, readBody } from './body.js';
import { isLegacy } from './era.js';
import { LegacyRoutes } from './legacy.js';
import { ModernRoute } from './modern.js';
import { allowOrigin, OriginPolicy, preflight } from './origin.js';
import { type Denial, deny, denyMethod, isDenial, outcomeOf } from './refusal.js';

const METADATA = '/.well-known/oauth-protected-resource';

type Answer = Promise<Response | Denial>;
type Route = (request: Request, arrival: Arrival) => Answer;

/** Every HTTP route, as one web-standard handler: origin, authentication, body, scopes and limits, then an era. */
export class Router {
  readonly work = new Workload();
  readonly legacy: LegacyRoutes;
  /** While draining, `/ready` fails and requests are still served. */
  state: 'serving' | 'draining' | 'closed' = 'serving';
  private readonly modern: ModernRoute;
  private readonly origins: OriginPolicy;
  private readonly routes = new Map<string, Route>();

  constructor(
    private readonly gates: Gates,
    private readonly config: Config,
  ) {
    this.legacy = new LegacyRoutes(gates.runtime, config, this.work);
    this.modern = new ModernRoute(gates.runtime, config.limits, this.work);
    this.origins = new OriginPolicy(config.http);
    if (config.http.sse) {
      this.get('/sse', (request, { caller }) => this.legacy.openSse(this.visit(request, caller)));
      const post: Route = async (request, arrival) => {
        if (request.method !== 'POST') return denyMethod('POST');
        const read = await this.read(request, arrival);
        return isDenial(read)
          ? read
          : this.legacy.postSse(request, read.body, this.visit(request, arrival.caller));
      };
      // A proxy takes its prefix off, but a client may also come directly.
      for (const path of ['/messages', this.legacy.messagesPath]) this.routes.set(path, post);
    }
    this.routes.set(trimSlash(config.http.path), (request, arrival) => this.mcp(request, arrival));
  }

  /** Adds a route behind authentication. */
  get(path: string, route: Route): void {
    this.routes.set(path, async (request, arrival) =>
      request.method === 'GET' ? route(request, arrival) : denyMethod('GET'),
    );
  }

  async fetch(request: Request, address?: string): Promise<Response> {
    const started = performance.now();
    const origin = request.headers.get('origin');
    const foreign = origin === null ? undefined : this.origins.checkOrigin(origin);
    const arrival = { caller: undefined as Caller | undefined, address, site: () => this.site(request) };
    let answer: Response | Denial;
    try {
      answer = foreign ?? (await this.route(request, arrival));
    } catch (err) {
      this.gates.runtime.log.error({ err }, 'a request failed');
      answer = deny(500, "Internal error. The server's log has the cause.", { code: -32_603 });
    }
    if (isDenial(answer))
      this.gates.runtime.audit.record({
        ...answer,
        caller: arrival.caller,
        outcome: outcomeOf(answer),
        started,
      });
    const response = isDenial(answer) ? answer.response() : answer;
    if (origin !== null && !foreign) allowOrigin(response, origin);
    return response;
  }

  async close(): Promise<void> {
    this.state = 'closed';
    this.legacy.close();
    await this.modern.close();
  }

  private async route(request: Request, arrival: Arrival & { caller: Caller | undefined }): Answer {
    const { guard } = this.gates;
    const path = trimSlash(pathOf(request.url));
    // Probes come by address, so these two take any Host.
    if (path === '/health') return Response.json({ status: 'ok', version: VERSION });
    if (path === '/ready') {
      return this.state === 'serving'
        ? Response.json({ status: 'ready' })
        : Response.json({ status: 'draining' }, { status: 503 });
    }
    if (this.state === 'closed') return deny(503, 'The host has shut down.');
    const foreign = this.origins.checkHost(request);
    if (foreign) return foreign;
    if (request.method === 'OPTIONS') return preflight(request, guard?.credentialHeaders ?? []);
    const route = this.routes.get(path);
    if (!route) {
      const metadata =
        (path === METADATA || path.startsWith(`${METADATA}/`)) && guard?.metadata(arrival.site());
      return metadata
        ? Response.json(metadata)
        : deny(404, `Nothing is here. The MCP endpoint is ${this.config.http.path}.`);
    }
    const caller = guard && (await guard.authenticate(request.headers, arrival.site));
    if (caller instanceof Refusal) return caller;
    arrival.caller = caller;
    if (!request.headers.has('traceparent')) return await route(request, arrival);
    // The SDK continues a trace from a request's `_meta`; this does the same for its headers.
    const parent = propagation.extract(context.active(), Object.fromEntries(request.headers));
    return context.with(parent, () => route(request, arrival));
  }

  private async mcp(request: Request, arrival: Arrival): Answer {
    const { method } = request;
    if (method === 'GET' || method === 'DELETE')
      return this.legacy.manage(request, this.visit(request, arrival.caller));
    if (method !== 'POST') return denyMethod('GET, POST, DELETE');
    const accepts = acceptedForms(request);
    if (!accepts.json && !accepts.stream)
      return deny(406, 'Send Accept: application/json, text/event-stream.');
    const read = await this.read(request, arrival);
    if (isDenial(read)) return read;
    const era = (await isLegacy(request, read.body)) ? this.legacy : this.modern;
    return await era.post(request, read.body, this.visit(request, arrival.caller, !accepts.stream));
  }

  private async read(request: Request, arrival: Arrival): Promise<{ body: unknown } | Denial> {
    const read = await readBody(request, this.config.limits);
    return isDenial(read) ? read : ((await admit(this.gates, arrival, read.body)) ?? read);
  }

  private visit(request: Request, caller: Caller | undefined, jsonOnly = false): Visit {
    // The session id is left out too: without authentication, it is all that guards a session.
    const hidden = (name: string) =>
      name === 'mcp-session-id' || this.gates.guard?.credentialHeaders.includes(name);
    return {
      caller,
      jsonOnly,
      headers: () => Object.fromEntries([...request.headers].filter(([name]) => !hidden(name))),
    };
  }

  private site(request: Request): Site {
    const { publicUrl, path } = this.config.http;
    return {
      resourceUrl: endpointUrl(publicUrl ?? new URL(request.url).origin, path),
      scopes: this.gates.runtime.current.catalog.scopes,
    };
  }
}

function pathOf(url: string): string {
  const query = url.indexOf('?');
  return url.slice(url.indexOf('/', url.indexOf('//') + 2), query < 0 ? undefined : query);
}

function trimSlash(path: string): string {
  return path.endsWith('/') ? path.slice(0, -1) : path;
}
