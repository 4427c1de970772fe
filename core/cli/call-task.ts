import { once } from 'node:events';
import { type CallToolResult, type Progress, ProtocolError } from '@modelcontextprotocol/client';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import type { JsonObject } from '../model/json.js';
import { PROGRESS_KEY } from '../model/tasks.js';
import type { Runtime } from '../protocol/runtime.js';
import type { CallClient } from './call-client.js';

/** The host is in this process, so its own advice on how often to ask does not matter. */
const POLL_MS = 100;

/** Calls a tool as a task, and follows that to its end. An abort cancels it. */
export async function callAsTask(
  runtime: Runtime,
  client: CallClient,
  params: { name: string; arguments: JsonObject },
  options: { signal: AbortSignal; timeout: number; onprogress(progress: Progress): void },
): Promise<CallToolResult> {
  const { signal, onprogress } = options;
  const tasks = new TasksClientExtension();
  await client.connect(runtime, { era: '2026', extensions: [tasks] });
  const started = await tasks.callTool(params, options);
  if (started.kind === 'result') return started.result;
  const { taskId } = started.task;
  const ending = tasks.waitFor(taskId, {
    signal,
    pollIntervalMs: POLL_MS,
    async onUpdate(task) {
      const progress = (task as { _meta?: JsonObject })._meta?.[PROGRESS_KEY];
      if (progress) onprogress(progress as Progress);
      if (task.status !== 'input_required') return;
      for (const [key, question] of Object.entries(task.inputRequests))
        await tasks.update(taskId, { [key]: await client.answer(question) });
    },
  });
  // A question may be waiting for a person, and does not heed the signal.
  const task = await Promise.race([ending, once(signal, 'abort').then(() => undefined)]).finally(
    () => signal.aborted && tasks.cancel(taskId),
  );
  if (task?.status === 'completed') return task.result as CallToolResult;
  if (task?.status === 'failed')
    throw new ProtocolError(task.error.code, task.error.message, task.error.data);
  throw new Error('The task was cancelled.');
}
