// Tells whether an HTTP server still answers. A failed request only raises the question, since it may be one caller's
// fault. A probe decides: a bare connection and, if requests have gone unanswered, OPTIONS with no credentials.
import { NetworkError } from './network-error.js';
import { sendRequest } from './request.js';

/** How long a server may be unused before it is checked. Nothing routes traffic by a stdio host's health. */
const IDLE_MS = { http: 10_000, stdio: 60_000 };
const RETRY_MS = 2000;
const PROBE_MS = 3000;
/** A proxy's word that the server behind it does not answer. */
const GATEWAY_FAILURES = [502, 503, 504];

export class Reachability {
  private failure: string | undefined;
  /** Whether a request has gone unanswered, which a connection alone does not make up for. */
  private needsAnswer = false;
  /** Whether a proxy answered that request. Some give 503 for any path that they have no route for, as a probe's may be. */
  private blamesGateway = false;
  private isStopped = false;
  private answers = 0;
  private idleMs: number | undefined;
  private timer: NodeJS.Timeout | undefined;
  private probing: Promise<void> | undefined;

  /** `url` is the API's base, which is sent no query. */
  constructor(private readonly url: URL) {}

  /** It sends nothing before this. Without `atOnce`, it also waits until a request has gone to the server. */
  start(transport: 'stdio' | 'http', { atOnce = false } = {}): void {
    this.idleMs = IDLE_MS[transport];
    if (atOnce || this.answers > 0 || this.needsAnswer) this.plan();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  /** Passes on a request's outcome, and learns from it. */
  async observe<T>(request: Promise<T>, statusOf: (answer: T) => number): Promise<T> {
    try {
      const answer = await request;
      if (GATEWAY_FAILURES.includes(statusOf(answer))) this.suspect(true);
      else this.noteAnswer();
      return answer;
    } catch (error) {
      this.suspect(false);
      throw error;
    }
  }

  /** For a service's `health()`: it rejects while the server does not answer. */
  async health(): Promise<void> {
    // A refused connection is known in a moment, and a readiness probe must not wait for one that hangs.
    if (this.probing && !this.failure)
      await Promise.race([this.probing, new Promise((resolve) => setTimeout(resolve, 200).unref())]);
    if (this.failure) throw new Error(`${this.url.origin} does not answer: ${this.failure}.`);
  }

  private noteAnswer(): void {
    this.answers++;
    this.failure = undefined;
    this.needsAnswer = false;
    this.plan();
  }

  private suspect(blamesGateway: boolean): void {
    if (this.needsAnswer || this.failure) return;
    this.blamesGateway = blamesGateway;
    this.needsAnswer = true;
    // No request yet, as another caller's may well be answered first.
    if (this.idleMs !== undefined && !this.isStopped) this.probe(false);
  }

  private plan(): void {
    clearTimeout(this.timer);
    if (this.idleMs === undefined || this.isStopped) return;
    const ms = this.failure || this.needsAnswer ? RETRY_MS : this.idleMs;
    this.timer = setTimeout(() => this.probe(this.needsAnswer), ms).unref();
  }

  private probe(withRequest: boolean): void {
    this.probing ??= this.tryServer(withRequest).finally(() => {
      this.probing = undefined;
      this.plan();
    });
  }

  private async tryServer(withRequest: boolean): Promise<void> {
    const { answers, url } = this;
    try {
      const isDirect = await (await import('./pools.js')).tryConnection(url, PROBE_MS).catch((error) => {
        // A server that is back must count as up even if it ignores OPTIONS.
        if (this.answers === answers) this.needsAnswer = false;
        throw error;
      });
      if (withRequest) {
        const signal = AbortSignal.timeout(PROBE_MS);
        const response = await sendRequest(url.origin + url.pathname, { method: 'OPTIONS', signal });
        response.discard();
        if ((this.blamesGateway || this.failure) && GATEWAY_FAILURES.includes(response.status))
          throw new NetworkError('BAD_GATEWAY', `it gives HTTP ${response.status}`);
        this.noteAnswer();
      } else if (isDirect && !this.needsAnswer) this.failure = undefined;
    } catch (error) {
      // An answer to a caller meanwhile says more.
      if (this.answers !== answers) return;
      this.failure =
        error instanceof NetworkError ? error.message : `nothing came within ${PROBE_MS / 1000} s`;
    }
  }
}
