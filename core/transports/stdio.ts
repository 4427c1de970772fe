import type { Readable, Writable } from 'node:stream';
import {
  type JSONRPCMessage,
  ProtocolErrorCode,
  parseJSONRPCMessage,
  type RequestId,
  type Transport,
} from '@modelcontextprotocol/server';
import { Failure } from '../model/outcome.js';
import { serveClient } from '../protocol/listens.js';
import type { Runtime } from '../protocol/runtime.js';
import { Workload, within } from '../time/deadline.js';
import { LineReader } from './lines.js';
import {
  cancelledIdOf,
  cutOff,
  errorMessage,
  type Limits,
  notJsonRpc,
  parseMessage,
  requestIdOf,
  serialize,
  tooLarge,
} from './message.js';

export interface Pipes {
  readonly input: Readable;
  readonly output: Writable;
  onDisconnect(): void;
}

// Clients write the id before the params or after them, so one end of an overlong message has it.
const ID = String.raw`"id"\s*:\s*(-?\d{1,15}|"[\w.:-]*")`;
const LEADING_ID = new RegExp(String.raw`^\s*\{[^{[]*?${ID}`);
const TRAILING_ID = new RegExp(String.raw`${ID}[^}\]]*\}\s*$`);

/** Serves one client of either era. `close` first answers what was asked, for up to `limits.shutdownMs`. */
export function serveOverStdio(runtime: Runtime, limits: Limits, pipes: Pipes): { close(): Promise<void> } {
  const wire = new StdioWire(runtime, limits, pipes);
  const served = serveClient(runtime, wire);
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
  private readonly owed = new Set<RequestId>();
  private readonly asked = new Set<RequestId>();
  private readonly work = new Workload();
  private readonly lines: LineReader;
  private draining = false;

  constructor(
    private readonly runtime: Runtime,
    private readonly limits: Limits,
    private readonly pipes: Pipes,
  ) {
    this.lines = new LineReader(limits.messageBytes, {
      onLine: (line) => this.receive(line),
      onOverlong: (head, tail) => this.refuse(tooLarge(limits, idAtEdge(head, tail))),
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
      for (const id of this.owed) this.settle(id);
      onDisconnect();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const { input, output } = this.pipes;
    // A client that has stopped reading gets no more notices, and is not read either.
    const isBackedUp = output.writableLength > this.limits.bufferBytes;
    if (isBackedUp && !input.isPaused()) {
      input.pause();
      // Not 'drain', which never comes if the limit is below the stream's own high-water mark.
      output.write('', () => this.draining || input.resume());
    }
    if (isBackedUp && !('id' in message)) return;
    output.write(`${serialize(message)}\n`);
    const question = requestIdOf(message);
    if (question !== undefined) this.asked.add(question);
    else if ('id' in message) this.settle(message.id);
    if (this.draining) this.withdrawQuestions();
  }

  /** Stops reading, and resolves when every request has its answer. */
  drain(): Promise<void> {
    this.draining = true;
    this.pipes.input.off('data', this.read).pause();
    this.withdrawQuestions();
    return this.work.idle();
  }

  async close(): Promise<void> {
    for (const id of this.owed) void this.send(cutOff(id));
    await within(1000, new Promise((resolve) => this.pipes.output.write('', resolve)), () => {});
    this.onclose?.();
  }

  private readonly read = (chunk: Buffer) => this.lines.write(chunk);

  private receive(line: string): void {
    const message = parseLine(line, this.limits);
    if (message instanceof Failure) {
      this.refuse(message);
      return;
    }
    const id = requestIdOf(message);
    if (!('method' in message)) this.asked.delete(message.id as RequestId);
    else if (id !== undefined && message.method !== 'subscriptions/listen' && !this.owed.has(id)) {
      this.owed.add(id);
      this.work.begin();
    }
    this.settle(cancelledIdOf(message));
    this.onmessage?.(message);
  }

  private refuse(bad: Failure): void {
    this.runtime.audit.record({
      outcome: 'invalid_request',
      reason: bad.message,
      started: performance.now(),
    });
    void this.send(errorMessage(bad));
  }

  private settle(id: RequestId | undefined): void {
    if (id !== undefined && this.owed.delete(id)) this.work.end();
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

function parseLine(line: string, limits: Limits): JSONRPCMessage | Failure {
  const parsed = parseMessage(line, limits);
  if (parsed instanceof Failure) return parsed;
  try {
    return parseJSONRPCMessage(parsed);
  } catch {
    return notJsonRpc(parsed);
  }
}

function idAtEdge(head: string, tail: string): RequestId | undefined {
  const id = (LEADING_ID.exec(head) ?? TRAILING_ID.exec(tail))?.[1];
  if (id === undefined) return undefined;
  return id.startsWith('"') ? id.slice(1, -1) : Number(id);
}
