// Calls a tool as a task and polls it to its end, for `createTestHost` and the `call` command.
import { once } from 'node:events';
import { type CallToolResult, type Progress, ProtocolError } from '@modelcontextprotocol/client';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import type { JsonObject } from '../model/json.js';
import type { InputRequest } from '../model/mcp.js';
import { PROGRESS_KEY } from '../model/tasks.js';
import { type ClientSettings, connectInProcess, type Server } from './connect.js';

/** For a host in this process. The interval that it suggests is ignored. */
const POLL_MS = 50;

type Answers = Parameters<TasksClientExtension['update']>[1];

export interface CallOptions {
  readonly signal?: AbortSignal;
  readonly timeout?: number;
  readonly onprogress?: (progress: Progress) => void;
  /** Gets each reason why a hook holds the task. */
  readonly onhold?: (message: string) => void;
  readonly pollMs?: number;
}

/** Returns what an ordinary call would have returned. An abort cancels the task. */
export async function callAsTask(
  server: Server,
  settings: ClientSettings,
  params: { name: string; arguments?: JsonObject },
  options: CallOptions,
): Promise<CallToolResult> {
  const tasks = new TasksClientExtension();
  const client = await connectInProcess(server, { ...settings, era: '2026', extensions: [tasks] });
  try {
    const started = await tasks.callTool(params, options);
    if (started.kind === 'result') return started.result;
    const { taskId } = started.task;
    // Cancelling does nothing to a task that has ended.
    return await follow(tasks, taskId, settings, options).finally(() => tasks.cancel(taskId).catch(() => {}));
  } finally {
    await client.close();
  }
}

async function follow(
  tasks: TasksClientExtension,
  taskId: string,
  { answer }: ClientSettings,
  { signal, onprogress, onhold, pollMs = POLL_MS }: CallOptions,
): Promise<CallToolResult> {
  let reached: number | undefined;
  let told: string | undefined;
  const ending = tasks.waitFor(taskId, {
    signal,
    pollIntervalMs: pollMs,
    async onUpdate(task) {
      const report = (task as { _meta?: JsonObject })._meta?.[PROGRESS_KEY] as Progress | undefined;
      if (report && report.progress !== reached) onprogress?.(report);
      reached = report?.progress;
      const hold = task.status === 'working' && !report ? task.statusMessage : undefined;
      if (hold && hold !== told) onhold?.(hold);
      told = hold;
      if (task.status !== 'input_required') return;
      // A task's questions do not come as requests, so the client's handlers never see them.
      for (const [key, question] of Object.entries(task.inputRequests))
        await tasks.update(taskId, { [key]: await answer?.(question as InputRequest) } as Answers);
    },
  });
  // `answer` may be waiting for a person, and takes no signal.
  if (signal) await Promise.race([ending, once(signal, 'abort')]);
  signal?.throwIfAborted();
  const task = await ending;
  if (task.status === 'completed') return task.result as CallToolResult;
  if (task.status === 'failed') throw new ProtocolError(task.error.code, task.error.message, task.error.data);
  throw new Error('The task was cancelled.');
}
