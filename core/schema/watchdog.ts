import { type Context, createContext, Script } from 'node:vm';

let runner: { readonly script: Script; readonly context: Context } | undefined;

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
      // The timeout goes by the clock, which on a busy machine runs on while this process waits its turn.
      if (process.cpuUsage(start).user / 1000 > ms / 2) throw new Error(`it takes over ${Math.ceil(ms)} ms`);
    } finally {
      context.work = undefined;
    }
  }
}
