// The client's end of a bridge: lines of JSON on stdin and stdout, within bounds.
import { isUtf8 } from 'node:buffer';
import { once } from 'node:events';
import { PassThrough, type Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type CommandContext,
  ExactNumber,
  idAtEdge,
  isSafeToParse,
  LineReader,
  parseJson,
  startsAnswer,
  stringifyJson,
} from 'flowforge-mcp';
import { isJson, type Json } from '../json.js';
import { REFUSED, type RemoteHost } from './host.js';
import { INVALID_REQUEST, Relay } from './relay.js';

const MIB = 1024 * 1024;
const PARSE_ERROR = -32_700;
/** Each request takes a socket. */
const MAX_RUNNING = 1000;
const MAX_RUNNING_BYTES = 256 * MIB;
const MAX_UNREAD_BYTES = 256 * MIB;
/** Clients give up after a minute, with no word of why. */
const SIGN_IN_MS = 55_000;
/** How long the requests that are running when stdin closes may take, and then the client to read their answers. */
const DRAIN_MS = 5000;

export interface Pipes extends Pick<CommandContext, 'stream' | 'tell'> {
  readonly stdin: Readable;
  /** Ends the bridge at once. */
  readonly interrupt: AbortController;
}

/** Resolves once stdin has closed or the bridge is interrupted, and the session is over. */
export async function serveOnStdio(
  host: RemoteHost,
  { stdin, stream, tell, interrupt }: Pipes,
): Promise<void> {
  const output = new PassThrough({ encoding: 'utf8' });
  // It ends early if the client closes its end of stdout.
  const written = stream(output).catch(() => {});
  const write = (message: Json | Json[]) => {
    if (interrupt.signal.aborted || !output.writable) return;
    if (output.writableLength < MAX_UNREAD_BYTES) return void output.write(lineOf(message));
    tell(`The client has left ${MAX_UNREAD_BYTES / MIB} MiB unread, so the bridge stops.`);
    interrupt.abort();
  };
  const relay = new Relay(host, write, SIGN_IN_MS);
  const { lines } = new ClientReader(relay, write, host.upstream.messageBytes);
  stdin.on('data', (chunk: Buffer) => lines.write(chunk));
  const drained = once(stdin, 'end').then(() => {
    lines.endLine();
    return Promise.race([relay.drain(), sleep(DRAIN_MS)]);
  });
  const interrupted = once(interrupt.signal, 'abort');
  await Promise.race([drained.catch(() => {}), written, interrupted]);
  stdin.destroy();
  await relay.close();
  output.end();
  await Promise.race([written, interrupted, sleep(DRAIN_MS)]);
}

/** A response that nests too deep to write becomes an error, and any other such message is dropped. */
function lineOf(message: Json | Json[]): string {
  try {
    return `${stringifyJson(message)}\n`;
  } catch {
    const responses = [message].flat().filter(({ method }) => method === undefined);
    return responses
      .map(({ id }) => lineOf(refusal(id, REFUSED, "The host's answer nests too deep.")))
      .join('');
  }
}

/** Checks the client's lines, and gives the messages in them to the relay. */
class ClientReader {
  readonly lines: LineReader;
  private running = 0;
  private runningBytes = 0;

  constructor(
    private readonly relay: Relay,
    private readonly write: (message: Json | Json[]) => void,
    private readonly limit: number,
  ) {
    this.lines = new LineReader(limit, {
      onLine: (line) => void this.read(line),
      onOverlong: (head, tail) => this.refuseLarge(head, tail),
    });
  }

  private async read(line: Buffer): Promise<void> {
    const text = line.toString();
    if (!isSafeToParse(text, this.limit)) return this.refuseLarge(text.slice(0, 256), text.slice(-256));
    let parsed: unknown;
    try {
      parsed = parseJson(isUtf8(line) ? text.trim() : '');
    } catch {
      return this.write(refusal(undefined, PARSE_ERROR, 'The line is not JSON in UTF-8.'));
    }
    const isBatch = Array.isArray(parsed) && parsed.length > 0 && parsed.length <= MAX_RUNNING;
    const messages = isBatch ? (parsed as unknown[]) : [parsed];
    const all = await Promise.all(messages.map((one) => this.accept(one, line.length / messages.length)));
    const responses = all.filter((response) => response !== undefined);
    if (responses[0]) this.write(isBatch ? responses : responses[0]);
  }

  private async accept(message: unknown, bytes: number): Promise<Json | undefined> {
    if (!isJson(message)) return notJsonRpc(undefined);
    const { id, method } = message;
    if (id !== undefined && !isId(id)) return notJsonRpc(undefined);
    if (method === undefined ? !('result' in message || 'error' in message) : typeof method !== 'string')
      return notJsonRpc(id);
    const isRequest = method !== undefined && id !== undefined;
    if (isRequest && (this.running >= MAX_RUNNING || this.runningBytes + bytes > MAX_RUNNING_BYTES))
      return refusal(id, REFUSED, 'Too many requests are running on the bridge. Wait for some to end.');
    if (!isRequest) return this.relay.receive(message);
    this.running++;
    this.runningBytes += bytes;
    const response = await this.relay.receive(message);
    this.running--;
    this.runningBytes -= bytes;
    return response;
  }

  private refuseLarge(head: string, tail: string): void {
    const message = `The message is too large for the bridge, which takes ${this.limit / MIB} MiB. Send less.`;
    const response = refusal(idAtEdge(head, tail), INVALID_REQUEST, message);
    // An answer that is too large fails its question, or the call would wait for it for ever.
    if (startsAnswer(head)) void this.relay.receive(response);
    else this.write(response);
  }
}

function isId(id: unknown): boolean {
  return typeof id === 'string' || typeof id === 'number' || id instanceof ExactNumber;
}

function notJsonRpc(id: unknown): Json {
  return refusal(id, INVALID_REQUEST, 'The line is not a JSON-RPC message.');
}

function refusal(id: unknown, code: number, message: string): Json {
  return { jsonrpc: '2.0', id, error: { code, message } };
}
