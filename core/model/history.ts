// What a call with questions carries from one round to the next.

/** By key: a digest of each question put to the client so far, and its answer once there is one. */
export type Transcript = Record<
  string,
  { readonly question: string; readonly answer?: unknown; readonly misfits?: number }
>;

/** What the earlier runs of a call leave for the next. */
export interface History {
  readonly transcript: Transcript;
  readonly progress?: number;
  /** `ctx.call.id`, if a run has read it. */
  readonly callId?: string;
  /** The handler waits in memory for the answers, and must not be started again. */
  readonly isSuspended?: boolean;
  /** How many of the `beforeCall` and `beforeRun` hooks have seen the call. */
  readonly hooksSeen?: number;
  /** `ctx.kept`. */
  readonly kept?: Readonly<Record<string, string>>;
  /**
   * The hook at which the round ended, with the digests of its open questions. Its `id` outlasts a reload. The consent
   * stage and middleware have the index -1.
   */
  readonly waitingHook?: { readonly index: number; readonly id?: string; readonly questions: string[] };
  /** With this id, a confirmation in the transcript can be used only once. */
  readonly claimId?: string;
}
