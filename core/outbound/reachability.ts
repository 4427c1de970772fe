// Tells whether an HTTP server still answers. A failed request only raises the question, since it may be one caller's
// fault. A probe decides: a bare connection and, if requests have gone unanswered, OPTIONS with no credentials.
import { within } from '../time/deadline.js';
import { NetworkError } from './network-error.js';
import { sendRequest } from './request.js';

/** How soon a server may be probed again: after it has answered, and after it has not. */
const IDLE_MS = 5000;
const RETRY_MS = 2000;
const PROBE_MS = 3000;
/** A refused connection is known in a moment, and a readiness probe must not wait for one that hangs. */
const WAIT_MS = 200;
/** The statuses with which a proxy says that the server behind it does not answer. */
const GATEWAY_FAILURES = [502, 503, 504];

/** The first request without an answer, since the last with one. */
interface Doubt {
  readonly since: number;
  /** When its time limit ends. A caller may have given up before, on a server that is only slow. */
  readonly deadline: number;
  /** Whether a proxy answered it. Some give 503 for any path that they have no route for, as a probe's may be. */
  readonly blamesGateway: boolean;
}

/** It has no timer: only `health` sends a probe. */
export class Reachability {
  private failure: string | undefined;
  private doubt: Doubt | undefined;
  private answers = 0;
  private checkedAt = performance.now();
  private isProbing = false;

  /** `url` is the API's base; a probe leaves out its query. Without `isNamed`, it is not probed before its first request. */
  constructor(
    private readonly url: URL,
    private readonly reporter: { readonly isWatched: boolean },
    private readonly options: { readonly timeoutMs: number; readonly isNamed: boolean },
  ) {}

  /** Passes on a request's outcome, and learns from it. */
  async observe<T>(request: Promise<T>, statusOf: (answer: T) => number): Promise<T> {
    const deadline = performance.now() + this.options.timeoutMs;
    try {
      const answer = await request;
      if (GATEWAY_FAILURES.includes(statusOf(answer))) this.suspect(deadline, true);
      else this.noteAnswer();
      return answer;
    } catch (error) {
      this.suspect(deadline, false);
      throw error;
    }
  }

  /** For a service's `health()`: it rejects while the server does not answer. */
  async health(): Promise<void> {
    if (this.isDue) {
      this.isProbing = true;
      // Imported before the wait begins, since the import could use all of it.
      const { tryConnection } = await import('./pools.js');
      await within(WAIT_MS, this.probe(tryConnection(this.url, PROBE_MS)), () => {});
    }
    if (this.failure) throw new Error(`${this.url.origin} does not answer: ${this.failure}.`);
  }

  private get isDue(): boolean {
    const age = performance.now() - this.checkedAt;
    if (this.isProbing) return false;
    if (this.failure || this.doubt) return age >= RETRY_MS;
    return age >= IDLE_MS && this.reporter.isWatched && (this.options.isNamed || this.answers > 0);
  }

  private noteAnswer(): void {
    this.answers++;
    this.checkedAt = performance.now();
    this.failure = this.doubt = undefined;
  }

  private suspect(deadline: number, blamesGateway: boolean): void {
    if (this.failure || this.doubt) return;
    this.doubt = { since: performance.now(), deadline, blamesGateway };
    this.checkedAt = -Infinity;
  }

  private async probe(connecting: Promise<boolean>): Promise<void> {
    const { answers, doubt } = this;
    try {
      const isDirect = await connecting.catch((error) => {
        // A server that is back must count as up even if it ignores OPTIONS.
        if (this.answers === answers) this.doubt = undefined;
        throw error;
      });
      if (isDirect && !doubt) this.failure = undefined;
      // Not at once, as another caller's request may well be answered first.
      else if (doubt && performance.now() - doubt.since >= RETRY_MS) await this.ask(doubt);
    } catch (error) {
      // If a caller has had an answer meanwhile, the server is up.
      if (this.answers === answers)
        this.failure = error instanceof NetworkError ? error.message : 'nothing came in time';
    }
    this.isProbing = false;
    this.checkedAt = performance.now();
  }

  private async ask({ deadline, blamesGateway }: Doubt): Promise<void> {
    const signal = AbortSignal.timeout(Math.max(PROBE_MS, Math.ceil(deadline - performance.now())));
    const response = await sendRequest(this.url.origin + this.url.pathname, { method: 'OPTIONS', signal });
    response.discard();
    if ((blamesGateway || this.failure) && GATEWAY_FAILURES.includes(response.status))
      throw new NetworkError('BAD_GATEWAY', `it gives HTTP ${response.status}`);
    this.noteAnswer();
  }
}
