import { randomUUID } from 'node:crypto';
import type { JSONRPCRequest } from '@modelcontextprotocol/server';
import type { Caller } from '../../model/caller.js';
import type { Sender } from '../../model/invocation.js';
import type { Failure } from '../../model/outcome.js';
import { sizeOf } from '../../model/size.js';
import { allowances } from '../../protocol/connection.js';
import { serveLegacy } from '../../protocol/server.js';
import { clientNameIn } from '../message.js';
import { ownerOf, Room, type Tenant } from '../room.js';
import type { Access, Lasting } from './access.js';
import { Channel } from './channel.js';
import type { Commons } from './commons.js';
import type { Outlet } from './outbox.js';
import { refuse } from './refusal.js';

const LONGEST_SWEEP_MS = 10_000;

export class Session implements Tenant, Lasting {
  readonly owner: string;
  /** As its latest request proved it, so that a refreshed token keeps its stream open. */
  caller: Caller | undefined;
  /** As `ctx.sessionId`. The id that the client holds is a credential, and stays out of the log. */
  readonly id: string = randomUUID();
  clientName: string | undefined;
  /** The weight of the `initialize` that the SDK keeps. */
  openingBytes = 0;

  constructor(
    readonly channel: Channel,
    readonly singleStream: boolean,
    sender: Sender,
  ) {
    this.owner = ownerOf(sender);
    this.caller = sender.caller;
  }

  /** A token can be refreshed, and the session then goes on with a new stream. A key cannot. */
  get isOnKey(): boolean {
    return Object.keys(this.caller?.tokenInfo.claims ?? {}).length === 0;
  }

  yields(): boolean {
    return !this.channel.isCalling;
  }

  evict(): void {
    void this.channel.close();
  }

  revoke(): void {
    if (this.isOnKey) this.evict();
    else this.channel.stopListening();
  }
}

/** The sessions of pre-2026 clients, bounded in number, in bytes and in idle time. */
export class Sessions {
  private readonly sessions = new Map<string, Session>();
  private readonly room: Room;
  private readonly sweeper: NodeJS.Timeout;

  constructor(private readonly commons: Commons) {
    const { keptBytes, sessions, sessionIdleMs } = commons.config.limits;
    this.room = new Room(keptBytes, sessions);
    this.sweeper = setInterval(() => this.sweep(), Math.min(sessionIdleMs, LONGEST_SWEEP_MS)).unref();
  }

  get size(): number {
    return this.sessions.size;
  }

  async open(opener: Sender, singleStream: boolean): Promise<Session | Failure> {
    const { runtime, work } = this.commons;
    const sessionId = randomUUID();
    const onActive = () => this.room.release(session);
    const session: Session = new Session(
      new Channel({ sessionId, singleStream, work, onActive }),
      singleStream,
      opener,
    );
    if (!this.room.take(session, 0)) return this.noRoom();
    session.channel.onclose = () => {
      this.sessions.delete(sessionId);
      this.room.leave(session);
    };
    this.sessions.set(sessionId, session);
    const sender = senderOf(session, opener.address, this.commons.access);
    allowances.set(sender, {
      take: (bytes) => this.sessions.has(sessionId) && this.room.take(session, bytes),
      release: (bytes) => this.room.release(session, bytes),
    });
    await serveLegacy(runtime, session.channel, { lifetime: 'connection', sender, sessionId: session.id });
    return session;
  }

  /** Makes room for an `initialize`, or else ends its session. */
  keep(session: Session, opening: JSONRPCRequest): Failure | undefined {
    if (session.channel.isClosed) return this.noRoom();
    const bytes = sizeOf(opening);
    session.clientName = clientNameIn(opening);
    this.room.release(session, session.openingBytes);
    session.openingBytes = bytes;
    if (this.room.take(session, bytes)) return undefined;
    session.evict();
    return this.noRoom();
  }

  /** Another caller's session is as good as none. */
  find(id: string, caller: Caller | undefined, singleStream: boolean): Session | Failure {
    const session = this.peek(id, caller);
    if (!session || session.singleStream !== singleStream || this.hasExpired(session)) {
      return refuse(404, 'There is no such session; it may have expired. Start a new one.', {
        code: -32_001,
      });
    }
    session.caller = caller;
    session.channel.touch();
    return session;
  }

  /** The caller's session of this id, without counting as a use of it. */
  peek(id: string | null, caller: Caller | undefined): Session | undefined {
    const session = this.sessions.get(id ?? '');
    return session?.caller?.id === caller?.id ? session : undefined;
  }

  /** Opens the session's stream, for as long as its caller is accepted. */
  listen(session: Session, outlet: Outlet, firstFrame?: string): Response {
    session.channel.stopListening();
    return session.channel.listen(outlet, this.commons.access.watch(session), firstFrame);
  }

  /** After a reload, ends those whose key is gone. */
  reviewKeys(): Promise<void> {
    return this.commons.access.review([...this.sessions.values()].filter(({ isOnKey }) => isOnKey));
  }

  close(): void {
    clearInterval(this.sweeper);
    for (const session of this.sessions.values()) session.evict();
  }

  private noRoom(): Failure {
    const { sessions, keptBytes } = this.commons.config.limits;
    const reason = `There is no room for another session (limits.sessions is ${sessions}, and limits.keptBytes ${keptBytes}): those that could make way are in a call. Try again shortly.`;
    return refuse(503, reason, { headers: { 'retry-after': '1' } });
  }

  private hasExpired({ channel }: Session): boolean {
    const idleMs = Date.now() - channel.lastActive;
    return !channel.isCalling && !channel.isListening && idleMs > this.commons.config.limits.sessionIdleMs;
  }

  private sweep(): void {
    for (const session of this.sessions.values()) if (this.hasExpired(session)) session.evict();
  }
}

/** Speaks for the session outside any request. It holds no request, and its caller is that of the latest one. */
function senderOf(session: Session, address: string | undefined, access: Access): Sender {
  return {
    address,
    headers: () => ({}),
    get caller() {
      return session.caller;
    },
    recheck: () => access.recheck(session.caller),
  };
}
