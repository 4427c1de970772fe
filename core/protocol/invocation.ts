// Presents a client's request to the pipeline as an `Invocation`, which has none of the SDK's objects.
import { randomUUID } from 'node:crypto';
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { CancelSignal } from '../model/cancellation.js';
import { digest } from '../model/digest.js';
import type { History } from '../model/history.js';
import { type Invocation, MAX_ROUNDS, MODERN, type Notice, type Sender } from '../model/invocation.js';
import { isObject, type JsonObject } from '../model/json.js';
import { type Client, type Connection, senderOf } from './connection.js';
import type { RequestState } from './runtime.js';
import type { HandlerContext } from './sdk-server.js';

/** The part of an `Invocation` that is the same on the fast lane and through the SDK. */
export abstract class ClientInvocation implements Invocation {
  readonly requestId = randomUUID();
  abstract readonly signal: CancelSignal;

  /** `envelope` is the `_meta` in which a 2026 request gives its client's name and capabilities. */
  constructor(
    protected readonly client: Client,
    readonly id: Invocation['id'],
    readonly method: string,
    readonly params: JsonObject,
    readonly sender: Sender,
    private readonly envelope: JsonObject | undefined,
  ) {}

  get sessionId(): string | undefined {
    return this.client.sessionId;
  }

  get clientName(): string | undefined {
    const info = this.envelope?.[CLIENT_INFO_META_KEY] ?? this.client.server?.getClientVersion();
    return isObject(info) && typeof info.name === 'string' ? info.name : undefined;
  }

  get revision(): string {
    const { server } = this.client;
    return server ? (server.getNegotiatedProtocolVersion() ?? this.sender.revision ?? '2025-03-26') : MODERN;
  }

  get obstacle(): string | undefined {
    if (this.client.era === 'modern') return undefined;
    if (this.sender.sessionless) {
      return 'a 2025 client can only be asked in a session, and http.stateless is on. Turn it off, or use a client of 2026-07-28.';
    }
    return this.sender.jsonOnly
      ? 'the client takes only JSON. Add text/event-stream to its Accept header.'
      : undefined;
  }

  capabilities(): ClientCapabilities {
    if (this.obstacle) return {};
    const { era, server } = this.client;
    const declared =
      era === 'modern' ? this.envelope?.[CLIENT_CAPABILITIES_META_KEY] : server?.getClientCapabilities();
    return (declared ?? {}) as ClientCapabilities;
  }

  abstract emit(notice: Notice): void;
}

/** One request that the SDK has checked. */
export class SdkInvocation extends ClientInvocation {
  readonly signal: AbortSignal;
  readonly resume: Invocation['resume'];

  constructor(
    connection: Connection,
    method: string,
    params: JsonObject,
    private readonly ctx: ServerContext & Partial<HandlerContext>,
  ) {
    const { id, envelope, signal, requestState } = ctx.mcpReq;
    super(connection, id, method, params, senderOf(connection, ctx.http?.req), envelope);
    this.signal = signal;
    this.resume = requestState() === undefined ? undefined : () => this.earlierRounds();
  }

  get isLastRound(): boolean {
    return this.ctx.state?.rounds === MAX_ROUNDS;
  }

  emit(notice: Notice): void {
    const { log } = this.client.runtime;
    if (!this.sender.jsonOnly)
      this.send(notice)?.catch((err) => log.warn({ err }, 'a notification could not be sent'));
  }

  /** The `requestState` for the next round. It is valid only for this caller, entry and arguments. */
  signState(history: History): Promise<string> {
    return this.client.runtime.signer.sign({ ...history, call: this.identity() });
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
    const { caller, profile } = this.sender;
    return digest([
      caller?.id,
      this.ctx.sessionId,
      this.method,
      uri ?? name,
      args,
      ...(profile ? [profile] : []),
    ]);
  }

  private async earlierRounds(): Promise<History | undefined> {
    const { mcpReq } = this.ctx;
    const { signer } = this.client.runtime;
    const state = (await signer.verify(String(mcpReq.requestState()))) as RequestState | undefined;
    if (state?.call !== this.identity()) return undefined;
    const rounds = Object.entries(state.transcript).map(([key, round]) => [
      key,
      { ...round, answer: round.answer ?? mcpReq.inputResponses?.[key] },
    ]);
    return { ...state, transcript: Object.fromEntries(rounds) };
  }
}
