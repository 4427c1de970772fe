// A stdio host with no client, which the `console` command starts when no running host has the console.
import { type ChildProcess, spawn } from 'node:child_process';
import { createRequire } from 'node:module';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export class ChildHost {
  /** Resolves with the exit status for the command. */
  readonly exited: Promise<number>;
  /** Whether a signal or `stop` has asked it to end. */
  isStopping = false;
  private readonly child: ChildProcess;

  constructor(configFile: string | undefined) {
    const bin = createRequire(import.meta.url).resolve('#bin');
    const config = configFile ? ['--config', configFile] : [];
    // It ends when its stdin does, so it cannot outlive a command that is killed.
    this.child = spawn(process.execPath, [bin, 'serve', '--transport', 'stdio', '--console', ...config], {
      stdio: ['pipe', 'ignore', 'inherit'],
    });
    this.child.stdin?.on('error', () => {});
    this.exited = new Promise<number | null>((resolve) => {
      this.child.on('exit', resolve).on('error', () => resolve(null));
    }).then((status) => {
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
