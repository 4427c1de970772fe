// The state of one call on its way through the pipeline.

import type { Logger } from 'pino';
import type { AuditFields } from '../model/audit-line.js';
import type { CallSecrets, Context, Origin } from '../model/context.js';
import type { Call, Entry, Remembered, SecretMask } from '../model/entry.js';
import { rememberedOf } from '../model/entry.js';
import type { History } from '../model/history.js';
import { type Invocation, isModern, type Notice } from '../model/invocation.js';
import type { JsonObject } from '../model/json.js';
import type { Outcome } from '../model/outcome.js';
import type { Snapshot, Target } from '../model/snapshot.js';
import { takesTasks } from '../model/tasks.js';
import { bothMasks, Secrets } from '../secrets/secrets.js';
import type { WorkCounter } from '../time/deadline.js';
import { logOfCall } from './call-log.js';
import type { Execution } from './execution.js';
import { mayReceive } from './gate.js';
import type { CallSettings, PipelineHost } from './host.js';
import { Notices } from './notices.js';
import { OpenCall, sizeOfCall } from './open-calls.js';
import { Questions, type Resumption, Unanswered } from './questions.js';

/** `next` runs the later stages. It never rejects: what they throw has become an outcome by then. */
export type Stage = (run: Run, next: () => Promise<Outcome>) => Outcome | Promise<Outcome>;

/** A request's wait for remembered listings to be refreshed. It lasts from one lookup to the next. */
export interface RefreshWait {
  readonly started: number;
  readonly refreshes: number;
}

/** What a request keeps when it is looked up again. */
export interface EarlierWaits {
  readonly wait?: RefreshWait;
  readonly hostProgress?: number;
  /** How many first starts it has waited for. */
  readonly starts?: number;
}

/**
 * One pass of an invocation through the stages. A call with questions has one run for each round. Most runs use
 * little of this, so its parts are made on first use.
 */
export class Run {
  /** A call that has waited for an answer through a reload goes back to the entry that it began on. */
  entry: Entry;
  /** For a read: the URI as the entry knows it. */
  readonly uri: string | undefined;
  readonly settings: CallSettings;
  /** Set if the entry was a remembered one when it was looked up. Such a run never gets past the `refresh` stage. */
  readonly remembered: Remembered | undefined;
  /** Set once the request has waited for a listing. By then it has passed the rate limit. */
  wait: RefreshWait | undefined;
  /** The arguments as they were sent, but for the token of `tools.confirmByToken`. */
  readonly sent: JsonObject;
  readonly confirmationToken: unknown;
  /** Whether this round, or an earlier one, came with a `confirmation_token` that is not valid. */
  hasBadToken = false;
  /** `sent`, until the arguments stage has checked them. */
  args: JsonObject;
  headers: JsonObject | undefined;
  /** What plugins get. `pass` sets it. */
  ctx!: Context;
  /** What hooks get. */
  call: Call | undefined;
  /** The entry's handler with the middleware around it, if there is any. */
  wrappedHandler: (() => unknown) | undefined;
  execution: Execution<Run> | undefined;
  returned: unknown;
  /** What plugins have added to its audit line. */
  auditFields: AuditFields | undefined;
  /** While the result is over `limits.resultBytes`: the failure to send, unless an `afterCall` hook shortens it. */
  tooLarge: string | undefined;
  /** Whether a failure now is a refusal by a hook, the user or middleware. It is audited as `denied`. */
  isDenied = false;
  /** Why hooks want the user asked. `closed` once it is too late to ask. */
  consentReasons: readonly string[] | 'closed' | undefined;
  /** What the earlier rounds have left. */
  earlier: Resumption | undefined;
  waitingHook: History['waitingHook'];
  hooksSeen = 0;
  /** `ctx.kept`. */
  kept: Map<string, string> | undefined;
  /** Only while a hook runs that may hold the call. */
  onHold: Call['holdTask'] | undefined;
  /** How often this run has begun the handler. */
  attempts = 0;
  /** `ctx.markNotRun()`. */
  isMarkedNotRun = false;
  notRunListeners: (() => unknown)[] | undefined;
  isReportedNotRun = false;
  /** Whether `ctx.startTask()` has ended this run. */
  isTaskRequested = false;
  onProgress: (() => void) | undefined;
  mayStartTask = false;
  /** The calls of the plugins that this run began on. */
  private readonly calls: WorkCounter;
  /** The latest snapshot by which the caller is known to have access. */
  private allowedBy: Snapshot;
  private controller: AbortController | undefined;
  private abortListeners: (() => void)[] | undefined;
  private wholeCall: OpenCall<Execution<Run>> | undefined;
  private asked: Questions | undefined;
  private ownLog: Logger | undefined;
  private added: (SecretMask & CallSecrets) | undefined;
  private sentNotices: Notices | undefined;
  private hasEnded = false;

  constructor(
    readonly invocation: Invocation,
    { entry, args, uri }: Target,
    readonly host: PipelineHost,
    /** Whether the transport has already checked the caller's scopes against this very entry. */
    readonly isScreened: boolean,
    before?: EarlierWaits,
  ) {
    this.entry = entry;
    this.remembered = rememberedOf(entry);
    this.wait = before?.wait;
    if (before) this.notices.hostProgress = before.hostProgress;
    this.uri =
      uri ?? (invocation.method.startsWith('resources/') ? String(invocation.params.uri) : undefined);
    this.settings = host.current.settingsFor(invocation.sender);
    this.allowedBy = host.current.snapshotFor(invocation.sender);
    this.calls = host.current.calls;
    this.sent = args;
    if (
      this.settings.confirmByToken &&
      !Object.hasOwn(entry.input.advertised.properties ?? {}, 'confirmation_token')
    ) {
      const { confirmation_token: token, ...others } = args;
      this.sent = others;
      this.confirmationToken = token || undefined;
    }
    this.args = this.sent;
  }

  get isCompletion(): boolean {
    return this.invocation.method === 'completion/complete';
  }

  /** Whether both the tool and the client take a task. A nested call must give its result, so it never becomes one. */
  get wantsTask(): boolean {
    const { entry, invocation } = this;
    if (!entry.task || entry.kind !== 'tool' || invocation.task || invocation.parent) return false;
    return takesTasks(invocation);
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    return this.controller.signal;
  }

  get isAborted(): boolean {
    return this.controller?.signal.aborted === true;
  }

  get log(): Logger {
    this.ownLog ??= logOfCall(this.entry, this.invocation.requestId, this.sent, () => this.callSecrets);
    return this.ownLog;
  }

  /** What was added to `ctx.secrets`. A suspended handler adds to those of the run that started it. */
  get callSecrets(): SecretMask | undefined {
    const first = this.execution?.first;
    return first === this ? this.added : bothMasks(this.added, first?.added);
  }

  /** Those and the plugin's. */
  get secrets(): SecretMask | undefined {
    return bothMasks(this.callSecrets, this.entry.owner.secrets);
  }

  ownSecrets(): CallSecrets {
    this.added ??= this.entry.owner.secrets?.child() ?? new Secrets();
    return this.added;
  }

  get openCall(): OpenCall<Execution<Run>> {
    this.wholeCall ??= new OpenCall();
    return this.wholeCall;
  }

  /** The other entries whose data the handler has been given. */
  get otherOrigins(): Origin[] {
    return [...(this.execution?.origins?.values() ?? [])];
  }

  /** `undefined` until the run has asked something. */
  get askedQuestions(): Questions | undefined {
    return this.asked;
  }

  questions(): Questions {
    this.asked ??= new Questions(this.invocation.revision, this.earlier);
    return this.asked;
  }

  /** Throws, and so ends the run, if it has asked something that the client has not answered. */
  requireAnswers(): void {
    if (this.asked?.unanswered.size) throw new Unanswered();
  }

  onAbort(listener: () => void): void {
    if (this.isAborted) listener();
    else this.abortListeners = [...(this.abortListeners ?? []), listener];
  }

  get notices(): Notices {
    this.sentNotices ??= new Notices(this);
    return this.sentNotices;
  }

  /** Sends progress or a log line, unless the run has ended. */
  emit(notice: Notice): void {
    if (!this.hasEnded) this.notices.emit(notice);
  }

  /** Tells the client that this call, or one that it has made, waits for a plugin to start. */
  emitWaiting(message: string): void {
    if (!this.hasEnded) this.notices.emitWaiting(message);
  }

  /** Whether the caller has kept access to the entry, and to those of its nested calls, through any reload or publish. */
  isStillAllowed(): boolean {
    const snapshot = this.host.current.snapshotFor(this.invocation.sender);
    // A task's output goes to the store, and is checked whenever it is fetched.
    if (this.invocation.task || (snapshot === this.allowedBy && !this.execution?.origins)) return true;
    const isAllowed = this.ctx.origins.every((origin, index) =>
      mayReceive(snapshot, this.invocation.sender.caller, origin, index === 0 ? this.entry : undefined),
    );
    if (isAllowed) this.allowedBy = snapshot;
    return isAllowed;
  }

  /** Goes on from the earlier rounds. */
  resume(earlier: Resumption): void {
    const { progress, callId, hooksSeen = 0, kept } = earlier.history;
    this.earlier = earlier;
    this.notices.progress = progress;
    this.hooksSeen = hooksSeen;
    this.kept = kept && new Map(Object.entries(kept));
    if (!callId) return;
    // Taken at once, so that its signal aborts even if this run fails before the plugin's code.
    this.wholeCall = this.host.openCalls.resume(this.invocation.sender.caller?.id, callId);
    // Only the plugin that a call began on has what it holds for that call.
    const first = this.wholeCall.beganOn;
    if (first && first.owner !== this.entry.owner) this.entry = first;
  }

  /** What the next round must know, besides the answers. */
  state(): Omit<History, 'transcript'> {
    const { execution } = this;
    const isSuspended = execution ? execution.canSuspend : this.earlier?.history.isSuspended;
    if (execution?.canSuspend) this.openCall.keep(execution);
    return {
      progress: this.sentNotices?.lastProgress,
      callId: this.wholeCall?.id,
      isSuspended: isSuspended || undefined,
      hooksSeen: this.call && this.hooksSeen,
      kept: this.kept && Object.fromEntries(this.kept),
      waitingHook: this.waitingHook,
    };
  }

  abort(reason: unknown): void {
    this.hasEnded = true;
    for (const listener of this.abortListeners ?? []) this.signal.addEventListener('abort', () => listener());
    this.controller ??= new AbortController();
    this.controller.abort(reason);
    this.wholeCall?.abort(reason);
  }

  /** No more progress or log lines are sent. */
  end(): void {
    this.hasEnded = true;
  }

  /** Ends the whole call, unless it waits for answers. */
  close(isWaiting: boolean): void {
    const call = this.wholeCall;
    if (call?.id === undefined) return;
    const { revision, signal, task, parent, sender } = this.invocation;
    if (isWaiting) {
      call.keepRunning(this.entry, this.calls);
      // The signal of a 2026 request ends with that one round.
      const cancel = isModern(revision) && !task && !parent ? undefined : signal;
      this.host.openCalls.park(
        sender.caller?.id,
        call,
        sizeOfCall(this.sent) + (call.execution?.heldBytes ?? 0),
        cancel,
      );
    } else call.abort(new DOMException('The call is over.', 'AbortError'));
  }
}
