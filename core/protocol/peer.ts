import {
  type AuthInfo,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type InputRequest,
  type LoggingLevel,
  type Progress,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { Peer } from '../call/context.js';
import type { Caller } from '../model/caller.js';
import type { Abilities } from '../model/context.js';
import type { Runtime, Visit } from './runtime.js';

/** One SDK `Server`, and what the host knows about it. */
export interface Connection {
  readonly runtime: Runtime;
  readonly server: Server;
  readonly era: 'legacy' | 'modern';
  /** For requests that bring none of their own. */
  readonly visit: Visit;
}

/** `authInfo` is the one thing that the SDK carries from a transport to a handler. It gets no token. */
export function carry(visit: Visit): AuthInfo {
  return { token: '', clientId: '', scopes: [], extra: { visit } };
}

export function visitOf(connection: Connection, ctx: ServerContext): Visit {
  return (ctx.http?.authInfo?.extra?.visit as Visit | undefined) ?? connection.visit;
}

/** The client behind one SDK request. */
export class RequestPeer implements Peer {
  readonly visit: Visit;
  readonly caller: Caller | undefined;
  readonly signal: AbortSignal;

  constructor(
    private readonly connection: Connection,
    private readonly ctx: ServerContext,
  ) {
    this.visit = visitOf(connection, ctx);
    this.caller = this.visit.caller;
    this.signal = ctx.mcpReq.signal;
  }

  get revision(): string {
    return this.connection.server.getNegotiatedProtocolVersion() ?? this.visit.revision ?? '2025-03-26';
  }

  /** Why no question can reach this client, whatever it has declared. */
  private get obstacle(): string | undefined {
    if (this.connection.era === 'modern') return undefined;
    if (this.visit.sessionless) {
      return 'a 2025 client can only be asked in a session, and http.stateless is on. Turn it off, or use a client of 2026-07-28.';
    }
    return this.visit.jsonOnly
      ? 'the client takes only JSON. Add text/event-stream to its Accept header.'
      : undefined;
  }

  /** Why these questions cannot be put to a 2025 client. A 2026 client gets the SDK's error, which has a code. */
  obstacleTo(questions: readonly InputRequest[]): string | undefined {
    if (this.obstacle || this.connection.era === 'modern') return this.obstacle;
    const { elicit, sample, roots } = this.abilities();
    const has = { 'elicitation/create': elicit, 'sampling/createMessage': sample, 'roots/list': roots };
    const capability = questions.find(({ method }) => !has[method])?.method.split('/')[0];
    return (
      capability &&
      `this client cannot be asked (it lacks the ${capability} capability). Use a client that has it.`
    );
  }

  headers(): Readonly<Record<string, string>> {
    return this.visit.headers();
  }

  abilities(): Abilities {
    const { era, server } = this.connection;
    const envelope: Record<string, unknown> | undefined = this.ctx.mcpReq.envelope;
    const declared =
      era === 'modern' ? envelope?.[CLIENT_CAPABILITIES_META_KEY] : server.getClientCapabilities();
    const { elicitation, sampling, roots } = (this.obstacle ? {} : (declared ?? {})) as ClientCapabilities;
    // A client that names no mode takes forms.
    const elicit =
      elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
    return { elicit, sample: sampling !== undefined, roots: roots !== undefined };
  }

  sendProgress(progress: Progress): void {
    const progressToken = this.ctx.mcpReq._meta?.progressToken;
    if (progressToken === undefined || this.visit.jsonOnly) return;
    this.report(
      this.ctx.mcpReq.notify({ method: 'notifications/progress', params: { ...progress, progressToken } }),
    );
  }

  sendLog(level: LoggingLevel, data: unknown): void {
    if (!this.visit.jsonOnly) this.report(this.ctx.mcpReq.log(level, data));
  }

  private report(sending: Promise<void>): void {
    sending.catch((err) => this.connection.runtime.log.warn({ err }, 'a notification could not be sent'));
  }
}
