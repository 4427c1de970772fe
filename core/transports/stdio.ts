// The stdio transport: one client, whose messages are lines of JSON on a pair of pipes.
import type { Readable, Writable } from 'node:stream';
import type {
  JSONRPCMessage,
  JSONRPCRequest,
  JSONRPCResponse,
  RequestId,
} from '@modelcontextprotocol/server';
import { Budget } from '../model/budget.js';
import { CODES, Failure } from '../model/outcome.js';
import { Dispatcher } from '../protocol/dispatcher.js';
import { cancelledIdOf, isRequest } from '../protocol/messages.js';
import type { Runtime } from '../protocol/runtime.js';
import { serveClient } from '../protocol/single-client.js';
import { within } from '../time/deadline.js';
import { idAtEdge, LineReader, startsAnswer } from './lines.js';
import { checkBatch, ID_IN_USE, invalid, type Limits, parseMessage, toMessage, tooLarge } from './parse.js';
import { RequestBudget } from './request-budget.js';
import { errorMessage } from './serialize.js';
import { StartQueue } from './start-queue.js';
import { type Batch, LineWriter } from './stdio-output.js';

export interface Pipes {
  readonly input: Readable;
  readonly output: Writable;
  onDisconnect(): void;
}

const LAST_WITH_BATCHES = '2025-03-26';
const NO_BATCHES = invalid(
  `Batches are for clients of ${LAST_WITH_BATCHES}, after initialize. Send each message on a line of its own.`,
);
const CLOSING = { code: CODES.internal, message: 'The connection is closing.' };
const MAX_WAITING = 1000;
// How long the errors for calls that limits.shutdownMs has cut off may take to be written.
const GRACE_MS = 250;

/** Serves one client of either era. `close` first answers what was asked, for up to `limits.shutdownMs`. */
export function serveOverStdio(runtime: Runtime, limits: Limits, pipes: Pipes): { close(): Promise<void> } {
  const transport = new StdioTransport(runtime, limits, pipes);
  const served = serveClient(runtime, transport, undefined, new Budget(limits.keptBytes));
  return { close: () => within(limits.shutdownMs, transport.drain(), () => {}).then(() => served.close()) };
}

/** The SDK's own stdio transport drops running calls when stdin ends, and closes on a long line. */
class StdioTransport extends Dispatcher {
  /** The ids of the host's own requests that the client has yet to answer. */
  private readonly questions = new Set<RequestId | undefined>();
  private readonly running: RequestBudget;
  private readonly lines: LineReader;
  private readonly writer: LineWriter;
  private readonly queue = new StartQueue(() => this.writer.backlog());
  private takesBatches = false;
  private isDraining = false;

  constructor(
    private readonly runtime: Runtime,
    private readonly limits: Limits,
    private readonly pipes: Pipes,
  ) {
    super();
    this.running = new RequestBudget(limits.runningBytes);
    this.writer = new LineWriter(pipes.output, limits, runtime.log);
    this.lines = new LineReader(limits.messageBytes, {
      onLine: (line) => this.receive(parseMessage(line, limits), line.length),
      onOverlong: (head, tail) => {
        const refusal = tooLarge(limits, idAtEdge(head, tail));
        // An overlong answer fails its question, or the call would wait for it for ever.
        if (startsAnswer(head)) this.accept(errorMessage(refusal), 0);
        else this.refuse(refusal);
      },
    });
  }

  override async start(): Promise<void> {
    const { input, output, onDisconnect } = this.pipes;
    input.on('data', this.read).on('error', onDisconnect);
    input.on('end', () => {
      this.lines.endLine();
      onDisconnect();
    });
    output.on('error', () => {
      for (const id of this.pending.keys()) this.settle(id);
      onDisconnect();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (!('method' in message)) {
      if (!this.settle(message.id, message)) this.writer.settle(message);
      return;
    }
    if ('id' in message) this.questions.add(message.id);
    // The SDK sends a cancel when it gives up waiting for an answer.
    else this.questions.delete(cancelledIdOf(message));
    this.writer.interject(message);
    if (this.isDraining) this.failQuestions();
  }

  /** Stops reading, and resolves when every answer has been written. */
  async drain(): Promise<void> {
    this.isDraining = true;
    this.pipes.input.off('data', this.read).pause();
    this.failQuestions();
    await this.work.idle();
    await this.writer.flushed();
  }

  async close(): Promise<void> {
    this.cutOffPending();
    // Output that nobody reads would keep the process from exiting.
    await within<unknown>(GRACE_MS, this.writer.flushed(), () => this.pipes.output.destroy());
    this.onclose?.();
  }

  private readonly read = (chunk: Buffer) => this.lines.write(chunk);

  private receive(line: unknown, bytes: number): void {
    if (!Array.isArray(line)) return void this.accept(toMessage(line), bytes);
    const refusal = this.takesBatches ? checkBatch(line) : NO_BATCHES;
    if (refusal) return void this.refuse(refusal);
    // The extra 1 keeps the batch open until all its members have been counted.
    const batch: Batch = { left: 1, answers: [] };
    for (const member of line) this.accept(toMessage(member), Math.ceil(bytes / line.length), batch);
    this.writer.settle(undefined, batch);
  }

  private accept(message: JSONRPCMessage | Failure, bytes: number, batch?: Batch): void {
    if (message instanceof Failure) return void this.refuse(message, batch);
    if (isRequest(message)) return void this.enqueue(message, bytes, batch);
    // Answers and notifications skip the queue.
    if (!('method' in message)) this.questions.delete(message.id);
    this.dispatch(message);
  }

  private enqueue(request: JSONRPCRequest, bytes: number, batch?: Batch): void {
    const { id, method, params } = request;
    const release = this.pending.has(id) ? ID_IN_USE : this.running.reserve(request);
    if (release instanceof Failure) return void this.refuse(release, batch);
    if (method === 'initialize') this.takesBatches = String(params?.protocolVersion) <= LAST_WITH_BATCHES;
    if (batch) batch.left++;
    const onSettled = (answer?: JSONRPCResponse) => {
      this.writer.settle(answer, batch);
      release();
      this.queue.end(id);
      if (!answer) this.resumeInput();
    };
    this.track(id, { onSettled });
    const start = () => {
      this.resumeInput();
      // A subscription is answered only when it ends, and must not hold up a shutdown.
      if (method === 'subscriptions/listen') this.settle(id);
      this.dispatch(request);
    };
    this.queue.add(id, start, bytes);
    // Reading goes on behind a shorter queue, since the input also brings answers and cancels.
    if (this.isQueueFull) this.pipes.input.pause();
  }

  private get isQueueFull(): boolean {
    return this.queue.waiting.size > MAX_WAITING || this.queue.bytes > this.limits.bufferBytes;
  }

  private resumeInput(): void {
    if (this.pipes.input.isPaused() && !this.isDraining && !this.isQueueFull) this.pipes.input.resume();
  }

  private refuse(failure: Failure, batch?: Batch): void {
    const outcome = failure.kind === 'unavailable' ? failure.kind : 'invalid_request';
    this.runtime.audit.record({}, new Failure(outcome, failure.message));
    if (batch) batch.left++;
    this.writer.settle(errorMessage(failure), batch);
    // Refusals skip the queue, so only a pause keeps them from piling up for a client that is not reading.
    const { input } = this.pipes;
    const backlog = input.isPaused() ? undefined : this.writer.backlog();
    if (backlog) input.pause();
    void backlog?.then(() => this.isDraining || input.resume());
  }

  /** Once reading has stopped, no question can get its answer. */
  private failQuestions(): void {
    for (const id of this.questions) this.accept({ jsonrpc: '2.0', id, error: CLOSING }, 0);
  }
}
