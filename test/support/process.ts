import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = join(ROOT, 'dist/core/cli/main.js');
/** With this, a host starts with fewer garbage collections. */
export const NODE_FLAGS = ['--min-semi-space-size=16'];

export function writeFiles(folder: string, files: Record<string, string | Uint8Array>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** A folder outside the checkout, removed after the test. */
export function project(files: Record<string, string | Uint8Array> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'flowforge-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  writeFiles(folder, files);
  return folder;
}

export interface Options {
  cwd?: string;
  env?: Record<string, string>;
  bin?: string;
}

/** The command line as a child process, ended after the test. */
export class Cli {
  readonly child: ChildProcessWithoutNullStreams;
  readonly exited: Promise<number | null>;
  stdout = '';
  stderr = '';

  constructor(args: string[], { cwd, env, bin = BIN }: Options = {}) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('FLOWFORGE_'));
    this.child = spawn(process.execPath, [...NODE_FLAGS, bin, ...args], {
      cwd,
      env: { ...Object.fromEntries(inherited), ...env },
    });
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.child.stdin.on('error', () => {});
    this.exited = once(this.child, 'close').then(([status]) => status);
    onTestFinished(() => void this.child.kill('SIGKILL'));
  }

  /** Waits until stderr matches. */
  logged(pattern: RegExp) {
    return vi.waitFor(
      () => {
        const match = pattern.exec(this.stderr);
        if (!match) throw new Error(`${pattern} is not in:\n${this.stderr}`);
        return match;
      },
      { timeout: 25_000, interval: 20 },
    );
  }
}

export async function run(args: string[], options?: Options) {
  const cli = new Cli(args, options);
  cli.child.stdin.end();
  return { status: await cli.exited, stdout: cli.stdout, stderr: cli.stderr };
}

export async function serveHttp(args: string[], options?: Options) {
  const cli = new Cli(['serve', '--transport', 'http', '--port', '0', ...args], options);
  const [, url = ''] = await cli.logged(/"url":"([^"]+)".*"msg":"listening"/);
  return Object.assign(cli, { url });
}
