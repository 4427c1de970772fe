// Tracks the calls on one connection, to decide which caller gets a server's question or log line.
import type { Context, Origin } from 'flowforge-mcp';
import type { Json } from '../json.js';

/** Whether credentials or a session prove who this is. */
export function isIdentified({ callerId, sessionId }: Pick<Context, 'callerId' | 'sessionId'>): boolean {
  return (callerId ?? sessionId) !== undefined;
}

/** A call in progress, which receives the server's progress, log lines and questions. */
export interface ActiveCall {
  /** As `ctx.clientId`. */
  readonly clientId: string;
  /** Whether credentials or a session prove who made it. Two calls without either may be two people's. */
  readonly isIdentified: boolean;
  /** The scopes of its token. One person may have several tokens, in clients that may see different things. */
  readonly scopes: readonly string[];
  readonly ctx: Pick<Context, 'profile' | 'origins' | 'mayReceive'>;
  readonly capabilities: Json;
  readonly hasOpenQuestion: boolean;
  readonly isCancelled: boolean;
  /** Set by the connection: cancels the request that is under way. */
  onCancel?: () => void;
  progress(params: Json): void;
  log(params: Json): void;
  /** Takes a question that came as a request. The result goes back as its answer. */
  relay(question: Json, id: unknown): Promise<Json>;
  /** Drops a question that the upstream no longer wants answered. */
  withdraw(id: unknown): void;
}

/**
 * Works out whose call a message belongs to, when it came on a stream that all calls share. A server may ask or log
 * long after a call has returned, so once a second client has used the connection, such a message is nobody's.
 */
export class CallTracker {
  /** The calls that are running. */
  readonly calls = new Set<ActiveCall>();
  private firstClient: string | undefined;
  private isShared = false;
  /** Every scope that a call on this connection has had. */
  private readonly scopes = new Set<string>();
  /** Every profile that such a call came through, and every entry that one was made to. */
  private readonly profiles = new Set<string | undefined>();
  private readonly origins = new Map<string, Origin>();

  /** Notes that a client uses the connection, for a call or a subscription. */
  noteClient(clientId: string): void {
    this.firstClient ??= clientId;
    this.isShared ||= clientId !== this.firstClient;
  }

  add(call: ActiveCall): void {
    this.noteClient(call.clientId);
    for (const scope of call.scopes) this.scopes.add(scope);
    this.calls.add(call);
    if (this.isShared) return;
    const origin = call.ctx.origins[0] as Origin;
    this.profiles.add(call.ctx.profile);
    this.origins.set(`${origin.kind} ${origin.key}`, origin);
  }

  /**
   * The call that gets a message from the shared stream: a running call of the only client that has ever used the
   * connection, with every scope that was used on it, in a profile that has every entry that was. `undefined` if there is none.
   */
  soleOwner(): ActiveCall | undefined {
    const running = [...this.calls];
    if (this.isShared || (running.length > 1 && !running[0]?.isIdentified)) return undefined;
    const entitled = running.filter(
      ({ scopes, ctx }) =>
        (scopes.includes('*') || new Set(scopes).size === this.scopes.size) &&
        (ctx.profile === undefined || this.profiles.size === 1 || ctx.mayReceive([...this.origins.values()])),
    );
    return entitled.find(({ hasOpenQuestion }) => !hasOpenQuestion) ?? entitled[0];
  }
}
