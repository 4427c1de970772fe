import type { Audit } from '../audit/index.js';
import type { Entry, Middleware } from '../model/entry.js';
import type { Invocation } from '../model/invocation.js';
import type { JsonObject } from '../model/json.js';
import type { Outcome } from '../model/outcome.js';
import type { Snapshot, Target } from '../model/snapshot.js';
import type { Workload } from '../time/deadline.js';
import { RunContext } from './context.js';
import type { Links } from './links.js';
import type { OpenCalls } from './open-calls.js';
import type { TaskDesk } from './task.js';

export interface CallSettings {
  readonly callMs: number;
  readonly checkMs: number;
  readonly depth: number;
  readonly resultBytes: number;
  readonly confirmDestructive: boolean;
  readonly confirmByToken: boolean;
  readonly auditsArguments: boolean;
  /** The config's. */
  readonly middleware: readonly Middleware[];
}

/** What the stages need of the host. */
export interface Facilities {
  readonly audit: Audit;
  readonly openCalls: OpenCalls;
  readonly links: Links;
  readonly tasks: TaskDesk;
  /** Seals what a client carries from one round to the next. `verify` gives `undefined` if it is forged or too old. */
  readonly signer: { sign(payload: object): Promise<string>; verify(text: string): Promise<unknown> };
  /** `claim` is true only the first time for each id, across all replicas. */
  readonly claims: { newClaimId(): string; claim(id: string, ttlMs: number): Promise<boolean> };
  /** Only with `limits.callsPerMinute`. `take` gives the seconds to wait if the caller has made too many calls. */
  readonly limiter?: { take(callerId: string, calls: number): Promise<number | undefined> };
  readonly current: {
    readonly snapshot: Snapshot;
    readonly settings: CallSettings;
    /** A reload keeps the old plugins until these are over. */
    readonly calls: Workload;
  };
}

/** `next` runs the later stages. It never rejects: what they throw has become an outcome by then. */
export type Stage = (run: Run, next: () => Promise<Outcome>) => Outcome | Promise<Outcome>;

/** One pass of an invocation through the stages. A call with questions has one run for each round. */
export class Run {
  /** A call that has waited for an answer through a reload goes back to the entry that it began on. */
  entry: Entry;
  /** For a read: the URI as the entry knows it. */
  readonly uri: string | undefined;
  /** The calls of the plugins that this run began on. */
  readonly calls: Workload;
  /** The latest snapshot by which the caller is known to have access. */
  allowedBy: Snapshot;
  readonly settings: CallSettings;
  readonly ctx: RunContext;
  /** The arguments as they were sent, but for the token of `tools.confirmByToken`. */
  readonly sent: JsonObject;
  readonly confirmationToken: unknown;
  /** `sent`, until the arguments stage has checked them. */
  args: JsonObject;
  headers: JsonObject | undefined;
  /** What the handler stage calls: the entry, with the middleware around it if there is any. */
  work: (run: Run) => unknown = handle;
  returned: unknown;
  /** Whether consent or middleware has the say, and the entry's own code has not been reached. */
  isAtGuard = false;

  constructor(
    readonly invocation: Invocation,
    { entry, args, uri }: Target,
    readonly facilities: Facilities,
    /** Whether the transport has already held this very entry against the caller's scopes. */
    readonly isScreened: boolean,
  ) {
    this.entry = entry;
    this.uri = uri ?? (invocation.method === 'resources/read' ? String(invocation.params.uri) : undefined);
    ({ settings: this.settings, snapshot: this.allowedBy, calls: this.calls } = facilities.current);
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
    this.ctx = new RunContext(this);
  }

  get isCompletion(): boolean {
    return this.invocation.method === 'completion/complete';
  }
}

function handle(run: Run): unknown {
  const { entry, args, ctx, headers } = run;
  run.isAtGuard = false;
  return entry.handle(args, ctx, headers);
}
