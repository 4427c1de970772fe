// A call that a server runs as a task is waited for here, so the client gets a plain result.
import { setTimeout as sleep } from 'node:timers/promises';
import { RpcError, roundNumbers } from 'flowforge-mcp';
import { fieldsOf, isJson, type Json, textIn } from './json.js';
import { NoAnswer } from './no-answer.js';
import type { Requester } from './upstream/client.js';
import { INTERNAL_ERROR, rpcErrorOf } from './upstream/rpc-peer.js';
import type { UpstreamCall } from './upstream-call.js';

const POLL_MS = { least: 50, usual: 1000 };
/** A wait is cut into pieces of this length. Each renews the call's deadline, and notices a cancel. */
const PIECE_MS = 250;
const RETRY_MS = { first: 250, most: 5000 };
/** For an answer that says no, which may well be final. An outage is tried until the call's deadline. */
const MAX_REFUSALS = 3;
/** Where a host of this kind has the numbers that its `statusMessage` spells out. */
const PROGRESS_KEY = 'flowforge-mcp/progress';

/** The result of a task of 2025-11-25, or of the 2026 extension. If the call is cancelled, so is the task. */
export async function awaitTask(client: Requester, task: Json, call: UpstreamCall): Promise<Json> {
  const taskId = textIn(task.taskId);
  try {
    if (task.resultType === 'task') return await poll(client, task, call);
    return await persist(client, 'tasks/result', { taskId }, call);
  } catch (error) {
    if (call.isCancelled) client.request('tasks/cancel', { taskId }, {}).catch(() => {});
    throw error instanceof NoAnswer ? new NoAnswer('broken', error.message) : error;
  }
}

async function poll(client: Requester, made: Json, call: UpstreamCall): Promise<Json> {
  const taskId = textIn(made.taskId);
  const answered = new Set<string>();
  const progressOf = progressReader();
  for (;;) {
    const task = await persist(client, 'tasks/get', { taskId }, call);
    if (task.status === 'completed' && isJson(task.result)) return task.result;
    if (task.status === 'failed') throw rpcErrorOf(fieldsOf(task.error));
    if (task.status !== 'working' && task.status !== 'input_required')
      throw new NoAnswer('broken', 'its task ended without a result');
    call.progress(progressOf(task));
    // A server may go on showing a question for a while after its answer.
    const open = Object.entries(fieldsOf(task.inputRequests)).filter(([key]) => !answered.has(key));
    if (open.length > 0) {
      for (const [key] of open) answered.add(key);
      const inputResponses = await call.askAll(Object.fromEntries(open));
      await persist(client, 'tasks/update', { taskId, inputResponses }, call);
    } else {
      const wanted = typeof task.pollIntervalMs === 'number' ? task.pollIntervalMs : POLL_MS.usual;
      await wait(Math.max(wanted, POLL_MS.least), call, () => call.progress({ progress: Number.NaN }));
    }
  }
}

/** A task at a URL outlives a request about it, and asking again runs nothing twice. */
async function persist(client: Requester, method: string, params: Json, call: UpstreamCall): Promise<Json> {
  let refusals = 0;
  for (let retryMs = RETRY_MS.first; ; retryMs = Math.min(2 * retryMs, RETRY_MS.most)) {
    try {
      return await client.request(method, params, { call });
    } catch (error) {
      const details = error instanceof NoAnswer ? error.details : undefined;
      const isOutage = error instanceof NoAnswer && (error.kind !== 'refused' || details?.status === 429);
      // In answer to `tasks/result`, an error is the task's own.
      const mayPass =
        error instanceof RpcError ? error.code === INTERNAL_ERROR && method !== 'tasks/result' : details;
      const isFinal = !client.isRemote || call.isCancelled || !mayPass || details?.isFinal;
      if (isFinal || (!isOutage && ++refusals >= MAX_REFUSALS)) throw error;
      await wait(Math.max(details?.retryAfterMs ?? 0, retryMs), call);
    }
  }
}

async function wait(ms: number, call: UpstreamCall, onPiece?: () => void): Promise<void> {
  for (const end = Date.now() + ms; !call.isCancelled && Date.now() < end; onPiece?.())
    await sleep(Math.min(end - Date.now(), PIECE_MS), undefined, { ref: false });
}

/** A task's own numbers, or else a count of its messages. A report that does not increase only renews the deadline. */
function progressReader(): (task: Json) => Json {
  let count = 0;
  let last: string | undefined;
  return ({ statusMessage, _meta }) => {
    const own = fieldsOf(_meta)[PROGRESS_KEY];
    if (isJson(own) && typeof own.progress === 'number') return roundNumbers(own);
    const message = textIn(statusMessage);
    if (message && message !== last) count++;
    last = message;
    // NaN is never reported. A zero would be, and would hide a first report of the task's that is zero too.
    return { progress: count || Number.NaN, message };
  };
}
