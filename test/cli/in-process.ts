import { Writable } from 'node:stream';
import { format } from 'node:util';
import { vi } from 'vitest';
import { runCommandLine } from '../../core/cli/run.js';

/** The events that `call` listens for, as the owner of its process. */
const EVENTS = ['unhandledRejection', 'uncaughtException', 'SIGINT', 'SIGTERM'];

let queue: Promise<unknown> = Promise.resolve();

/**
 * Like `run` of support/process.ts, without the cost of starting Node. Commands take turns, since they share the
 * working folder. Use a real process to test signals, the real stdout or the compiling of a plugin.
 */
export function runInProcess(args: string[], { cwd = process.cwd() }: { cwd?: string } = {}) {
  const running = queue.then(() => runNow(args, cwd));
  queue = running.catch(() => {});
  return running;
}

async function runNow(args: string[], cwd: string) {
  let [stdout, stderr] = ['', ''];
  const output = new Writable({
    write(chunk, _, done) {
      stdout += chunk;
      done();
    },
  });
  const note = (text: unknown) => {
    stderr += text;
    return true;
  };
  const spies = [
    vi.spyOn(process.stderr, 'write').mockImplementation(note),
    vi.spyOn(console, 'error').mockImplementation((...parts) => note(`${format(...parts)}\n`)),
  ];
  const emitter: NodeJS.EventEmitter = process;
  const listeners = new Set(EVENTS.flatMap((event) => emitter.listeners(event)));
  const { FLOWFORGE_CONFIG } = process.env;
  const folder = process.cwd();
  delete process.env.FLOWFORGE_CONFIG;
  process.chdir(cwd);
  try {
    return { status: await runCommandLine(args, output), stdout, stderr };
  } finally {
    process.chdir(folder);
    if (FLOWFORGE_CONFIG !== undefined) Object.assign(process.env, { FLOWFORGE_CONFIG });
    for (const spy of spies) spy.mockRestore();
    for (const event of EVENTS)
      for (const listener of emitter.listeners(event))
        if (!listeners.has(listener)) emitter.off(event, listener as () => void);
  }
}
