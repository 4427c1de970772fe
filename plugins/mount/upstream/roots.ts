// Answers a server's `roots/list` outside any call with the roots of the host's only client.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Roots } from 'flowforge-mcp';
import type { Json } from '../json.js';
import type { ActiveCall } from './call-tracker.js';
import type { UpstreamSession } from './session.js';

// How long a server's request is held for the client's answer. The SDK's servers give up after a minute.
const HOLD_MS = 30_000;
// A server that lists nothing until it has its roots must not hold up the host's start, and so the client.
const HOLD_WHILE_STARTING_MS = 2000;
// How long a server is given to apply new roots. MCP has no acknowledgement, and a file server first checks each on
// disk.
const APPLY_MS = 200;
const LATE = Symbol('late');

/** One instance serves one session. */
export class SessionRoots {
  private session: UpstreamSession | undefined;
  /** The answer of a 2026 client, which can be asked only during a call. */
  private fromCall!: Promise<Json | undefined>;
  private resolveFromCall!: (answer: Json | undefined) => void;
  /** Whether the server has asked, and the client has yet to answer. */
  private isPending = false;
  /** Whether a request of the server's timed out, so that it must be sent `list_changed` to make it ask again. */
  private needsNotification = false;
  /** Until when the server may still be applying the roots that it was last given. */
  private appliedAt = 0;

  /** `signal` aborts when the session is over. */
  constructor(
    private readonly roots: Roots,
    signal: AbortSignal,
  ) {
    this.resetCallAnswer();
    roots.onChange(() => {
      this.resetCallAnswer();
      this.notifyChanged();
    }, signal);
  }

  /** The server has started. */
  attach(session: UpstreamSession): void {
    this.session = session;
    if (this.needsNotification && !this.isPending) this.notifyChanged();
  }

  /** The answer to the server's `roots/list`, or nothing if the client has none or does not give them in time. */
  async answer(): Promise<Json | undefined> {
    this.isPending = true;
    const listed = this.roots.list().then((roots) => roots && { roots });
    const given = Promise.race([listed, this.fromCall]).then((answer) => {
      this.isPending = false;
      if (answer) this.appliedAt = Date.now() + APPLY_MS;
      if (answer && this.needsNotification) this.notifyChanged();
      return answer;
    });
    const within = (ms: number) => Promise.race([given, sleep(ms, LATE, { ref: false })]);
    let answer = await within(HOLD_WHILE_STARTING_MS);
    if (answer === LATE && this.session) answer = await within(HOLD_MS);
    this.needsNotification ||= answer === LATE;
    return answer === LATE ? undefined : answer;
  }

  /**
   * Before a call: if the server is still waiting for roots, asks the caller, then gives the server time to apply them.
   */
  beforeCall(call: ActiveCall): Promise<void> | undefined {
    if (this.isPending) return this.askCaller(call);
    return Date.now() < this.appliedAt ? this.waitUntilApplied() : undefined;
  }

  private async askCaller(call: ActiveCall): Promise<void> {
    if (!call.capabilities.roots) return this.resolveFromCall(undefined);
    this.resolveFromCall(await call.relay({ method: 'roots/list' }, undefined));
    await this.waitUntilApplied();
  }

  private async waitUntilApplied(): Promise<void> {
    // One round trip for the server to hear of the change and ask again, and one for it to get the answer.
    for (let trip = 0; trip < 2; trip++) await this.session?.request('ping').catch(() => {});
    await sleep(Math.max(this.appliedAt - Date.now(), 0));
  }

  private resetCallAnswer(): void {
    this.fromCall = new Promise((resolve) => {
      this.resolveFromCall = resolve;
    });
  }

  private notifyChanged(): void {
    if (!this.session || this.session.isModern) return;
    this.needsNotification = false;
    void this.session.peer.notify('notifications/roots/list_changed');
  }
}
