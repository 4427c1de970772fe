// Connects a call that is running on a mounted server to the client that made it.
import { type Context, RpcError, roundNumbers } from 'flowforge-mcp';
import { fieldsOf, type Json, textIn } from './json.js';
import { type ActiveCall, isIdentified } from './upstream/call-tracker.js';
import { METHOD_NOT_FOUND } from './upstream/rpc-peer.js';

const LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'] as const;
const MAX_OPEN_QUESTIONS = 100;

interface OpenQuestion {
  /** The id of the request that it came as, if it came as one. */
  readonly id: unknown;
  readonly answer: Promise<Json>;
  readonly withdrawal: AbortController;
}

/** One call to a mounted server. It passes the server's progress, log and questions on to the client. */
export class UpstreamCall implements ActiveCall {
  readonly clientId: string;
  readonly isIdentified: boolean;
  readonly scopes: readonly string[];
  readonly capabilities: Json;
  isCancelled = false;
  /** Whether the server has answered its first request. */
  hasBegun = false;
  onCancel?: () => void;
  private readonly open = new Set<OpenQuestion>();

  constructor(
    readonly ctx: Context,
    givesRoots: boolean,
  ) {
    this.clientId = ctx.clientId;
    this.isIdentified = isIdentified(ctx);
    this.scopes = ctx.tokenInfo?.scopes ?? [];
    this.capabilities = givesRoots ? ctx.capabilities : { ...ctx.capabilities, roots: undefined };
    // The server is called once, however many questions it asks.
    ctx.waitForAnswers();
    ctx.onAbort(() => {
      this.isCancelled = true;
      this.onCancel?.();
    });
  }

  get hasOpenQuestion(): boolean {
    return this.open.size > 0;
  }

  /** A question from a shared stream may be that of the caller's other call, so this call stays to get it answered. */
  async finish(): Promise<void> {
    for (const { answer } of this.open) await answer.catch(() => {});
  }

  progress({ progress, total, message }: Json): void {
    if (typeof progress !== 'number') return;
    this.ctx.progress(progress, typeof total === 'number' ? total : undefined, textIn(message));
  }

  log(line: Json): void {
    const level = LEVELS.find((name) => name === line.level);
    if (level) this.ctx.notify(level, line.data, textIn(line.logger));
  }

  async relay(question: Json, id: unknown): Promise<Json> {
    if (canTake(this.capabilities, question)) return this.ask('question', question, id);
    throw new RpcError(
      METHOD_NOT_FOUND,
      `The caller's client does not support this ${question.method} request.`,
    );
  }

  withdraw(id: unknown): void {
    for (const open of this.open) if (open.id === id) open.withdrawal.abort();
  }

  /** The client's answers, under the keys of their questions. */
  async askAll(questions: Json): Promise<Json> {
    const asked = Object.entries(questions).map(async ([key, question]) => [
      key,
      await this.ask(key, fieldsOf(question)),
    ]);
    return Object.fromEntries(await Promise.all(asked));
  }

  private async ask(key: string, question: Json, id?: unknown): Promise<Json> {
    if (this.isCancelled || this.open.size >= MAX_OPEN_QUESTIONS)
      throw new RpcError(-32603, `The call is over, or already has ${MAX_OPEN_QUESTIONS} open questions.`);
    const withdrawal = new AbortController();
    const asked = roundNumbers(question) as Parameters<Context['ask']>[0];
    const open = { id, withdrawal, answer: this.ctx.ask(asked, { key, signal: withdrawal.signal }) };
    this.open.add(open);
    try {
      return await open.answer;
    } catch (error) {
      throw this.isCancelled ? new RpcError(-32603, 'The call is over.') : error;
    } finally {
      this.open.delete(open);
    }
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
