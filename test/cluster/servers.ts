import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { delimiter } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../support/auth/sockets.js';

/** A server process that can be stopped and started again. */
export class Server {
  /** All that it has printed since it last started. */
  output = '';
  private child?: ChildProcess;

  constructor(
    private readonly command: string,
    private readonly args: string[],
    /** What it prints once it is serving. */
    private readonly ready: string,
    /** Its `env` is added to this process's. */
    private readonly options: Pick<SpawnOptions, 'env' | 'uid' | 'gid'> = {},
  ) {}

  async start(): Promise<this> {
    // Debian keeps nginx in /usr/sbin, which only root has on its PATH.
    const env = { ...process.env, ...this.options.env, PATH: `${process.env.PATH}${delimiter}/usr/sbin` };
    const child = spawn(this.command, this.args, { ...this.options, env, cwd: tmpdir() });
    this.child = child;
    this.output = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (this.output += text));
    await once(child, 'spawn').catch((cause) => {
      throw new Error(`${this.command} did not start. Install it: apt-get install nginx redis-server`, {
        cause,
      });
    });
    // Without Vitest's own waiting, as a benchmark starts servers too.
    const deadline = performance.now() + 30_000;
    while (this.running && !this.output.includes(this.ready)) {
      if (performance.now() > deadline) throw new Error(`${this.command} is not ready:\n${this.output}`);
      await sleep(50);
    }
    if (!this.running) throw new Error(`${this.command} exited:\n${this.output}`);
    return this;
  }

  get running(): boolean {
    return this.child?.exitCode === null && this.child.signalCode === null;
  }

  signal(signal: NodeJS.Signals): void {
    this.child?.kill(signal);
  }

  /** Gives the exit status. */
  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null | undefined> {
    if (this.child && this.running) {
      const closed = once(this.child, 'close');
      this.signal(signal);
      this.signal('SIGCONT');
      await closed;
    }
    return this.child?.exitCode;
  }
}

export const REDIS_PASSWORD = 'redis-password-for-tests';

/** Not started yet. It saves nothing by itself. */
export async function redisServer(...more: string[]): Promise<{ redis: Server; redisUrl: string }> {
  const port = await freePort();
  const args = ['--bind', '127.0.0.1', '--port', `${port}`, '--requirepass', REDIS_PASSWORD, '--save', ''];
  return {
    redis: new Server('redis-server', [...args, ...more], 'Ready to accept connections'),
    redisUrl: `redis://:${REDIS_PASSWORD}@127.0.0.1:${port}`,
  };
}
