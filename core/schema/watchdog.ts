// Stops a schema check that runs past `limits.checkMs`.
import { type Context, createContext, Script } from 'node:vm';

// The default, which applies to elicitation forms whatever the config says.
let checkMs = 5000;
let runner: { readonly script: Script; readonly context: Context } | undefined;

/** Sets `limits.checkMs` for the checks that `start` begins before it returns. Zod has no way to pass it down. */
export function withCheckLimit<T>(ms: number, start: () => T): T {
  const outer = checkMs;
  checkMs = ms;
  try {
    return start();
  } finally {
    checkMs = outer;
  }
}

export function checkLimit(): number {
  return checkMs;
}

/** Runs synchronous work, and throws if it keeps the processor for `ms`. Nothing else can stop a RegExp. */
export function withinCpuTime<T>(ms: number, work: () => T): T {
  runner ??= { script: new Script('work()'), context: createContext() };
  const { script, context } = runner;
  const start = process.cpuUsage();
  for (;;) {
    try {
      context.work = work;
      return script.runInContext(context, { timeout: Math.ceil(ms) });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      // The timeout measures wall time. If a busy machine gave this process little CPU, try again.
      if (process.cpuUsage(start).user / 1000 > ms / 2)
        throw new Error(`it takes over ${Math.ceil(ms)} ms (limits.checkMs is ${checkMs})`);
    } finally {
      context.work = undefined;
    }
  }
}
