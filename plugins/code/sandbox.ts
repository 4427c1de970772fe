// The host's side of the worker thread that runs one script.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import type { Input, Output, Step, WorkerData } from './messages.js';
import { MIB } from './options.js';

// Node's types leave it out.
declare const WebAssembly: { compile(bytes: Uint8Array): Promise<object> };

/** How long a script has to notice an interrupt, and so give its line. A built-in function may never notice. */
const INTERRUPT_MS = 200;
const IDLE_THREADS = 4;
const IDLE_MS = 30_000;
/** A thread frees a script's memory only at its next garbage collection, so after a large one it is not used again. */
const REUSABLE_BYTES = 8 * MIB;
/** About what a thread takes by itself. */
const THREAD_BYTES = 16 * MIB;

const { resolve } = createRequire(import.meta.url);
let wasm: Promise<object> | undefined;
/** Starting a thread costs more than most scripts, so a few are kept. Each script gets a new WebAssembly instance. */
const idle = new Set<Sandbox>();

export class Sandbox {
  private readonly worker: Worker;
  private readonly interrupt = new Int32Array(new SharedArrayBuffer(4));
  private last: Step | undefined;
  /** Once the thread is gone or given up: how its script ends. */
  private lost: Step | undefined;
  private idleTimer: NodeJS.Timeout | undefined;
  private onStep: ((step: Step) => void) | undefined;
  private onLog: ((line: string) => void) | undefined;

  static async open(onLog: (line: string) => void): Promise<Sandbox> {
    wasm ??= readFile(resolve('#code/quickjs.wasm')).then(WebAssembly.compile);
    const compiled = await wasm;
    const [kept] = idle;
    const sandbox = kept ?? new Sandbox(compiled);
    idle.delete(sandbox);
    clearTimeout(sandbox.idleTimer);
    sandbox.onLog = onLog;
    sandbox.worker.ref();
    // So that the start of a thread does not count against the script's time.
    if (!kept) await once(sandbox.worker, 'message');
    return sandbox;
  }

  private constructor(wasm: object) {
    const workerData: WorkerData = { wasm, interrupt: this.interrupt };
    const resourceLimits = { maxOldGenerationSizeMb: 256 };
    this.worker = new Worker(resolve('#code/worker'), { workerData, resourceLimits, env: {}, execArgv: [] })
      .on('message', (output: Output) => ('log' in output ? this.onLog?.(output.log) : this.onStep?.(output)))
      .on('error', ({ message }) => this.lose(message))
      .on('exit', () => this.lose('Its thread has ended.'));
  }

  /** About how much memory it holds. */
  get bytes(): number {
    return THREAD_BYTES + (this.last?.bytes ?? 0);
  }

  /** Runs the script until it has ended or needs an answer. `signal` makes it fail. */
  async step(input: Input, signal: AbortSignal): Promise<Step> {
    signal.throwIfAborted();
    if (this.lost) return this.lost;
    let timer: NodeJS.Timeout | undefined;
    const stop = () => {
      Atomics.store(this.interrupt, 0, 1);
      timer = setTimeout(() => this.lose('It was interrupted.'), INTERRUPT_MS);
    };
    signal.addEventListener('abort', stop);
    this.last = await new Promise<Step>((resolve) => {
      this.onStep = resolve;
      this.worker.postMessage(input);
    });
    signal.removeEventListener('abort', stop);
    clearTimeout(timer);
    return this.last;
  }

  async close(): Promise<void> {
    const { last, worker } = this;
    this.onLog = this.onStep = this.last = undefined;
    const isReusable =
      last?.ending && last.bytes <= REUSABLE_BYTES && !this.lost && !Atomics.load(this.interrupt, 0);
    if (!isReusable || idle.size >= IDLE_THREADS) return void (await worker.terminate());
    idle.add(this);
    this.idleTimer = setTimeout(() => idle.delete(this) && worker.terminate(), IDLE_MS).unref();
    worker.unref();
  }

  private lose(message: string): void {
    this.lost ??= { calls: [], bytes: 0, ending: { failure: { message } } };
    idle.delete(this);
    this.onStep?.(this.lost);
  }
}
