import type { Logger } from 'pino';
import { ToolError } from '../authoring/errors.js';
import { clientIdOf } from '../model/caller.js';
import type { Abilities, Context, TokenInfo, WholeCall } from '../model/context.js';
import { type History, type Invocation, isModern } from '../model/invocation.js';
import type { JsonObject } from '../model/json.js';
import type { ClientCapabilities } from '../model/mcp.js';
import { logOfCall } from './call-log.js';
import { abilitiesOf } from './capabilities.js';
import { deliverNotice } from './delivery.js';
import { OpenCall, type OpenCalls } from './open-calls.js';
import { Questions } from './questions.js';
import type { Resumption } from './rounds.js';
import type { Run } from './run.js';

// These say how this hop is served, not what the call is about.
const PROTOCOL_META =
  /^progressToken$|^io\.modelcontextprotocol\/(protocolVersion|client(Info|Capabilities)|logLevel)$/;

/** One run's `Context`. Most runs use little of it, so its parts are made on first use. */
export class RunContext implements Context {
  readonly #run: Run;
  readonly #invocation: Invocation;
  readonly #openCalls: OpenCalls;
  #resumption: Resumption | undefined;
  #controller: AbortController | undefined;
  #abortListeners: (() => void)[] | undefined;
  #call: OpenCall | undefined;
  #questions: Questions | undefined;
  #log: Logger | undefined;
  #headers: Readonly<Record<string, string>> | undefined;
  #progress: number | undefined;
  #onProgress: (() => void) | undefined;
  #onStartTask: (() => void) | undefined;
  #ended = false;

  constructor(run: Run) {
    this.#run = run;
    this.#invocation = run.invocation;
    this.#openCalls = run.facilities.openCalls;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  get log(): Logger {
    this.#log ??= logOfCall(this.#run.entry, this.#invocation.requestId, this.#run.sent);
    return this.#log;
  }

  get headers(): Readonly<Record<string, string>> {
    this.#headers ??= this.#invocation.sender.headers();
    return this.#headers;
  }

  get tokenInfo(): TokenInfo | undefined {
    return this.#invocation.sender.caller?.tokenInfo;
  }

  get callerId(): string | undefined {
    return this.#invocation.sender.caller?.id;
  }

  get sessionId(): string | undefined {
    return this.#invocation.sessionId;
  }

  get clientId(): string {
    const { sender, sessionId, clientName } = this.#invocation;
    return clientIdOf(sender, sessionId, clientName);
  }

  get can(): Abilities {
    return abilitiesOf(this.capabilities);
  }

  get capabilities(): ClientCapabilities {
    return this.#invocation.capabilities();
  }

  get meta(): JsonObject {
    const sent = Object.entries(this.#invocation.params._meta ?? {});
    return Object.fromEntries(sent.filter(([key]) => !PROTOCOL_META.test(key)));
  }

  get uri(): string | undefined {
    return this.#run.uri;
  }

  get call(): WholeCall {
    this.#call ??= new OpenCall();
    return this.#call.view;
  }

  // Arrow functions, so that `run({ confirm, progress })` works.
  onAbort: Context['onAbort'] = (listener) => {
    if (this.#controller?.signal.aborted) listener();
    else this.#abortListeners = [...(this.#abortListeners ?? []), listener];
  };

  progress: Context['progress'] = (progress, total, message) => {
    if (this.#ended) return;
    this.#onProgress?.();
    if (!Number.isFinite(progress) || progress <= (this.#progress ?? -Infinity)) return;
    this.#progress = progress;
    // JSON would turn NaN or Infinity into null, and clients drop such a report.
    const report = { progress, total: Number.isFinite(total) ? total : undefined, message };
    deliverNotice(this.#run, { type: 'progress', progress: report });
  };

  notify: Context['notify'] = (level, data, logger) => {
    if (!this.#ended) deliverNotice(this.#run, { type: 'log', level, data: data ?? null, logger });
  };

  confirm: Context['confirm'] = (...args) => this.#asking().confirm(...args);
  elicit: Context['elicit'] = (...args) => this.#asking().elicit(...args);
  sample: Context['sample'] = (...args) => this.#asking().sample(...args);
  roots: Context['roots'] = (...args) => this.#asking().roots(...args);
  ask: Context['ask'] = (...args) => this.#asking().ask(...args);

  startTask: Context['startTask'] = async () => {
    if (!this.#onStartTask) return;
    this.#onStartTask();
    throw new ToolError('The run ends here and starts again as a task.');
  };

  #asking(): Questions {
    this.#questions ??= new Questions(this.#invocation.revision, this.#resumption);
    return this.#questions;
  }

  // The rest is static, to keep it off the object that plugins hold.

  static resume(ctx: RunContext, resumption: Resumption): void {
    const { history } = resumption;
    ctx.#resumption = resumption;
    ctx.#progress = history.progress;
    // Taken up at once, so that it aborts even if this run fails before the plugin's code.
    if (!history.callId) return;
    ctx.#call = ctx.#openCalls.resume(ctx.callerId, history.callId);
    // Only the plugin that a call began on has what it holds for that call.
    const first = ctx.#call.beganOn;
    if (first && first.owner !== ctx.#run.entry.owner) ctx.#run.entry = first;
  }

  static onProgress(ctx: RunContext, listener: () => void): void {
    ctx.#onProgress = listener;
  }

  static onStartTask(ctx: RunContext, listener: () => void): void {
    ctx.#onStartTask = listener;
  }

  /** What a task must know to go on from this run: its answers, and those that it brought and has not used yet. */
  static async handOver(ctx: RunContext): Promise<History> {
    const used = await RunContext.end(ctx)?.settle();
    const brought = (await ctx.#resumption?.isFirstUse()) ? ctx.#resumption?.history.transcript : undefined;
    return { transcript: { ...brought, ...used }, callId: ctx.#call?.id };
  }

  /** For work that middleware may try again: a later attempt gets the first one's answers instead of asking anew. */
  static repeatable(ctx: RunContext, work: () => Promise<unknown>): () => Promise<unknown> {
    let askedBefore: number | undefined;
    return async () => {
      if (askedBefore === undefined) askedBefore = ctx.#questions?.count ?? 0;
      else ctx.#questions?.rewind(askedBefore);
      return work();
    };
  }

  static abort(ctx: RunContext, reason: unknown): void {
    ctx.#controller ??= new AbortController();
    ctx.#ended = true;
    for (const listener of ctx.#abortListeners ?? [])
      ctx.#controller.signal.addEventListener('abort', () => listener());
    ctx.#controller.abort(reason);
    ctx.#call?.abort(reason);
  }

  /** Silences the run, and gives its questions if it asked any. */
  static end(ctx: RunContext): Questions | undefined {
    ctx.#ended = true;
    return ctx.#questions;
  }

  /** What the next run must know, besides the questions. */
  static handOn(ctx: RunContext): Omit<History, 'transcript'> {
    return { progress: ctx.#progress, callId: ctx.#call?.id };
  }

  /** Ends the whole call, unless it waits for answers. */
  static close(ctx: RunContext, isWaiting: boolean): void {
    const call = ctx.#call;
    if (call?.id === undefined) return;
    const { revision, signal, task } = ctx.#invocation;
    if (isWaiting) {
      call.keepRunning(ctx.#run.entry, ctx.#run.calls);
      ctx.#openCalls.park(ctx.callerId, call, isModern(revision) && !task ? undefined : signal);
    } else call.abort(new DOMException('The call is over.', 'AbortError'));
  }
}
