// A call that a server runs as a task is waited for here, so the client gets a plain result.
import { setTimeout as sleep } from 'node:timers/promises';
import { fieldsOf, isJson, type Json, textIn } from './json.js';
import { NoAnswer } from './no-answer.js';
import type { Link } from './upstream/link.js';
import { rpcErrorOf } from './upstream/rpc-peer.js';
import type { UpstreamCall } from './upstream-call.js';

const POLL_MS = { least: 50, usual: 1000, most: 5000 };
/** Where a host of this kind has the numbers that its `statusMessage` spells out. */
const PROGRESS_KEY = 'flowforge-mcp/progress';

/** The result of a task of 2025-11-25, or of the 2026 extension. If the call is cancelled, so is the task. */
export async function awaitTask(link: Link, task: Json, listener: UpstreamCall): Promise<Json> {
  const taskId = textIn(task.taskId);
  try {
    if (task.resultType === 'task') return await poll(link, task, listener);
    return await link.request('tasks/result', { taskId }, { listener });
  } catch (error) {
    if (listener.isCancelled) link.request('tasks/cancel', { taskId }, {}).catch(() => {});
    throw error instanceof NoAnswer ? new NoAnswer('broken', error.message) : error;
  }
}

async function poll(link: Link, made: Json, listener: UpstreamCall): Promise<Json> {
  const taskId = textIn(made.taskId);
  const answered = new Set<string>();
  const progressOf = progressReader();
  for (;;) {
    const task = await link.request('tasks/get', { taskId }, { listener });
    if (task.status === 'completed' && isJson(task.result)) return task.result;
    if (task.status === 'failed') throw rpcErrorOf(fieldsOf(task.error));
    if (task.status !== 'working' && task.status !== 'input_required')
      throw new NoAnswer('broken', 'its task ended without a result');
    listener.progress(progressOf(task));
    // A server may go on showing a question for a while after its answer.
    const open = Object.entries(fieldsOf(task.inputRequests)).filter(([key]) => !answered.has(key));
    if (open.length > 0) {
      for (const [key] of open) answered.add(key);
      const inputResponses = await listener.askAll(Object.fromEntries(open));
      await link.request('tasks/update', { taskId, inputResponses }, { listener });
    } else {
      const wanted = typeof task.pollIntervalMs === 'number' ? task.pollIntervalMs : POLL_MS.usual;
      await sleep(Math.min(Math.max(wanted, POLL_MS.least), POLL_MS.most), undefined, { ref: false });
    }
  }
}

/** A task's own numbers, or else a count of its messages. A report that does not increase only renews the deadline. */
function progressReader(): (task: Json) => Json {
  let count = 0;
  let last: string | undefined;
  return ({ statusMessage, _meta }) => {
    const own = fieldsOf(_meta)[PROGRESS_KEY];
    if (isJson(own) && typeof own.progress === 'number') return own;
    const message = textIn(statusMessage);
    if (message && message !== last) count++;
    last = message;
    // NaN is never reported. A zero would be, and would hide a first report of the task's that is zero too.
    return { progress: count || Number.NaN, message };
  };
}
