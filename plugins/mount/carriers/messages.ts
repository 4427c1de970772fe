// Turns what a server sends into JSON-RPC messages, within the same bounds on every transport.
import { isUtf8 } from 'node:buffer';
import { type Download, decodeText, isSafeToParse, type NetworkError, parseJson } from 'flowforge-mcp';
import { isJson, type Json } from '../json.js';
import { NoAnswer } from '../no-answer.js';
import type { Target } from './carrier.js';

/** Of a longer batch, only the answers are read. */
const MOST_IN_A_BATCH = 100;
const EDGE = 200;
// Serializers put a response's id either before its result or after it.
const ID_FIRST = /^[^{]*\{[^{]*?"id"\s*:\s*(\d+)[^{]*"(?:result|error)"/;
const ID_LAST = /"id"\s*:\s*(\d+)[^{}]*\}[^{}]*$/;
const NOTHING: Buffer = Buffer.alloc(0);

/** A message that was not read. */
export class Unreadable extends NoAnswer {
  /** The request that it answers, if its first or last characters tell. */
  readonly id: number | undefined;

  constructor(message: string, head = '', tail = '') {
    super('broken', message);
    const [, id] = ID_FIRST.exec(head.slice(0, EDGE)) ?? ID_LAST.exec(tail.slice(-EDGE)) ?? [];
    this.id = id === undefined ? undefined : Number(id);
  }
}

/** Collects one message after another, within `limits.downloadBytes`. */
export class MessageBuffer {
  private readonly download: Download;
  private head = NOTHING;
  private tail = NOTHING;

  /** `onDropped` hears at once of a message that is not being kept. */
  constructor(
    private readonly target: Target,
    onDropped?: (reason: NetworkError) => void,
  ) {
    this.download = target.budget.open(target.messageBytes, onDropped);
  }

  add(chunk: Buffer): void {
    this.download.add(chunk);
    if (this.head.length < EDGE) this.head = join(this.head, chunk);
    this.tail = chunk.length < EDGE ? join(this.tail.subarray(-EDGE), chunk) : chunk;
  }

  /** Ends the message, and gives its text. Throws `Unreadable`. */
  take(contentType?: string): string {
    const { head, tail } = this;
    const refuse = (why: string) =>
      new Unreadable(why, head.toString('latin1', 0, EDGE), tail.subarray(-EDGE).toString('latin1'));
    let bytes: Buffer;
    try {
      bytes = this.download.take();
    } catch (error) {
      throw refuse(whyDropped(error as NetworkError, this.target));
    } finally {
      this.clear();
    }
    // MCP requires UTF-8, and some frameworks label it as Latin-1.
    const text = isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : decodeText(bytes, contentType);
    if (text === undefined) throw refuse('it sent a message that is not UTF-8');
    return text;
  }

  clear(): void {
    this.download.clear();
    this.head = NOTHING;
    this.tail = NOTHING;
  }
}

export function whyDropped({ code, message }: NetworkError, { messageBytes }: Target): string {
  return code === 'TOO_LARGE' ? `it sent a message of more than ${messageBytes} bytes` : message;
}

/** The messages in a text, with their numbers exact, or `undefined` if it is not JSON. Throws `Unreadable`. */
export function parseMessages(text: string, { messageBytes }: Target): Json[] | undefined {
  if (!isSafeToParse(text, messageBytes)) {
    const why = `it sent a message of so many values that it would take far more than ${messageBytes} bytes`;
    throw new Unreadable(why, text, text);
  }
  let value: unknown;
  try {
    value = parseJson(text.trim());
  } catch {
    return undefined;
  }
  const messages = (Array.isArray(value) ? value : [value]).filter(isJson);
  return messages.filter(({ method }, index) => index < MOST_IN_A_BATCH || method === undefined);
}

function join(first: Buffer, second: Buffer): Buffer {
  return first.length === 0 ? second : Buffer.concat([first, second]);
}
