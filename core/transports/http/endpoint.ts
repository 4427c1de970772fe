// The MCP endpoint. It checks an authenticated request's profile, body, scopes and limits, and passes it to the route for its protocol revision.
import { isObject } from '../../model/json.js';
import { Failure } from '../../model/outcome.js';
import { type Screening, screen } from '../../pipeline/screen.js';
import { clientNameIn, idOf } from '../../protocol/messages.js';
import { acceptedForms, readBody } from './body.js';
import type { HttpContext, HttpSender } from './context.js';
import { isLegacy } from './era.js';
import type { LegacyRoutes } from './legacy.js';
import { ModernRoute } from './modern.js';
import { refuse, refuseMethod } from './refusal.js';

export type Answer = Promise<Response | Failure | Screening>;

export class McpEndpoint {
  private readonly modern: ModernRoute;

  constructor(
    private readonly context: HttpContext,
    private readonly legacy: LegacyRoutes,
  ) {
    this.modern = new ModernRoute(context);
  }

  async serve(sender: HttpSender): Answer {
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

  async openSse(sender: HttpSender): Answer {
    return this.checkProfile(sender) ?? this.legacy.openSse(sender);
  }

  async postSse(sender: HttpSender): Answer {
    if (sender.request.method !== 'POST') return refuseMethod('POST');
    return (
      this.checkProfile(sender) ?? this.withBody(sender, async (body) => this.legacy.postSse(sender, body))
    );
  }

  /** Says where the endpoint is. */
  notFound({ profileInUrl }: HttpSender): Failure {
    const problem = profileInUrl ? `There is no profile "${profileInUrl}" here` : 'Nothing is here';
    return refuse(404, `${problem}. The MCP endpoint is ${this.context.config.http.path}.`);
  }

  close(): Promise<void> {
    return this.modern.close();
  }

  /** Why the sender may not enter its profile now. */
  private checkProfile(sender: HttpSender): Failure | undefined {
    const { current } = this.context.runtime;
    if (current.mayEnter(sender)) return undefined;
    return (
      this.context.challenge(sender, current.profiles.get(sender.profile)?.scopes) ?? this.notFound(sender)
    );
  }

  /** Reads the body, and checks its requests' scopes and rate limit while a status can still refuse them. */
  private async withBody(sender: HttpSender, serve: (body: unknown) => Answer): Answer {
    const body = await readBody(sender.request, this.context.config.limits, this.context.reserverFor(sender));
    if (body instanceof Failure) return body;
    sender.clientName = clientNameIn(body);
    const needsScreening = this.context.access.guard || this.context.runtime.limiter;
    const refused =
      needsScreening && (await screen(this.context.runtime, sender, [body].flat().filter(isObject)));
    if (!refused) return serve(body);
    const { kind, message, details } = refused.failure;
    const failure =
      this.context.challenge(sender, details.scopes) ??
      new Failure(kind, message, { ...details, id: idOf(body) });
    return { ...refused, failure };
  }
}
