// Runs one script in a QuickJS instance of its own, and keeps the limits that the script itself could undo.
import { JSException, type JSValueHandle, QuickJS } from 'quickjs-wasi';
import type { Ending, Failure, Input, Start, Step, ToolCall, WorkerData } from '../messages.js';
import { FILE, failureOf, lineIn, SYNTAX_HINT } from './failures.js';
import { type Bridge, type Guest, install } from './globals.js';
import { calledAt, prepare } from './source.js';

const CALLS_AT_ONCE = 8;
/** For the arguments of one call, and of all that are running. */
const ARGUMENT_CHARS = 4 * 1024 * 1024;
const NAME_CHARS = 200;
const LOG_CHARS = 1024 * 1024;
const LOG_LINES = 10_000;

interface Queued {
  readonly id: number;
  readonly name: string;
  /** Kept in the sandbox, where it counts against the script's memory. */
  readonly args: JSValueHandle;
  readonly chars: number;
  readonly line: number | undefined;
}

export class Interpreter {
  private vm!: QuickJS;
  private guest!: JSValueHandle;
  private returned: JSValueHandle | undefined;
  private thrown: JSValueHandle | undefined;
  private isImplicit = false;
  private uncalled: string | undefined;
  private callCount = 0;
  private readonly queue: Queued[] = [];
  /** The size of each running call's arguments, by its id. */
  private readonly running = new Map<number, number>();
  /** The reasons of rejected promises that nothing has handled. */
  private readonly unhandled = new Map<number, { promise: JSValueHandle; reason: JSValueHandle }>();
  private readonly logged = { lines: 0, chars: 0 };
  /** A limit that was passed, which the script cannot catch. */
  private fatal: Failure | undefined;

  private constructor(
    private readonly limits: Start,
    private readonly sendLog: (line: string) => void,
  ) {}

  static async create(
    { wasm, interrupt }: WorkerData,
    start: Start,
    sendLog: (line: string) => void,
  ): Promise<Interpreter> {
    const self = new Interpreter(start, sendLog);
    self.vm = await QuickJS.create({
      wasm,
      memoryLimit: start.memoryBytes,
      timezoneOffset: 0,
      // The default writes to this process's stdout. 8 is EBADF.
      wasi: () => ({ fd_write: () => 8 }),
      interruptHandler: () => self.fatal !== undefined || Atomics.load(interrupt, 0) !== 0,
      onUnhandledRejection: self.trackRejection.bind(self),
    });
    return self;
  }

  step(input: Input): Step {
    let ending: Ending | undefined;
    let calls: ToolCall[] = [];
    try {
      if ('code' in input) this.start(input.code);
      else {
        this.running.delete(input.id);
        const args = [input.id, input.isError, input.text].map((value) => this.vm.hostToHandle(value));
        this.invoke('answer', ...args);
        for (const handle of args) handle.dispose();
      }
      this.vm.executePendingJobs();
      ending = this.ending();
      if (!ending) calls = this.nextCalls();
    } catch (error) {
      ending = { failure: this.failureFrom(error as Error) };
    }
    if (this.fatal) ending = { failure: this.fatal };
    return { ending, calls, bytes: this.vm.getLinearMemorySize() };
  }

  private start(code: string): void {
    const { vm } = this;
    const { text, isImplicit, uncalled } = prepare(code);
    const bridge = vm.newObject();
    const functions: Record<keyof Bridge, (first: JSValueHandle, second: JSValueHandle) => unknown> = {
      call: (name, args) => this.enqueue(name, args),
      log: (line) => this.log(line),
      finish: (returned) => {
        this.returned = returned.dup();
      },
      fail: (thrown) => {
        this.thrown = thrown.dup();
      },
    };
    for (const [name, run] of Object.entries(functions)) {
      const callback = (first = vm.undefined, second = vm.undefined) => vm.hostToHandle(run(first, second));
      bridge.setProp(name, vm.newFunction(name, callback));
    }
    this.guest = vm.callFunction(
      vm.evalCode(`(${install})`),
      vm.undefined,
      bridge,
      vm.hostToHandle(this.limits.hasSearch),
    );
    this.isImplicit = isImplicit;
    this.uncalled = uncalled;
    this.invoke('run', vm.evalCode(text, FILE));
  }

  private invoke(method: keyof Guest, ...args: JSValueHandle[]): JSValueHandle {
    return this.vm.callFunction(this.guest.getProp(method), this.vm.undefined, ...args);
  }

  /** A script that has returned still waits for the calls that it did not await. */
  private ending(): Ending | undefined {
    const { returned, thrown, unhandled, limits, uncalled } = this;
    if (thrown) return { failure: this.describe(thrown) };
    if (this.queue.length + this.running.size > 0) return undefined;
    const [rejection] = unhandled.values();
    if (rejection) return { failure: this.describe(rejection.reason) };
    if (!returned) return { failure: { message: 'It waits for a promise that nothing will settle.' } };
    if (!returned.isString && uncalled && this.logged.lines === 0)
      return {
        failure: failureOf(
          `${uncalled}() is never called. To run it, end with: return ${uncalled}()`,
          undefined,
        ),
      };
    if (!returned.isString) return {};
    const chars = returned.length - 1;
    if (chars <= limits.outputChars)
      return { returned: returned.toString().slice(1), isImplicit: this.isImplicit };
    const message = `It returned ${chars} characters, over limits.resultBytes (${limits.outputChars}). Return less.`;
    return { failure: { message } };
  }

  private enqueue(name: JSValueHandle, args: JSValueHandle): number | string {
    const { calls } = this.limits;
    if (!name.isString || name.length > NAME_CHARS) return 'No tool has this name.';
    if (!args.isString || args.length > ARGUMENT_CHARS)
      return `The arguments are over ${ARGUMENT_CHARS} characters. Send less at a time.`;
    const line = lineIn(this.vm.evalCode('new Error().stack').consume(String));
    if (++this.callCount <= calls)
      this.queue.push({
        id: this.callCount,
        name: name.toString(),
        args: args.dup(),
        chars: args.length,
        line,
      });
    else
      this.fatal ??= {
        message: `It needs more than ${calls} calls (code.calls). Do less in one script.`,
        line,
      };
    return this.callCount;
  }

  private nextCalls(): ToolCall[] {
    const { queue, running } = this;
    const calls: ToolCall[] = [];
    for (let [next] = queue; next && running.size < CALLS_AT_ONCE; [next] = queue) {
      if ([...running.values()].reduce((sum, chars) => sum + chars, next.chars) > ARGUMENT_CHARS) break;
      queue.shift();
      running.set(next.id, next.chars);
      calls.push({ id: next.id, name: next.name, line: next.line, args: next.args.consume(String) });
    }
    return calls;
  }

  private log(line: JSValueHandle): void {
    const { logged } = this;
    const room = LOG_CHARS - logged.chars;
    if (room < 0 || !line.isString) return;
    const isLast = ++logged.lines > LOG_LINES || line.length > room;
    logged.chars += isLast ? LOG_CHARS + 1 : line.length;
    this.sendLog(isLast ? `${line.toString().slice(0, room)}… (cut: the log is full)` : line.toString());
  }

  private trackRejection(promise: JSValueHandle, reason: JSValueHandle, isHandled: boolean): void {
    for (const handle of Object.values(this.unhandled.get(promise.identity) ?? {})) handle.dispose();
    if (isHandled) this.unhandled.delete(promise.identity);
    else this.unhandled.set(promise.identity, { promise: promise.dup(), reason: reason.dup() });
  }

  private describe(thrown: JSValueHandle): Failure {
    const stack = thrown.isError ? thrown.getProp('stack').toString() : '';
    const line = lineIn(stack) ?? (this.invoke('lineOf', thrown).toNumber() || undefined);
    const message = this.invoke('describe', thrown).toString();
    const called = line && message === 'TypeError: not a function' ? calledAt(this.limits.code, line) : [];
    return failureOf(called.length > 0 ? `${message}. The line calls ${called.join(', ')}` : message, line);
  }

  private failureFrom(error: Error & { loc?: { line: number } }): Failure {
    const line = error instanceof JSException ? lineIn(error.stack) : error.loc?.line;
    const message = /out of memory/.test(error.message)
      ? `It ran out of memory (code.memoryBytes is ${this.limits.memoryBytes}). Keep less at a time.`
      : `${error.name}: ${error.message}${error.name === 'SyntaxError' ? `. ${SYNTAX_HINT}` : ''}`;
    return failureOf(message, line);
  }
}
