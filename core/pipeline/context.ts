// Implements `Context` on a run.
import type { Logger } from 'pino';
import { clientIdOf } from '../model/caller.js';
import type {
  Abilities,
  CallSecrets,
  Context,
  Origin,
  QuestionOptions,
  TokenInfo,
  WholeCall,
} from '../model/context.js';
import { frozenCopy } from '../model/frozen.js';
import type { Notice } from '../model/invocation.js';
import type { JsonObject } from '../model/json.js';
import type { ClientCapabilities } from '../model/mcp.js';
import { addAuditFields } from './audit.js';
import { abilitiesOf } from './capabilities.js';
import { elicitUrl } from './elicit-url.js';
import { type Ask, TaskRequested } from './execution.js';
import { mayReceive, originOf } from './gate.js';
import { throughNoticeHooks } from './notice-hooks.js';
import { badToken } from './rounds.js';
import type { Run } from './run.js';

// Keys of `_meta` that belong to the protocol. A plugin that forwards `ctx.meta` must not pass them on.
const PROTOCOL_META =
  /^progressToken$|^io\.modelcontextprotocol\/(protocolVersion|client(Info|Capabilities)|logLevel)$/;

/** The `ctx` that plugins get: as much of a run as they may see and do. */
export class RunContext implements Context {
  readonly #run: Run;
  #headers: Readonly<Record<string, string>> | undefined;

  constructor(run: Run) {
    this.#run = run;
  }

  /** Static, to keep it off the object that plugins hold. */
  static runOf(ctx: RunContext): Run {
    return ctx.#run;
  }

  get signal(): AbortSignal {
    return this.#run.signal;
  }

  get log(): Logger {
    return this.#run.log;
  }

  get secrets(): CallSecrets {
    return this.#run.ownSecrets();
  }

  get headers(): Readonly<Record<string, string>> {
    this.#headers ??= this.#run.invocation.sender.headers();
    // A copy, so that what a hook does to it does not reach the tool.
    return { ...this.#headers };
  }

  get tokenInfo(): TokenInfo | undefined {
    return this.#run.invocation.sender.caller?.tokenInfo;
  }

  get callerId(): string | undefined {
    return this.#run.invocation.sender.caller?.id;
  }

  get profile(): string | undefined {
    return this.#run.invocation.sender.profile;
  }

  get sessionId(): string | undefined {
    return this.#run.invocation.sessionId;
  }

  get clientId(): string {
    const { sender, sessionId, clientName } = this.#run.invocation;
    return clientIdOf(sender, sessionId, clientName);
  }

  get can(): Abilities {
    return abilitiesOf(this.#run.invocation.capabilities());
  }

  get capabilities(): ClientCapabilities {
    return frozenCopy(this.#run.invocation.capabilities());
  }

  get meta(): JsonObject {
    const sent = Object.entries(frozenCopy(this.#run.invocation.params._meta ?? {}));
    return Object.fromEntries(sent.filter(([key]) => !PROTOCOL_META.test(key)));
  }

  get uri(): string | undefined {
    return this.#run.uri;
  }

  get call(): WholeCall {
    return this.#run.openCall.view;
  }

  get kept(): Map<string, string> {
    const run = this.#run.execution?.latest ?? this.#run;
    run.kept ??= new Map();
    return run.kept;
  }

  isFixed(path: string): boolean {
    return this.#run.entry.input.isFixed?.(path) ?? false;
  }

  get isNested(): boolean {
    return this.#run.invocation.parent !== undefined;
  }

  get isFromRoute(): boolean {
    return this.#run.invocation.parent?.isRoute === true;
  }

  get origins(): readonly Origin[] {
    return frozenCopy([originOf(this.#run.entry), ...this.#run.otherOrigins]);
  }

  mayReceive(origins: readonly Origin[]): boolean {
    const { host, invocation, execution } = this.#run.execution?.latest ?? this.#run;
    const isAllowed = origins.every((origin) =>
      mayReceive(host.current.snapshotFor(invocation.sender), invocation.sender.caller, origin),
    );
    if (isAllowed) execution?.addOrigins(frozenCopy(origins));
    return isAllowed;
  }

  // Arrow functions, so that `run({ confirm, progress })` works.
  onAbort: Context['onAbort'] = (listener) => this.#run.onAbort(listener);

  audit: Context['audit'] = (fields) => addAuditFields(this.#run.execution?.latest ?? this.#run, fields);

  progress: Context['progress'] = (progress, total, message) =>
    // JSON would turn NaN or Infinity into null, and clients drop such a report.
    this.#emit({
      type: 'progress',
      progress: { progress, total: Number.isFinite(total) ? total : undefined, message },
    });

  notify: Context['notify'] = (level, data, logger) =>
    this.#emit({ type: 'log', level, data: data ?? null, logger });

  confirm: Context['confirm'] = (message, options) =>
    this.#ask((via, keyed) => via.confirm(message, keyed), options);
  elicit: Context['elicit'] = (message, schema, options) =>
    this.#ask((via, keyed) => via.elicit(message, schema, keyed), options);
  elicitUrl: Context['elicitUrl'] = (message, url, options) =>
    elicitUrl(this.#run, { mode: 'url', message, url }, (question) => this.ask(question, options));
  sample: Context['sample'] = (request, options) =>
    this.#ask((via, keyed) => via.sample(request, keyed), options);
  roots: Context['roots'] = (options) => this.#ask((via, keyed) => via.roots(keyed), options);
  ask: Context['ask'] = (question, options) => this.#ask((via, keyed) => via.ask(question, keyed), options);

  waitForAnswers: Context['waitForAnswers'] = () => {
    const { execution } = this.#run;
    if (execution?.canSuspend) return;
    // The handler is about to start again from the top, so it must not begin work that may happen only once.
    this.#run.requireAnswers();
    if (!execution || execution.isSettled) return;
    // The token may stand for a paused call, whose work must not be done again.
    if (this.#run.hasBadToken) throw badToken();
    execution.canSuspend = true;
  };

  markNotRun: Context['markNotRun'] = () => {
    this.#run.isMarkedNotRun = true;
  };

  // Like a question, it either restarts the handler or suspends it. The task's run is its answer.
  startTask: Context['startTask'] = () =>
    this.#ask(async () => {
      const run = this.#run.execution?.latest ?? this.#run;
      if (!run.mayStartTask) return;
      run.isTaskRequested = true;
      throw new TaskRequested();
    }, undefined);

  #emit(notice: Notice): void {
    const { execution } = this.#run;
    const shown = throughNoticeHooks(execution?.latest ?? this.#run, notice);
    if (shown) (execution?.canSuspend ? execution : this.#run).emit(shown);
  }

  #ask<T>(ask: Ask<T>, options: QuestionOptions | undefined): Promise<T> {
    const { execution } = this.#run;
    const canSuspend = execution?.canSuspend && !execution.isSettled;
    return canSuspend ? execution.ask(ask, options) : ask(this.#run.questions(), options);
  }
}
