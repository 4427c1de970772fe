import { randomUUID } from 'node:crypto';
import type { Caller } from '../../model/caller.js';
import type { Sender } from '../../model/invocation.js';
import type { Failure } from '../../model/outcome.js';
import type { Runtime } from '../../protocol/runtime.js';
import { createServer } from '../../protocol/server.js';
import type { Workload } from '../../time/deadline.js';
import type { Limits } from '../message.js';
import { Channel } from './channel.js';
import { refuse } from './refusal.js';

const LONGEST_SWEEP_MS = 10_000;

interface Session {
  readonly channel: Channel;
  readonly owner: string | undefined;
  readonly singleStream: boolean;
}

/** The sessions of pre-2026 clients, bounded in number and in idle time. */
export class Sessions {
  /** Least recently used first. */
  private readonly sessions = new Map<string, Session>();
  private readonly sweeper: NodeJS.Timeout;

  constructor(
    private readonly runtime: Runtime,
    private readonly limits: Limits,
    private readonly work: Workload,
  ) {
    this.sweeper = setInterval(() => this.sweep(), Math.min(limits.sessionIdleMs, LONGEST_SWEEP_MS)).unref();
  }

  get size(): number {
    return this.sessions.size;
  }

  async open({ caller }: Sender, singleStream: boolean): Promise<Channel | Failure> {
    if (this.sessions.size >= this.limits.sessions && !this.evict()) {
      const reason = `All ${this.limits.sessions} sessions (limits.sessions) are in a call. Try again shortly.`;
      return refuse(503, reason, { headers: { 'retry-after': '1' } });
    }
    const sessionId = randomUUID();
    const channel = new Channel({
      sessionId,
      singleStream,
      bufferBytes: this.limits.bufferBytes,
      work: this.work,
    });
    channel.onclose = () => this.sessions.delete(sessionId);
    this.sessions.set(sessionId, { channel, singleStream, owner: caller?.id });
    await createServer(this.runtime, {
      era: 'legacy',
      lifetime: 'connection',
      sender: { caller, headers: () => ({}) },
    }).connect(channel);
    return channel;
  }

  /** Another caller's session is as good as none. */
  find(id: string, caller: Caller | undefined, singleStream: boolean): Channel | Failure {
    const session = this.sessions.get(id);
    if (
      !session ||
      session.owner !== caller?.id ||
      session.singleStream !== singleStream ||
      this.hasExpired(session)
    ) {
      return refuse(404, 'There is no such session; it may have expired. Start a new one.', {
        code: -32_001,
      });
    }
    session.channel.lastActive = Date.now();
    this.sessions.delete(id);
    this.sessions.set(id, session);
    return session.channel;
  }

  close(): void {
    clearInterval(this.sweeper);
    for (const { channel } of this.sessions.values()) void channel.close();
  }

  private evict(): boolean {
    let oldest: Channel | undefined;
    for (const { channel } of this.sessions.values()) {
      if (channel.isCalling) continue;
      // Later sessions were used more recently, unless this one's last call was a long one.
      if (oldest && oldest.lastActive <= channel.lastActive) break;
      oldest = channel;
    }
    void oldest?.close();
    return oldest !== undefined;
  }

  private hasExpired({ channel }: Session): boolean {
    return (
      !channel.isCalling &&
      !channel.isListening &&
      Date.now() - channel.lastActive > this.limits.sessionIdleMs
    );
  }

  private sweep(): void {
    for (const session of this.sessions.values()) if (this.hasExpired(session)) void session.channel.close();
  }
}
