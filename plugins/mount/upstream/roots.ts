import { setTimeout as sleep } from 'node:timers/promises';
import type { Roots } from 'flowforge-mcp';
import type { Json } from '../json.js';
import type { Listener } from './audience.js';
import type { Session } from './session.js';

// Well within the minute after which the SDK's servers give up on a request.
const HOLD_MS = 30_000;
// A server that lists nothing until it has its roots must not hold up the host's start, and so the client.
const HOLD_WHILE_STARTING_MS = 2000;
// MCP has no word for "I have applied them", and a file server first looks each root up on disk.
const APPLY_MS = 200;
const LATE = Symbol('late');

/** Gives one session's server the roots of the host's only client, when the server asks outside any call. */
export class SessionRoots {
  private session: Session | undefined;
  /** What a client of 2026 said. It can be asked only within a call. */
  private fromCall!: Promise<Json | undefined>;
  private takeFromCall!: (answer: Json | undefined) => void;
  /** Whether the server has asked, and the client has yet to answer. */
  private isWanted = false;
  /** Whether a request of the server's was declined meanwhile, so that it has to be told to ask again. */
  private isOwed = false;
  /** Until when the server may still be applying the roots that it was last given. */
  private appliedAt = 0;

  /** `signal` aborts when the session is over. */
  constructor(
    private readonly roots: Roots,
    signal: AbortSignal,
  ) {
    this.forget();
    roots.onChange(() => {
      this.forget();
      this.announce();
    }, signal);
  }

  /** The server has started. */
  attach(session: Session): void {
    this.session = session;
    if (this.isOwed && !this.isWanted) this.announce();
  }

  /** The answer to the server's `roots/list`, or nothing if the client has none or does not give them in time. */
  async answer(): Promise<Json | undefined> {
    this.isWanted = true;
    const listed = this.roots.list().then((roots) => roots && { roots });
    const given = Promise.race([listed, this.fromCall]).then((answer) => {
      this.isWanted = false;
      if (answer) this.appliedAt = Date.now() + APPLY_MS;
      if (answer && this.isOwed) this.announce();
      return answer;
    });
    const within = (ms: number) => Promise.race([given, sleep(ms, LATE, { ref: false })]);
    let answer = await within(HOLD_WHILE_STARTING_MS);
    if (answer === LATE && this.session) answer = await within(HOLD_MS);
    this.isOwed ||= answer === LATE;
    return answer === LATE ? undefined : answer;
  }

  /** Before a call: if the server still waits for the roots, asks the caller, and lets the server take them in. */
  beforeCall(listener: Listener): Promise<void> | undefined {
    if (this.isWanted) return this.askCaller(listener);
    return Date.now() < this.appliedAt ? this.settle() : undefined;
  }

  private async askCaller(listener: Listener): Promise<void> {
    if (!listener.capabilities.roots) return this.takeFromCall(undefined);
    this.takeFromCall(await listener.relay({ method: 'roots/list' }, undefined));
    await this.settle();
  }

  private async settle(): Promise<void> {
    // One round trip for the server to hear of the change and ask again, and one for it to get the answer.
    for (let trip = 0; trip < 2; trip++) await this.session?.request('ping').catch(() => {});
    await sleep(Math.max(this.appliedAt - Date.now(), 0));
  }

  private forget(): void {
    this.fromCall = new Promise((resolve) => {
      this.takeFromCall = resolve;
    });
  }

  private announce(): void {
    if (!this.session || this.session.isModern) return;
    this.isOwed = false;
    void this.session.peer.notify('notifications/roots/list_changed');
  }
}
