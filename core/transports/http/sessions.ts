// The HTTP sessions of pre-2026 clients.
import { randomUUID } from 'node:crypto';
import type { JSONRPCRequest } from '@modelcontextprotocol/server';
import type { Caller } from '../../model/caller.js';
import type { Sender } from '../../model/invocation.js';
import type { Failure } from '../../model/outcome.js';
import { sizeOf } from '../../model/size.js';
import { clientNameIn } from '../../protocol/messages.js';
import { type Evictable, FairBudget } from '../fair-budget.js';
import type { Revocable } from './access.js';
import { Channel } from './channel.js';
import { type HttpContext, type HttpSender, ownerOf } from './context.js';
import { EventStream } from './event-stream.js';
import { refuse, refuseForNow } from './refusal.js';

const LONGEST_SWEEP_MS = 10_000;
/** An HTTP+SSE client has no session until it reconnects, and by default waits three seconds to do so. */
const RECONNECT_SOON = 'retry: 100\n\n';

export class HttpSession extends Channel implements Evictable, Revocable {
  declare readonly sessionId: string;
  /** As `ctx.sessionId`. The `sessionId` that the client holds is a credential, and stays out of the log. */
  readonly publicId: string = randomUUID();
  readonly owner: string;
  readonly profile: string | undefined;
  /** The caller of its latest request, so that a refreshed token keeps its stream open. */
  caller: Caller | undefined;
  clientName: string | undefined;
  private lastActive = Date.now();
  private initializeBytes = 0;

  constructor(
    context: HttpContext,
    private readonly budget: FairBudget,
    opener: Pick<Sender, 'caller' | 'address' | 'profile'>,
    isSse: boolean,
  ) {
    super(context, randomUUID(), isSse);
    this.owner = ownerOf(opener);
    this.caller = opener.caller;
    this.profile = opener.profile;
  }

  /** An expired token can be refreshed, and the session then goes on with a new stream. A revoked key cannot. */
  get usesApiKey(): boolean {
    return Object.keys(this.caller?.tokenInfo.claims ?? {}).length === 0;
  }

  get hasExpired(): boolean {
    const idleMs = Date.now() - this.lastActive;
    return this.pending.size === 0 && !this.stream && idleMs > this.context.config.limits.sessionIdleMs;
  }

  /** Counts more bytes that the session keeps. With `add`, this is the budget of its subscriptions. */
  tryAdd(bytes: number): boolean {
    return !this.isClosed && this.budget.tryAdd(this, bytes);
  }

  add(bytes: number): void {
    this.budget.update(this, bytes);
  }

  /** Counts an `initialize`, which the SDK keeps, in place of any earlier one. Ends the session if it does not fit. */
  tryInitialize(request: JSONRPCRequest): boolean {
    this.clientName = clientNameIn(request);
    this.add(-this.initializeBytes);
    this.initializeBytes = sizeOf(request);
    const fits = this.tryAdd(this.initializeBytes);
    if (!fits) this.evict();
    return fits;
  }

  /** Opens the session's stream, for as long as its caller is accepted. It replaces one that may be half dead. */
  listen(sender: HttpSender, firstFrame = ': open\n\n'): Response {
    this.stream?.end();
    const unwatch = this.context.access.watch(this);
    const stream = new EventStream(this.context, sender, () => {
      this.stream = undefined;
      this.onActivity();
      unwatch();
      if (this.isSse) this.evict();
    });
    this.stream = stream;
    stream.write(firstFrame);
    if (this.isClosed) stream.end();
    return stream.respond();
  }

  override onActivity(): void {
    this.lastActive = Date.now();
    this.budget.update(this);
  }

  canEvict(): boolean {
    return this.pending.size === 0;
  }

  evict(): void {
    void this.close();
  }

  revoke(): void {
    if (this.isSse && !this.usesApiKey) this.stream?.write(RECONNECT_SOON);
    // On HTTP+SSE, closing first tells the calls that they are cut off while there is a stream to say it on.
    if (this.usesApiKey || this.isSse) this.evict();
    else this.stream?.end();
  }
}

/** The open sessions, bounded in number, in bytes and in idle time. */
export class SessionStore {
  private readonly sessions = new Map<string | null, HttpSession>();
  private readonly budget: FairBudget;
  private readonly sweeper: NodeJS.Timeout;

  constructor(private readonly context: HttpContext) {
    const { keptBytes, sessions, sessionIdleMs } = context.config.limits;
    this.budget = new FairBudget(keptBytes, sessions);
    const sweep = () => {
      for (const session of this.sessions.values()) if (session.hasExpired) session.evict();
    };
    this.sweeper = setInterval(sweep, Math.min(sessionIdleMs, LONGEST_SWEEP_MS)).unref();
  }

  get size(): number {
    return this.sessions.size;
  }

  /** Takes only the opener's fields, as a closure over the sender would keep its request for the session's life. */
  async open({ caller, address, profile }: Sender, isSse: boolean): Promise<HttpSession | Failure> {
    const session = new HttpSession(this.context, this.budget, { caller, address, profile }, isSse);
    if (!session.tryAdd(0)) return this.noRoom();
    session.onclose = () => {
      this.sessions.delete(session.sessionId);
      this.budget.remove(session);
    };
    this.sessions.set(session.sessionId, session);
    // The sender outside any request, as for a resource update.
    const sender: Sender = {
      address,
      profile,
      headers: () => ({}),
      get caller() {
        return session.caller;
      },
      recheck: () => this.context.access.recheck(session.caller),
    };
    await session.connect({ sender, sessionId: session.publicId, subscriptionBudget: session });
    return session;
  }

  /** Finds a session for a request of its own caller and profile, and counts that as a use. */
  find(id: string, sender: Sender, isSse: boolean): HttpSession | Failure {
    const session = this.peek(id, sender);
    if (!session || session.isSse !== isSse || session.hasExpired)
      return refuse(404, 'There is no such session; it may have expired. Start a new one.', {
        code: -32_001,
      });
    session.caller = sender.caller;
    session.onActivity();
    return session;
  }

  /** Another caller's session, or another profile's, is treated as unknown. */
  peek(id: string | null, { caller, profile }: Sender): HttpSession | undefined {
    const session = this.sessions.get(id);
    return session?.caller?.id === caller?.id && session?.profile === profile ? session : undefined;
  }

  /** After a reload, ends the sessions whose API key is gone. */
  reviewKeys(): Promise<void> {
    return this.context.access.review([...this.sessions.values()].filter(({ usesApiKey }) => usesApiKey));
  }

  noRoom(): Failure {
    const { sessions, keptBytes } = this.context.config.limits;
    const reason = `There is no room for another session (limits.sessions is ${sessions}, and limits.keptBytes ${keptBytes}): those that could make way are in a call. Try again shortly.`;
    return refuseForNow(reason);
  }

  close(): void {
    clearInterval(this.sweeper);
    for (const session of this.sessions.values()) session.evict();
  }
}
