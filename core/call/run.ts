import type { InputRequest } from '@modelcontextprotocol/server';
import { ToolError } from '../authoring/errors.js';
import type { Item } from '../catalog/item.js';
import type { Call } from '../model/entry.js';
import { type JsonObject, preview } from '../model/json.js';
import { checkArguments, checkHeaders, isSecret } from './arguments.js';
import { type History, type Peer, RunContext } from './context.js';

export interface CallSettings {
  readonly callMs: number;
  readonly depth: number;
  readonly resultBytes: number;
  readonly confirmDestructive: boolean;
}

export type Outcome =
  | { readonly returned: unknown }
  | { readonly unanswered: Record<string, InputRequest>; readonly history: History };

/** The key of the question that `tools.confirmDestructive` asks. */
export const CONSENT_KEY = 'confirm_destructive';

export class TimeoutError extends ToolError {
  override name = 'TimeoutError';
}

/** Runs an item once: checks, consent, middleware, then a fresh instance. Rejects with what they threw. */
export async function runItem(
  item: Item,
  args: JsonObject,
  peer: Peer,
  history: History | undefined,
  settings: CallSettings,
): Promise<Outcome> {
  const ctx = new RunContext(item, peer, history);
  const run = await bounded(item, ctx, peer, settings, () => invoke(item, args, ctx, settings)).then(
    (returned) => ({ returned }),
    (error: unknown) => ({ error }),
  );
  const { questions, progress } = RunContext.end(ctx);
  if (questions && !ctx.signal.aborted) {
    const transcript = await questions.settle();
    if (questions.unanswered.size > 0) {
      return { unanswered: Object.fromEntries(questions.unanswered), history: { transcript, progress } };
    }
  }
  if ('error' in run) throw run.error;
  return run;
}

/** Suggestions for one of an item's parameters. */
export async function completeParam(
  item: Item,
  { name, value }: { name: string; value: string },
  args: Record<string, string>,
  peer: Peer,
  settings: CallSettings,
): Promise<readonly string[]> {
  const complete = item.params.get(name)?.complete;
  if (!complete) {
    const choices = (item.inputSchema.properties as Record<string, JsonObject | undefined>)[name]?.enum;
    return Array.isArray(choices) ? choices.map(String).filter((choice) => choice.startsWith(value)) : [];
  }
  const ctx = new RunContext(item, peer);
  try {
    return await bounded(item, ctx, peer, settings, async () =>
      complete(value, { args, ctx, resolve: item.owner.resolve }),
    );
  } finally {
    RunContext.end(ctx);
  }
}

/** Gives up on `work`, and aborts its signal, at the time limit or when the client cancels. */
function bounded<T>(
  item: Item,
  ctx: RunContext,
  { signal }: Peer,
  settings: CallSettings,
  work: () => Promise<T>,
): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    let timer: NodeJS.Timeout | undefined;
    let isOver = false;
    const release = () => {
      isOver = true;
      if (!timer) return;
      clearTimeout(timer);
      signal.removeEventListener('abort', onCancel);
    };
    const stop = (reason: unknown) => {
      release();
      reject(reason);
      RunContext.abort(ctx, reason);
    };
    const onCancel = () => stop(new DOMException('The client cancelled the call.', 'AbortError'));
    // Work that waits for nothing is over by then, and needs neither a timer nor a listener.
    process.nextTick(() => {
      if (isOver) return;
      const ms = item.timeoutMs ?? settings.callMs;
      timer = setTimeout(() => stop(timedOut(item, ms)), ms);
      signal.addEventListener('abort', onCancel);
      if (signal.aborted) onCancel();
    });
    work().then(resolve, reject).then(release);
  });
}

function timedOut({ name, timeoutMs }: Item, ms: number): TimeoutError {
  const limit = timeoutMs ? 'its timeoutMs' : 'limits.callMs';
  return new TimeoutError(
    `${name} timed out after ${ms} ms (${limit}). What it started may still have happened.`,
  );
}

async function invoke(
  item: Item,
  sent: JsonObject,
  ctx: RunContext,
  settings: CallSettings,
): Promise<unknown> {
  const { kind, name, owner, annotations = {} } = item;
  const args = await checkArguments(item, sent, settings.depth);
  const headers =
    item.headers && (await checkHeaders(item, item.headers.checker, ctx.headers, settings.depth));
  if (settings.confirmDestructive && isDestructive(item)) await obtainConsent(item, args, ctx);

  const run = () => {
    const instance = owner.resolve(item.target);
    const properties = instance as unknown as JsonObject;
    for (const [key, { property }] of item.params) properties[property] = args[key];
    for (const [key, { property }] of item.headers?.fields ?? []) properties[property] = headers?.[key];
    return instance.run(ctx);
  };
  if (owner.middleware.length === 0) return run();
  const call: Call = Object.freeze({
    kind,
    name,
    plugin: owner.name,
    annotations: Object.freeze({ ...annotations }),
    args: Object.freeze(args),
    ctx,
  });
  const next = async (index: number): Promise<unknown> => {
    const middleware = owner.middleware[index];
    return middleware ? middleware(call, () => next(index + 1)) : run();
  };
  return next(0);
}

function isDestructive({ kind, annotations }: Item): boolean {
  return kind === 'tool' && annotations?.readOnlyHint !== true && annotations?.destructiveHint !== false;
}

async function obtainConsent(item: Item, args: JsonObject, ctx: RunContext): Promise<void> {
  const { name } = item;
  const shown = Object.entries(args).map(
    ([key, value]) => `\n${key}: ${isSecret(item, [key], value) ? '(hidden)' : preview(value, 500)}`,
  );
  const question = `Run ${name}? It may change or delete data.${shown.join('')}`;
  if (!(await ctx.confirm(question, { key: CONSENT_KEY }))) {
    throw new ToolError(`The user did not agree, so ${name} was not run.`);
  }
}
