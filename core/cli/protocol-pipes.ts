// On stdio, keeps plugins and their child processes from reading stdin or writing stdout, which carry the protocol.
import childProcess, { ChildProcess } from 'node:child_process';
import { syncBuiltinESMExports } from 'node:module';
import { Readable, Writable } from 'node:stream';
import { isObject } from '../model/json.js';

type Launcher = (...args: unknown[]) => unknown;

const STDIN = 0;
const STDERR = 2;

/** Returns the real stdin. Node cannot move a file descriptor, so code that uses 0 or 1 directly still reaches them. */
export function reserveProtocolPipes(): Readable {
  const { stdin } = process;
  // The substitute stays open until the real stdin ends, since some libraries exit when stdin does.
  const silent = Object.assign(new Readable({ read() {} }), { fd: STDIN });
  stdin.once('end', () => silent.push(null));
  Object.defineProperty(process, 'stdin', { get: () => silent });

  let stdout = stdoutSubstitute();
  const get = () => {
    // `stream.pipeline(…, process.stdout)` ends the substitute, so the next user needs a new one.
    if (!stdout.writable) stdout = stdoutSubstitute();
    return stdout;
  };
  Object.defineProperty(process, 'stdout', { get });
  // The console would keep the first substitute, even once that has ended.
  Reflect.set(console, '_stdout', process.stderr);
  // This one method is behind `spawn`, `exec`, `execFile` and `fork`.
  patchLauncher(ChildProcess.prototype, 'spawn');
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) patchLauncher(childProcess, name);
  syncBuiltinESMExports();
  return stdin;
}

function stdoutSubstitute(): Writable {
  const stream = new Writable({
    write(chunk, _, done) {
      process.stderr.write(chunk);
      done();
    },
  });
  return Object.assign(stream, { fd: STDERR });
}

function patchLauncher(owner: object, name: string): void {
  const launch: Launcher = Reflect.get(owner, name);
  Reflect.set(owner, name, function (this: unknown, ...args: unknown[]) {
    return launch.apply(this, args.map(withoutPipes));
  });
}

/** A child that would inherit stdin gets none, and one that would inherit stdout gets stderr. */
function withoutPipes(options: unknown): unknown {
  if (!isObject(options)) return options;
  const stdio = options.stdio === 'inherit' ? [STDIN, 1, STDERR] : options.stdio;
  if (!Array.isArray(stdio)) return options;
  const diverted = stdio.map((target, index) => {
    const descriptor = target === 'inherit' ? index : (target?.fd ?? target);
    return descriptor === STDIN ? 'ignore' : descriptor === 1 ? STDERR : target;
  });
  return { ...options, stdio: diverted };
}
