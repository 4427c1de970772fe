// A task as `tasks/get` shows it to a client.
import { parseJson } from '../model/exact-json.js';
import type { JsonObject } from '../model/json.js';
import { PROGRESS_KEY } from '../model/tasks.js';
import type { Ending, OpenTask, Task } from './record.js';

const POLL_MS = { min: 250, max: 5000 };

export function viewOf(task: Task): JsonObject {
  const { id, createdAt, updatedAt, expiresAt } = task;
  // A tenth of its age, so that a short task is not kept waiting and a long one costs little.
  const pollIntervalMs = Math.min(
    POLL_MS.max,
    Math.max(POLL_MS.min, Math.round((Date.now() - createdAt) / 10)),
  );
  const common = {
    taskId: id,
    createdAt: new Date(createdAt).toISOString(),
    lastUpdatedAt: new Date(updatedAt).toISOString(),
    ttlMs: expiresAt - createdAt,
    pollIntervalMs,
  };
  if (task.phase !== 'ended') return { ...common, ...stateOf(task) };
  const ending = parseJson(task.ending) as Ending;
  return { ...common, ...ending, ...(ending.status === 'failed' && { statusMessage: ending.error.message }) };
}

function stateOf({ phase, questions, progress, hold }: OpenTask): JsonObject {
  if (hold !== undefined) return { status: 'working', statusMessage: hold };
  const reported = progress && { statusMessage: inWords(progress), _meta: { [PROGRESS_KEY]: progress } };
  if (phase !== 'asking') return { status: 'working', ...reported };
  const requests = Object.entries(questions).map(([key, { request }]) => [key, request]);
  return { status: 'input_required', inputRequests: Object.fromEntries(requests), ...reported };
}

function inWords({ progress, total, message }: NonNullable<OpenTask['progress']>): string {
  const count = total === undefined ? `${progress}` : `${progress}/${total}`;
  return message ? `${message} (${count})` : count;
}
