// The names and refusals of MCP's tasks extension.
import { type Invocation, isModern } from './invocation.js';
import { CODES, Failure } from './outcome.js';
import type { ServedPlugin, Snapshot } from './snapshot.js';

export const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';

export const TASK_METHODS: readonly string[] = ['tasks/get', 'tasks/update', 'tasks/cancel'];

/** In the `_meta` of `tasks/get`: the last report of progress, for a client that draws it. */
export const PROGRESS_KEY = 'flowforge-mcp/progress';

/** The tasks of 2025-11-25 differ on the wire, and are not offered. */
export function takesTasks(invocation: Invocation): boolean {
  return (
    isModern(invocation.revision) && invocation.capabilities().extensions?.[TASKS_EXTENSION] !== undefined
  );
}

/** The refusal of a client that has not declared the extension. */
export function lackOfTasks(subject: string): Failure {
  return new Failure('error', `${subject} needs a client of 2026-07-28 that declares ${TASKS_EXTENSION}.`, {
    code: CODES.missingCapability,
    data: { requiredCapabilities: { extensions: { [TASKS_EXTENSION]: {} } } },
  });
}

/** The same for an id that never was, one that has expired and another caller's. */
export function unknownTask(): Failure {
  return new Failure('not_found', 'There is no such task. It may have expired.', {
    code: CODES.invalidParams,
  });
}

export function tasksUnavailable(message: string): Failure {
  return new Failure('unavailable', message, { code: CODES.internal });
}

const offering = new WeakMap<ServedPlugin, boolean>();

/** Whether any tool can run as a task. */
export function offersTasks({ servedPlugins }: Snapshot): boolean {
  return servedPlugins.some((servedPlugin) => {
    if (!offering.has(servedPlugin))
      offering.set(
        servedPlugin,
        servedPlugin.entries.some(({ task }) => task),
      );
    return offering.get(servedPlugin);
  });
}
