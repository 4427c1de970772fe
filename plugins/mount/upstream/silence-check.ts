// Pings a mounted server after a request has failed. One failure does not prove that it is down; a failed ping does.
import { NoAnswer } from '../no-answer.js';
import type { UpstreamSession } from './session.js';

/** Any message within this time makes a ping needless. */
const PAUSE_MS = 2000;
const SILENT_MS = 3000;

/** For one session, which is over when `signal` aborts. */
export class SilenceCheck {
  /** The ping that has had no answer, with the count of messages that had come before it. */
  private unanswered?: { readonly since: number; readonly received: number };
  private isPinging = false;
  private planned?: { readonly timer: NodeJS.Timeout; readonly received: number };

  constructor(
    private readonly session: UpstreamSession,
    private readonly signal: AbortSignal,
    private readonly onFailure: (failure: NoAnswer) => void,
  ) {}

  get isSilent(): boolean {
    const { unanswered, session } = this;
    return unanswered?.received === session.peer.received && Date.now() - unanswered.since > SILENT_MS;
  }

  /** Not before the request's time limit: a server that is busy with a cancelled call may take that long. */
  pingLater(leftMs: number): void {
    const { received } = this.session.peer;
    if (this.planned?.received === received) return;
    clearTimeout(this.planned?.timer);
    const ping = () => {
      this.planned = undefined;
      if (this.session.peer.received === received) void this.ping();
    };
    this.planned = { received, timer: setTimeout(ping, Math.max(PAUSE_MS, leftMs)).unref() };
  }

  /** Even an error response counts as an answer. */
  async ping(): Promise<void> {
    const { session, signal } = this;
    if (this.isPinging || signal.aborted) return;
    this.isPinging = true;
    if (!this.isSilent) this.unanswered = { since: Date.now(), received: session.peer.received };
    const error = await session
      .request(session.isModern ? 'server/discover' : 'ping')
      .catch((thrown) => thrown);
    this.isPinging = false;
    if (!(error instanceof NoAnswer && error.kind === 'broken')) this.unanswered = undefined;
    else if (!signal.aborted) this.onFailure(error);
  }
}
