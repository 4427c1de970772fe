// A stdio host with no client, which the `console` command starts when no running host has the console.
import { type ChildProcess, spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Logger, realEnvironment } from 'flowforge-mcp';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** By pino's numbers, in tens. */
const LEVELS = [undefined, 'debug', 'debug', 'info', 'warn', 'error', 'error'] as const;
/** A process that the host has left behind may hold its stderr open. */
const LAST_LINES_MS = 1000;

export class ChildHost {
  /** Resolves with the exit status for the command. */
  readonly exited: Promise<number>;
  /** Whether a signal or `stop` has asked it to end. */
  isStopping = false;
  private readonly child: ChildProcess;

  constructor(configFile: string | undefined, log: Logger) {
    const bin = createRequire(import.meta.url).resolve('#bin');
    const config = configFile ? ['--config', configFile] : [];
    // It ends when its stdin does, so it cannot outlive a command that is killed.
    this.child = spawn(process.execPath, [bin, 'serve', '--transport', 'stdio', '--console', ...config], {
      stdio: ['pipe', 'ignore', 'pipe'],
      // It reads `.env` itself, and so sees a change at a reload.
      env: realEnvironment(),
    });
    const lines = createInterface(this.child.stderr as Readable).on('line', (line) => relay(line, log));
    const ended = new Promise((resolve) => lines.once('close', resolve));
    this.child.stdin?.on('error', () => {});
    this.exited = new Promise<number | null>((resolve) => {
      this.child.on('exit', resolve).on('error', () => resolve(null));
    }).then(async (status) => {
      await Promise.race([ended, sleep(LAST_LINES_MS, undefined, { ref: false })]);
      for (const signal of SIGNALS) process.off(signal, this.stop);
      return this.isStopping ? 0 : (status ?? 1);
    });
    // Once only, so that a second Ctrl-C ends a slow shutdown.
    for (const signal of SIGNALS) process.once(signal, this.stop);
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  readonly stop = (): void => {
    this.isStopping = true;
    this.child.stdin?.end();
  };
}

/** Passes the host's log through the command's, which is quieter. Audit lines and plain text go on as they are. */
function relay(line: string, log: Logger): void {
  const { level, msg, time, pid, hostname, ...fields } = parse(line);
  const method = LEVELS[Number(level) / 10];
  if (method && typeof msg === 'string' && msg !== 'audit') log[method](fields, msg);
  else process.stderr.write(`${line}\n`);
}

function parse(line: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(line));
  } catch {
    return {};
  }
}
