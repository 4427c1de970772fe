// The time limits of a run, and its cancellation.
import { ToolError } from '../authoring/errors.js';
import type { Run, Stage } from './run.js';

export class TimeoutError extends ToolError {
  override name = 'TimeoutError';
}

export const deadline: Stage = bounded;

/** Gives up on `work`, and aborts the run's signal, at the time limit or when the client cancels. */
export function bounded<T>(
  run: Run,
  work: () => Promise<T>,
  timers: typeof startTimers = startTimers,
): Promise<T> {
  const { signal } = run.invocation;
  return new Promise((resolve, reject) => {
    let stopTimers: (() => void) | undefined;
    let isOver = false;
    const release = () => {
      isOver = true;
      if (!stopTimers) return;
      stopTimers();
      signal.removeEventListener('abort', onCancel);
    };
    const stop = (reason: unknown) => {
      release();
      reject(reason);
      run.abort(reason);
    };
    const onCancel = () =>
      stop(
        run.invocation.task
          ? signal.reason
          : new DOMException('The client cancelled the call.', 'AbortError'),
      );
    if (signal.aborted) return onCancel();
    // Work that awaits no I/O has ended by the next tick, which saves it the cost of a timer and a listener.
    process.nextTick(() => {
      if (isOver) return;
      stopTimers = timers(run, stop);
      signal.addEventListener('abort', onCancel);
      if (signal.aborted) onCancel();
    });
    work().then(resolve, reject).then(release);
  });
}

function startTimers(run: Run, stop: (reason: TimeoutError) => void): () => void {
  const { entry, settings } = run;
  const { task, parent } = run.invocation;
  // A long tool that a task calls has what is left of that task's time.
  if (entry.task && parent?.isInTask) return () => {};
  const { listing, timeoutMs, maxTimeoutMs } = entry;
  const after = (ms: number, limit: string, spentMs = 0) =>
    setTimeout(
      () => {
        const message = `${listing.name} timed out after ${ms} ms (${limit}). What it started may still have happened.`;
        stop(new TimeoutError(message));
      },
      Math.max(1, ms - spentMs),
    );
  if (task) {
    const timeout = after(task.runMs, 'tasks.runMs', task.ranMs);
    return () => clearTimeout(timeout);
  }
  const timeout = after(timeoutMs ?? settings.callMs, timeoutMs ? 'its timeoutMs' : 'limits.callMs');
  const ceiling = maxTimeoutMs ? after(maxTimeoutMs, 'its maxTimeoutMs') : undefined;
  if (ceiling) run.onProgress = () => timeout.refresh();
  return () => {
    clearTimeout(timeout);
    clearTimeout(ceiling);
  };
}
