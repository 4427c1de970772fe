// Starts a command in its own process group, and makes sure that the whole group ends with it.
import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import crossSpawn from 'cross-spawn';

const IS_WINDOWS = process.platform === 'win32';
const GRACE_MS = 700;
// `read` returns when the host's end of the pipe closes, which happens however the host ends, SIGKILL included.
const WATCHDOG = 'read _; kill -TERM "-$0" && sleep 1 && kill -KILL "-$0"';

/** A child and all that it starts. None of them outlives the child or the host. */
export class ProcessGroup {
  readonly child: ChildProcessWithoutNullStreams;
  private readonly exited: Promise<void>;
  private hasExited = false;

  constructor(command: string, args: readonly string[], cwd: string, env: NodeJS.ProcessEnv) {
    const settings = { cwd, env, detached: !IS_WINDOWS, windowsHide: true };
    this.child = crossSpawn(command, args, settings) as ChildProcessWithoutNullStreams;
    const { pid } = this.child;
    const watchdog = pid && !IS_WINDOWS ? watchOver(pid) : undefined;
    this.exited = new Promise((resolve) => {
      if (!pid) resolve();
      this.child.once('exit', () => {
        this.signal('SIGKILL');
        this.hasExited = true;
        watchdog?.kill('SIGKILL');
        resolve();
      });
    });
  }

  /** Stops the child as MCP specifies: by closing its stdin, then by SIGTERM, then by SIGKILL. */
  async stop(): Promise<void> {
    // `taskkill /t` finds a process's descendants only while that process is alive.
    if (IS_WINDOWS) this.signal('SIGKILL');
    this.child.stdin?.end();
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      await Promise.race([this.exited, sleep(GRACE_MS, undefined, { ref: false })]);
      this.signal(signal);
    }
    await this.exited;
  }

  private signal(signal: NodeJS.Signals): void {
    const { pid } = this.child;
    // After the exit, the pid may belong to another process.
    if (!pid || this.hasExited) return;
    if (!IS_WINDOWS) signalGroup(pid, signal);
    else if (this.child.exitCode === null)
      spawn('taskkill', ['/pid', String(pid), '/t', '/f'], { stdio: 'ignore' }).on('error', () => {});
  }
}

function signalGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-pid, signal);
  } catch {
    // The group has already exited.
  }
}

function watchOver(pid: number): ChildProcess {
  return spawn('/bin/sh', ['-c', WATCHDOG, String(pid)], {
    detached: true,
    env: { PATH: process.env.PATH },
    stdio: ['pipe', 'ignore', 'ignore'],
  }).on('error', () => {
    // Without a shell, only an orderly stop ends the group.
  });
}
