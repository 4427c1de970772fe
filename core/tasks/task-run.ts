// Presents one run of a task to the pipeline as an ordinary call, whose progress goes to the store.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Invocation, Notice, Sender } from '../model/invocation.js';
import { clip, type JsonObject } from '../model/json.js';
import type { ClientCapabilities } from '../model/mcp.js';
import type { OpenTask } from './record.js';
import { callerOf, type PrivateRequest } from './request.js';
import { NEEDS_HEADERS } from './transitions.js';

/** Progress is stored no more often than this. */
const SAVE_MS = 200;

export interface TaskRunOptions {
  /** Only in the process that accepted the task. */
  readonly privateRequest: PrivateRequest | undefined;
  readonly signal: AbortSignal;
  readonly runMs: number;
  /** Stores these changes, unless the run has lost the task. Never rejects. */
  save(changes: Partial<OpenTask>): Promise<unknown>;
  readonly begin: (() => Promise<void>) | undefined;
  /** Ends the task as failed. */
  fail(message: string): void;
}

export class TaskRun implements Invocation {
  readonly method = 'tools/call';
  readonly id: string;
  readonly requestId: string;
  readonly clientName: string | undefined;
  readonly sessionId: string | undefined;
  readonly revision: string;
  readonly params: { name: string; arguments: JsonObject; _meta: JsonObject };
  readonly sender: Sender;
  readonly signal: AbortSignal;
  readonly task: NonNullable<Invocation['task']>;
  /** What the run has changed of its task so far. */
  readonly changes: Partial<OpenTask> = {};
  private isSaving = false;
  private isSaved = true;

  constructor(
    private readonly record: OpenTask,
    private readonly options: TaskRunOptions,
  ) {
    const { id, origin, call, tool, history, progress, ranMs } = record;
    const { privateRequest, runMs } = options;
    this.id = id;
    this.requestId = origin.requestId;
    this.clientName = origin.client;
    this.sessionId = origin.session;
    this.revision = call.revision;
    const args = { ...call.args, ...privateRequest?.secretArgs };
    this.params = { name: tool, arguments: args, _meta: privateRequest?.meta ?? call.meta };
    this.sender = {
      caller: privateRequest?.caller ?? callerOf(record),
      profile: record.profile,
      address: origin.address,
      headers: () => this.headers(),
    };
    this.signal = options.signal;
    this.task = {
      history: { ...history, progress: progress?.progress },
      runMs,
      ranMs,
      expiresAt: record.expiresAt,
      recheck: privateRequest?.recheck,
      auditFields: record.audit,
      keepAuditFields: (fields) => {
        // A held task's hooks add the same fields at every run.
        if (isDeepStrictEqual(fields, this.changes.audit ?? record.audit)) return;
        // Stored now, for a task that is cancelled or whose host is killed.
        this.changes.audit = fields;
        void this.save();
      },
      begin: options.begin,
    };
  }

  capabilities(): ClientCapabilities {
    return this.record.call.capabilities;
  }

  /** Drops log messages, which the tasks extension cannot carry. */
  emit(notice: Notice): void {
    if (notice.type !== 'progress') return;
    const { progress, total, message } = notice.progress;
    this.changes.progress = { progress, total, message: message ? clip(String(message), 1000) : undefined };
    void this.save();
  }

  private headers(): Readonly<Record<string, string>> {
    const { headers, tool } = this.record;
    if (headers === 'none') return {};
    const { privateRequest, fail } = this.options;
    if (!privateRequest) {
      // To go on with none could mean acting with the host's rights instead of the caller's.
      const message = `The host that accepted ${tool} has stopped, and no other can run it: ${NEEDS_HEADERS}.`;
      fail(message);
      throw new Error(message);
    }
    if (headers === 'unread') {
      this.changes.headers = 'read';
      void this.options.save(this.changes);
    }
    return privateRequest.headers;
  }

  private async save(): Promise<void> {
    this.isSaved = false;
    if (this.isSaving) return;
    this.isSaving = true;
    while (!this.isSaved) {
      this.isSaved = true;
      await this.options.save(this.changes);
      await sleep(SAVE_MS, undefined, { ref: false });
    }
    this.isSaving = false;
  }
}
