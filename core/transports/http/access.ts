// Checks callers again after their request was let in, as a key may be revoked or a token expire meanwhile.

import type { Guard } from '../../auth/index.js';
import type { Caller } from '../../model/caller.js';
import type { Sender } from '../../model/invocation.js';
import type { Viewer } from '../../model/snapshot.js';

const REVIEW_MS = 1000;

/** A stream or a session, which outlasts the request whose credentials opened it. */
export interface Revocable extends Viewer {
  /** Its key has been revoked, its token has expired, or its profile is closed to it. */
  revoke(): void;
}

/** Holds the current guard, and ends the streams of callers that it no longer accepts. */
export class Access {
  private readonly streams = new Set<Revocable>();
  private readonly timer = setInterval(() => this.tick(), REVIEW_MS).unref();
  private readonly verdicts = new WeakMap<Caller, { guard: Guard; verdict?: Promise<boolean> }>();
  private readonly reviewing = new Set<Revocable>();

  constructor(
    public guard: Guard | undefined,
    /** Whether the viewer's profile still exists, and admits it. */
    private readonly mayEnter: (viewer: Viewer) => boolean,
  ) {}

  /** Whether a caller is still accepted, after a reload or by `admit` hooks. Nothing if it is as it was let in. */
  recheck(caller: Caller | undefined): Promise<boolean> | undefined {
    const { guard } = this;
    if (!guard) return undefined;
    if (!caller || !guard.admits(caller)) return Promise.resolve(false);
    const known = this.verdicts.get(caller);
    if (known?.guard === guard) return known.verdict;
    const verdict = guard.stillAccepts(caller);
    this.verdicts.set(caller, { guard, verdict });
    return verdict;
  }

  /** Records that `guard` has let the caller in, and gives the sender's `recheck`. */
  admit(caller: Caller | undefined, guard: Guard | undefined): NonNullable<Sender['recheck']> {
    if (caller && guard) this.verdicts.set(caller, { guard });
    return () => this.recheck(caller);
  }

  /** Gives the function that stops watching. */
  watch(stream: Revocable): () => void {
    this.streams.add(stream);
    return () => this.streams.delete(stream);
  }

  /** Revokes those of `all` whose callers the guard would now turn away. */
  async review(all: Iterable<Revocable>): Promise<void> {
    const { guard } = this;
    if (!guard) return;
    const verdicts = new Map<Caller | undefined, Promise<boolean> | undefined>();
    const judge = async (item: Revocable) => {
      const { caller } = item;
      if (!verdicts.has(caller)) verdicts.set(caller, caller && guard.stillAccepts(caller));
      this.reviewing.add(item);
      const isAccepted = await verdicts.get(caller);
      this.reviewing.delete(item);
      // Meanwhile it may have shown a fresh token, or a reload may have brought another guard.
      if (!isAccepted && item.caller === caller && this.guard === guard) item.revoke();
    };
    await Promise.all([...all].map(judge));
  }

  close(): void {
    clearInterval(this.timer);
  }

  /** A stream whose issuer or plugin is slow to answer holds up no other, and still ends if its caller is blocked. */
  private tick(): void {
    for (const stream of this.streams) if (!this.mayEnter(stream)) stream.revoke();
    const isRefused = ({ caller }: Revocable) => caller && this.guard?.admits(caller) === false;
    void this.review([...this.streams].filter((stream) => !this.reviewing.has(stream) || isRefused(stream)));
  }
}
