// What the pipeline needs of the host that runs it.
import type { Audit } from '../audit/index.js';
import type { Context } from '../model/context.js';
import type { Entry, Middleware } from '../model/entry.js';
import type { History } from '../model/history.js';
import type { Hooks } from '../model/hooks.js';
import type { Invocation } from '../model/invocation.js';
import type { JsonObject } from '../model/json.js';
import type { Failure, Outcome } from '../model/outcome.js';
import type { Snapshot, Target, Viewer } from '../model/snapshot.js';
import type { WorkCounter } from '../time/deadline.js';
import type { Links } from './links.js';
import type { OpenCalls } from './open-calls.js';

export interface CallSettings {
  readonly callMs: number;
  readonly checkMs: number;
  readonly depth: number;
  readonly resultBytes: number;
  readonly confirmDestructive: boolean;
  readonly confirmByToken: boolean;
  /** False for the `call` command, whose user has not asked for a task and wants a refusal at once. */
  readonly holdsOptionalTasks: boolean;
  /** The config's. */
  readonly middleware: readonly Middleware[];
  readonly hooks: Hooks;
}

export interface PendingStart {
  readonly plugin: string;
  readonly hasPrefix: boolean;
  /** It never rejects. */
  readonly done: Promise<void>;
}

export interface PipelineHost {
  readonly audit: Audit;
  readonly openCalls: OpenCalls;
  readonly links: Links;
  readonly tasks: TaskService;
  /** Signs what a client carries from one round to the next. `verify` gives `undefined` if it is forged or too old. */
  readonly signer: { sign(payload: object): Promise<string>; verify(text: string): Promise<unknown> };
  /** `claim` is true only the first time for each id, across all replicas. */
  readonly claims: { newClaimId(): string; claim(id: string, ttlMs: number): Promise<boolean> };
  /** Only with `limits.callsPerMinute`. `take` gives the seconds to wait if the caller has made too many calls. */
  readonly limiter?: { take(callerId: string, calls: number): Promise<number | undefined> };
  /** Only in a host that has not started all its plugins: starts those that a call of this tool needs. */
  readonly onDemand?: { startForCall(name: string, find: () => Target | Failure): Promise<void> };
  readonly current: {
    /** Whatever is looked up, listed or delivered for a request goes by this, at that moment. */
    snapshotFor(viewer: Viewer): Snapshot;
    /** `settings`, without the hooks of the plugins that are off in the viewer's profile. */
    settingsFor(viewer: Viewer): CallSettings;
    /** The plugins that are starting, and may then give this viewer a tool or a prompt: with `name`, one of that name. */
    startsFor(viewer: Viewer, name?: string): PendingStart[];
    readonly settings: CallSettings;
    /** A reload keeps the old plugins until these are over. */
    readonly calls: WorkCounter;
  };
}

/** A call that has passed every check, and is to become a task. */
export interface AcceptedCall {
  readonly invocation: Invocation;
  readonly entry: Entry;
  readonly ctx: Context;
  /** The arguments as they were sent. */
  readonly sent: JsonObject;
  /** The same, repaired and checked. */
  readonly args: JsonObject;
}

/** What the pipeline and the protocol need of tasks. None of these rejects. */
export interface TaskService {
  /** How many unfinished tasks this process holds. */
  readonly size: number;
  /** Why no task can be started now, if none can. */
  obstacle(): Promise<Failure | undefined>;
  /** Answers with the new task. It then passes the stages by itself, once for each round of questions. */
  start(call: AcceptedCall, history: History): Promise<Outcome>;
  /** Why this caller may not have this task, if it may not. */
  refusal(id: unknown, viewer: Viewer): Promise<Failure | undefined>;
  /** Answers `tasks/get`, `tasks/update` or `tasks/cancel`. */
  serve(invocation: Invocation, answers: JsonObject): Promise<JsonObject | Failure>;
}
