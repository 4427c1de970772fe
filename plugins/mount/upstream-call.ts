import { type Context, RpcError, roundNumbers, sizeOf } from 'flowforge-mcp';
import { fieldsOf, type Json, textIn } from './json.js';
import type { Listener } from './upstream/audience.js';
import { isIdentified } from './upstream/callers.js';
import { METHOD_NOT_FOUND } from './upstream/rpc-peer.js';

const LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'] as const;
const MOST_OPEN = 100;
const KEPT_LOG_BYTES = 64 * 1024;

interface Open {
  readonly question: Json;
  /** The id of the request that it came as, if it came as one. */
  readonly id?: unknown;
  resolve(answer: Json): void;
  reject(error: Error): void;
}

/**
 * One call to an upstream. Each question ends a run of the host's handler, and the answer starts another; this
 * lasts across them all, so that the upstream is called once.
 */
export class UpstreamCall implements Listener {
  readonly clientId: string;
  readonly isIdentified: boolean;
  readonly scopes: readonly string[];
  readonly capabilities: Json;
  isCancelled = false;
  onCancel?: () => void;
  private ctx?: Context;
  private outcome?: Promise<Json>;
  private isSettled = false;
  private isHeld = false;
  private wake?: () => void;
  private readonly open = new Map<string, Open>();
  /** What the server logged between two runs, while the client was answering. */
  private readonly keptLog = { lines: [] as Json[], bytes: 0 };
  private readonly usedKeys = new Set<string>();

  /** `held` keeps it, under the call's id, from its first question until the call is over. */
  constructor(
    ctx: Context,
    private readonly held: Map<string, UpstreamCall>,
    givesRoots: boolean,
  ) {
    this.clientId = ctx.clientId;
    this.isIdentified = isIdentified(ctx);
    this.scopes = ctx.tokenInfo?.scopes ?? [];
    this.capabilities = givesRoots ? ctx.capabilities : { ...ctx.capabilities, roots: undefined };
  }

  get hasOpenQuestion(): boolean {
    return this.open.size > 0;
  }

  /** The first run. */
  begin(ctx: Context, work: () => Promise<Json>): Promise<Json> {
    ctx.onAbort(() => {
      // Once it is held, it lasts as long as the whole call, not this run.
      if (!this.isHeld) this.cancel();
    });
    const settle = () => {
      this.isSettled = true;
      this.wake?.();
    };
    this.outcome = work();
    this.outcome.then(settle, settle);
    return this.attend(ctx);
  }

  /** Any run: it waits for the upstream's result, and is ended by a question that the client has yet to answer. */
  async attend(ctx: Context): Promise<Json> {
    this.ctx = ctx;
    try {
      for (const line of this.keptLog.lines.splice(0)) this.log(line);
      this.keptLog.bytes = 0;
      // A question from a shared stream may be that of the caller's other call, which still waits for the answer.
      while (!this.isSettled || this.open.size > 0) {
        if (this.open.size > 0) await this.put(ctx);
        else await new Promise<void>((resolve) => (this.wake = resolve));
      }
      return (await this.outcome) ?? {};
    } finally {
      this.ctx = undefined;
    }
  }

  progress({ progress, total, message }: Json): void {
    if (typeof progress !== 'number') return;
    this.ctx?.progress(progress, typeof total === 'number' ? total : undefined, textIn(message));
  }

  log(line: Json): void {
    const level = LEVELS.find((name) => name === line.level);
    if (!level) return;
    if (this.ctx) this.ctx.notify(level, line.data, textIn(line.logger));
    else {
      this.keptLog.bytes += sizeOf(line);
      if (this.keptLog.bytes <= KEPT_LOG_BYTES) this.keptLog.lines.push(line);
    }
  }

  async relay(question: Json, id: unknown): Promise<Json> {
    if (canTake(this.capabilities, question)) return this.ask('question', question, id);
    throw new RpcError(
      METHOD_NOT_FOUND,
      `The caller's client does not support this ${question.method} request.`,
    );
  }

  withdraw(id: unknown): void {
    for (const [key, open] of this.open) if (open.id === id) this.open.delete(key);
  }

  /** The client's answers, under the keys of their questions. */
  async askAll(questions: Json): Promise<Json> {
    const asked = Object.entries(questions).map(async ([key, question]) => [
      key,
      await this.ask(key, fieldsOf(question)),
    ]);
    return Object.fromEntries(await Promise.all(asked));
  }

  /** The client's answer, whichever run brings it. */
  private ask(wanted: string, question: Json, id?: unknown): Promise<Json> {
    // Under a key that was used before, the host would give the earlier answer again.
    let key = wanted;
    for (let count = this.usedKeys.size + 1; this.usedKeys.has(key); count++) key = `${wanted}_${count}`;
    this.usedKeys.add(key);
    return new Promise((resolve, reject) => {
      if (this.isCancelled || this.open.size >= MOST_OPEN)
        throw new RpcError(-32603, `The call is over, or already has ${MOST_OPEN} open questions.`);
      this.open.set(key, { question: roundNumbers(question), id, resolve, reject });
      this.wake?.();
    });
  }

  private async put(ctx: Context): Promise<void> {
    if (!this.isHeld) {
      this.isHeld = true;
      const { id, signal } = ctx.call;
      this.held.set(id, this);
      signal.addEventListener('abort', () => {
        this.held.delete(id);
        this.cancel();
      });
    }
    const asked = [...this.open].map(async ([key, { question, resolve }]) => {
      const answer = await ctx.ask(question as Parameters<Context['ask']>[0], { key });
      this.open.delete(key);
      resolve(answer);
    });
    for (const result of await Promise.allSettled(asked))
      if (result.status === 'rejected') throw result.reason;
  }

  private cancel(): void {
    this.isCancelled = true;
    this.onCancel?.();
    for (const { reject } of this.open.values()) reject(new RpcError(-32603, 'The call is over.'));
    this.open.clear();
  }
}

function canTake({ elicitation, sampling, roots }: Json, { method, params }: Json): boolean {
  const { mode, tools } = fieldsOf(params);
  if (method === 'roots/list') return Boolean(roots);
  if (method === 'sampling/createMessage') return Boolean(tools ? fieldsOf(sampling).tools : sampling);
  const { form, url } = fieldsOf(elicitation);
  // A client that names no mode has forms.
  return Boolean(mode === 'url' ? url : form || (elicitation && !url));
}
