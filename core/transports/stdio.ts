import type { Readable, Writable } from 'node:stream';
import {
  type JSONRPCMessage,
  type JSONRPCRequest,
  type JSONRPCResponse,
  ProtocolErrorCode,
  type RequestId,
  type Transport,
} from '@modelcontextprotocol/server';
import type { Sender } from '../model/invocation.js';
import { CODES, Failure } from '../model/outcome.js';
import { cancelledIdOf } from '../protocol/cancel.js';
import { allowanceOf, allowances } from '../protocol/connection.js';
import { serveClient } from '../protocol/listens.js';
import type { Runtime } from '../protocol/runtime.js';
import { Workload, within } from '../time/deadline.js';
import { Intake } from './intake.js';
import { idAtEdge, LineReader, startsAnswer } from './lines.js';
import {
  checkBatch,
  cutOff,
  errorMessage,
  idInUse,
  isRequest,
  type Limits,
  parseMessage,
  toMessage,
  tooLarge,
} from './message.js';
import { Pacer } from './pacer.js';
import { type Batch, LineWriter } from './stdio-output.js';

export interface Pipes {
  readonly input: Readable;
  readonly output: Writable;
  onDisconnect(): void;
}

const LAST_WITH_BATCHES = '2025-03-26';
const MOST_WAITING = 1000;
// For the answers to calls that limits.shutdownMs has cut off.
const GRACE_MS = 250;

/** Serves one client of either era. `close` first answers what was asked, for up to `limits.shutdownMs`. */
export function serveOverStdio(runtime: Runtime, limits: Limits, pipes: Pipes): { close(): Promise<void> } {
  const wire = new StdioWire(runtime, limits, pipes);
  const sender: Sender = { headers: () => ({}) };
  allowances.set(sender, allowanceOf(limits.keptBytes));
  const served = serveClient(runtime, wire, sender);
  return {
    async close() {
      await within(limits.shutdownMs, wire.drain(), () => {});
      await served.close();
    },
  };
}

/** The SDK's own stdio transport drops running calls when stdin ends, and closes on a long line. */
class StdioWire implements Transport {
  onmessage: Transport['onmessage'];
  onclose: Transport['onclose'];
  private readonly owed = new Map<RequestId, { readonly batch?: Batch; release(): void }>();
  private readonly asked = new Set<RequestId>();
  private readonly work = new Workload();
  private readonly intake: Intake;
  private readonly lines: LineReader;
  private readonly writer: LineWriter;
  private readonly pacer = new Pacer(() => this.writer.backlog());
  private waitingBytes = 0;
  private takesBatches = false;
  private draining = false;

  constructor(
    private readonly runtime: Runtime,
    private readonly limits: Limits,
    private readonly pipes: Pipes,
  ) {
    this.intake = new Intake(limits);
    this.writer = new LineWriter(pipes.output, limits, runtime.log);
    this.lines = new LineReader(limits.messageBytes, {
      onLine: (line) => this.receive(line),
      onOverlong: (head, tail) => {
        const refusal = tooLarge(limits, idAtEdge(head, tail));
        // The question fails, so that its call need not wait for an answer that has come and gone.
        if (startsAnswer(head)) this.pass(errorMessage(refusal));
        else this.refuse(refusal);
      },
    });
  }

  async start(): Promise<void> {
    const { input, output, onDisconnect } = this.pipes;
    input.on('data', this.read).on('error', onDisconnect);
    input.on('end', () => {
      this.lines.endLine();
      onDisconnect();
    });
    output.on('error', () => {
      for (const id of this.owed.keys()) this.settle(id);
      onDisconnect();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (!('method' in message)) return this.settle(message.id, message);
    if ('id' in message) this.asked.add(message.id);
    // The SDK says so when it gives up waiting for an answer.
    else this.asked.delete(cancelledIdOf(message) as RequestId);
    this.writer.interject(message);
    if (this.draining) this.withdrawQuestions();
  }

  /** Stops reading, and resolves when the client has been handed every answer. */
  async drain(): Promise<void> {
    this.draining = true;
    this.pipes.input.off('data', this.read).pause();
    this.withdrawQuestions();
    await this.work.idle();
    await this.writer.flushed();
  }

  async close(): Promise<void> {
    for (const id of this.owed.keys()) this.settle(id, cutOff(id));
    // Output that nobody reads would keep the process from exiting.
    await within<unknown>(GRACE_MS, this.writer.flushed(), () => this.pipes.output.destroy());
    this.onclose?.();
  }

  private readonly read = (chunk: Buffer) => this.lines.write(chunk);

  private receive(line: Buffer): void {
    const parsed = parseMessage(line, this.limits);
    if (Array.isArray(parsed)) this.acceptBatch(parsed, line.length);
    else this.accept(parsed, line.length);
  }

  private acceptBatch(members: unknown[], bytes: number): void {
    const refusal = this.takesBatches ? checkBatch(members) : NO_BATCHES;
    if (refusal) {
      this.refuse(refusal);
      return;
    }
    // One more than it has members, until all of them have been taken in.
    const batch: Batch = { left: 1, answers: [] };
    for (const member of members) this.accept(member, Math.ceil(bytes / members.length), batch);
    this.writer.settle(undefined, batch);
  }

  private accept(value: unknown, bytes: number, batch?: Batch): void {
    const message = value instanceof Failure ? value : toMessage(value);
    if (message instanceof Failure) this.refuse(message, batch);
    else if (!isRequest(message)) this.pass(message);
    else if (this.owed.has(message.id)) this.refuse(idInUse(), batch);
    else this.request(message, bytes, batch);
  }

  /** An answer or a notification waits for no turn. */
  private pass(message: JSONRPCMessage): void {
    if (!('method' in message)) this.asked.delete(message.id as RequestId);
    this.settle(cancelledIdOf(message));
    this.onmessage?.(message);
  }

  private request(message: JSONRPCRequest, bytes: number, batch?: Batch): void {
    const { id } = message;
    const release = this.intake.take('', message);
    if (release instanceof Failure) {
      this.refuse(release, batch);
      return;
    }
    if (message.method === 'initialize')
      this.takesBatches = String(message.params?.protocolVersion) <= LAST_WITH_BATCHES;
    const debt = { batch, release };
    if (batch) batch.left++;
    this.owed.set(id, debt);
    this.work.begin();
    this.inTurn(id, bytes, () => {
      if (this.owed.get(id) !== debt) return this.pacer.end(id);
      // A subscription is answered when it ends, and must not hold up a shutdown.
      if (message.method === 'subscriptions/listen') this.settle(id);
      this.onmessage?.(message);
    });
  }

  /** Input is read on while requests wait, since it brings answers, cancels and its own end. But not for ever. */
  private inTurn(id: RequestId, bytes: number, start: () => void): void {
    const { input } = this.pipes;
    const isFull = () => this.pacer.waiting > MOST_WAITING || this.waitingBytes > this.limits.bufferBytes;
    this.waitingBytes += bytes;
    this.pacer.add(id, () => {
      this.waitingBytes -= bytes;
      if (input.isPaused() && !this.draining && !isFull()) input.resume();
      start();
    });
    if (isFull()) input.pause();
  }

  private refuse(bad: Failure, batch?: Batch): void {
    this.runtime.audit.record({
      outcome: bad.kind === 'unavailable' ? bad.kind : 'invalid_request',
      reason: bad.message,
      started: performance.now(),
    });
    if (batch) batch.left++;
    this.writer.settle(errorMessage(bad), batch);
    // Refusals wait for no turn, so reading does.
    const { input } = this.pipes;
    const backlog = input.isPaused() ? undefined : this.writer.backlog();
    if (backlog) input.pause();
    void backlog?.then(() => this.draining || input.resume());
  }

  private settle(id: RequestId | undefined, answer?: JSONRPCResponse): void {
    const debt = this.owed.get(id as RequestId);
    this.writer.settle(answer, debt?.batch);
    if (id === undefined || !debt) return;
    this.owed.delete(id);
    debt.release();
    this.pacer.end(id);
    this.work.end();
  }

  // No answer can come any more.
  private withdrawQuestions(): void {
    for (const id of this.asked) {
      this.asked.delete(id);
      this.onmessage?.({
        jsonrpc: '2.0',
        id,
        error: { code: ProtocolErrorCode.InternalError, message: 'The connection is closing.' },
      });
    }
  }
}

const NO_BATCHES = new Failure(
  'invalid_request',
  `Batches are for clients of ${LAST_WITH_BATCHES}, after initialize. Send each message on a line of its own.`,
  { code: CODES.invalidRequest },
);
