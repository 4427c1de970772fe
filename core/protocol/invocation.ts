import { randomUUID } from 'node:crypto';
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { digest } from '../model/digest.js';
import type { History, Invocation, Notice, Sender } from '../model/invocation.js';
import { isObject, type JsonObject } from '../model/json.js';
import { type Connection, senderOf } from './connection.js';
import type { RequestState } from './runtime.js';

/** One request that the SDK has checked, as the pipeline sees it. */
export class SdkInvocation implements Invocation {
  readonly id: Invocation['id'];
  readonly requestId = randomUUID();
  readonly sender: Sender;
  readonly signal: AbortSignal;
  readonly resume: Invocation['resume'];

  constructor(
    private readonly connection: Connection,
    readonly method: string,
    readonly params: JsonObject,
    private readonly ctx: ServerContext,
  ) {
    this.id = ctx.mcpReq.id;
    this.sender = senderOf(connection, ctx);
    this.signal = ctx.mcpReq.signal;
    this.resume = ctx.mcpReq.requestState() === undefined ? undefined : () => this.earlierRounds();
  }

  get sessionId(): string | undefined {
    return this.connection.sessionId;
  }

  get clientName(): string | undefined {
    const envelope: JsonObject | undefined = this.ctx.mcpReq.envelope;
    const info = envelope?.[CLIENT_INFO_META_KEY] ?? this.connection.server.getClientVersion();
    return isObject(info) && typeof info.name === 'string' ? info.name : undefined;
  }

  get revision(): string {
    return this.connection.server.getNegotiatedProtocolVersion() ?? this.sender.revision ?? '2025-03-26';
  }

  get obstacle(): string | undefined {
    if (this.connection.era === 'modern') return undefined;
    if (this.sender.sessionless) {
      return 'a 2025 client can only be asked in a session, and http.stateless is on. Turn it off, or use a client of 2026-07-28.';
    }
    return this.sender.jsonOnly
      ? 'the client takes only JSON. Add text/event-stream to its Accept header.'
      : undefined;
  }

  capabilities(): ClientCapabilities {
    if (this.obstacle) return {};
    const { era, server } = this.connection;
    const envelope: JsonObject | undefined = this.ctx.mcpReq.envelope;
    const declared =
      era === 'modern' ? envelope?.[CLIENT_CAPABILITIES_META_KEY] : server.getClientCapabilities();
    return (declared ?? {}) as ClientCapabilities;
  }

  emit(notice: Notice): void {
    if (this.sender.jsonOnly) return;
    this.send(notice)?.catch((err) =>
      this.connection.runtime.log.warn({ err }, 'a notification could not be sent'),
    );
  }

  /** The signed state that lets the next round of this very call, and no other, go on from `history`. */
  sealed(history: History): Promise<string> {
    return this.connection.runtime.signer.sign({ ...history, call: this.identity() });
  }

  private send(notice: Notice): Promise<void> | undefined {
    const { mcpReq } = this.ctx;
    if (notice.type === 'log') return mcpReq.log(notice.level, notice.data, notice.logger);
    const progressToken = mcpReq._meta?.progressToken;
    if (progressToken === undefined) return undefined;
    return mcpReq.notify({ method: 'notifications/progress', params: { ...notice.progress, progressToken } });
  }

  private identity(): string {
    const { name, uri, arguments: args = {} } = this.params;
    return digest([this.sender.caller?.id, this.ctx.sessionId, this.method, uri ?? name, args]);
  }

  private async earlierRounds(): Promise<History | undefined> {
    const { mcpReq } = this.ctx;
    const state = (await this.connection.runtime.signer.verify(String(mcpReq.requestState()))) as
      | RequestState
      | undefined;
    if (state?.call !== this.identity()) return undefined;
    const rounds = Object.entries(state.transcript).map(([key, round]) => [
      key,
      { ...round, answer: round.answer ?? mcpReq.inputResponses?.[key] },
    ]);
    return { ...state, transcript: Object.fromEntries(rounds) };
  }
}
