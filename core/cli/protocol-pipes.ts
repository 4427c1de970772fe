import childProcess, { ChildProcess } from 'node:child_process';
import { syncBuiltinESMExports } from 'node:module';
import { Readable, Writable } from 'node:stream';
import { isObject } from '../model/json.js';

type Launcher = (...args: unknown[]) => unknown;

const STDIN = 0;
const STDERR = 2;

/**
 * Keeps plugins and their children off the two pipes that carry the protocol. Node cannot move a file descriptor,
 * so code that names 0 or 1 itself still reaches them. Gives the only way left to the real stdin.
 */
export function reserveProtocolPipes(): Readable {
  const { stdin } = process;
  // It stays open until the real one ends, since some libraries exit at that.
  const silent = Object.assign(new Readable({ read() {} }), { fd: STDIN });
  stdin.once('end', () => silent.push(null));
  Object.defineProperty(process, 'stdin', { get: () => silent });

  let stdout = standIn();
  const get = () => {
    // A pipeline ends the stream that it writes to.
    if (!stdout.writable) stdout = standIn();
    return stdout;
  };
  Object.defineProperty(process, 'stdout', { get });
  // The console would keep the first stand-in, even once that has ended.
  Reflect.set(console, '_stdout', process.stderr);
  // The method serves `spawn`, `exec`, `execFile` and `fork`.
  divert(ChildProcess.prototype, 'spawn');
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) divert(childProcess, name);
  syncBuiltinESMExports();
  return stdin;
}

function standIn(): Writable {
  const stream = new Writable({
    write(chunk, _, done) {
      process.stderr.write(chunk);
      done();
    },
  });
  return Object.assign(stream, { fd: STDERR });
}

function divert(owner: object, name: string): void {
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
