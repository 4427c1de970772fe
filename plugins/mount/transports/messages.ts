// Turns what a server sends into JSON-RPC messages, within the same bounds on every transport.
import { isUtf8 } from 'node:buffer';
import { type Download, decodeText, isSafeToParse, type NetworkError, parseJson } from 'flowforge-mcp';
import { isJson, type Json } from '../json.js';
import { NoAnswer } from '../no-answer.js';
import type { UpstreamSettings } from '../upstream-settings.js';

/** Past this many messages in one batch, only responses are read. */
const MAX_BATCH_SIZE = 100;
/** How much of each end of an oversized message is kept, to find its id. */
const EDGE_LENGTH = 500;
/**
 * Matches the start of a response, on a line or in an event, and captures the fields before its `result` or `error`.
 */
const ANSWER = /^(?:\xef\xbb\xbf)?(?:data:)?[ \t\ufeff[]*\{([^{]*)"(?:result|error)"\s*:/m;
// Serializers put an answer's id either before its result or after it.
const ID_FIRST = /"id"\s*:\s*"?(\d+)/;
const ID_LAST = /"id"\s*:\s*"?(\d+)[^{}]*\}[^{}]*$/;
const MESSAGE_FIELDS = ['jsonrpc', 'method', 'result', 'error'];
const NOTHING: Buffer = Buffer.alloc(0);

/** A message was dropped, because it is too large or not UTF-8. */
export class UnreadableMessage extends NoAnswer {
  /** `id` is the request that it answers, if that can be told. */
  constructor(
    message: string,
    readonly id: number | undefined,
  ) {
    super('broken', message);
  }
}

/** Collects one message after another, within `limits.downloadBytes`. */
export class MessageBuffer {
  readonly download: Download;
  private head = NOTHING;
  private tail = NOTHING;

  /** `onDropped` is called as soon as a message exceeds a limit, before it has ended. */
  constructor(
    private readonly upstream: UpstreamSettings,
    onDropped?: (reason: NetworkError) => void,
  ) {
    this.download = upstream.budget.open(upstream.messageBytes, onDropped);
  }

  add(chunk: Buffer): void {
    this.download.add(chunk);
    if (this.head.length < EDGE_LENGTH) this.head = join(this.head, chunk);
    this.tail = chunk.length < EDGE_LENGTH ? join(this.tail.subarray(-EDGE_LENGTH), chunk) : chunk;
  }

  /** Ends the message, and gives its bytes. Throws `UnreadableMessage`. */
  take(): Buffer {
    try {
      return this.download.take();
    } catch (error) {
      const id = idAtEdges(
        this.head.toString('latin1', 0, EDGE_LENGTH),
        this.tail.subarray(-EDGE_LENGTH).toString('latin1'),
      );
      throw new UnreadableMessage(whyDropped(error as NetworkError, this.upstream), id);
    } finally {
      this.clear();
    }
  }

  clear(): void {
    this.download.clear();
    this.head = NOTHING;
    this.tail = NOTHING;
  }
}

export function whyDropped({ code, message }: NetworkError, { messageBytes }: UpstreamSettings): string {
  return code === 'TOO_LARGE' ? `it sent a message of more than ${messageBytes} bytes` : message;
}

/** Decodes and parses. Undecodable bytes throw if they hold a message with an id, and otherwise give `undefined`. */
export function readMessages(
  bytes: Buffer,
  upstream: UpstreamSettings,
  contentType?: string,
): Json[] | undefined {
  // MCP requires UTF-8, and some frameworks label it as Latin-1.
  const text = isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : decodeText(bytes, contentType);
  if (text !== undefined) return parseMessages(text, upstream);
  // A lossy decoding is used only to find the message's id.
  const awaited = parseMessages(bytes.toString(), upstream)?.find(({ id }) => id !== undefined);
  if (!awaited) return undefined;
  const isAnswer = awaited.method === undefined && typeof awaited.id !== 'object';
  throw new UnreadableMessage(
    'it sent a message that is not UTF-8',
    isAnswer ? Number(awaited.id) : undefined,
  );
}

/** The messages in a text, with their numbers exact, or `undefined` if it is not JSON. Throws `UnreadableMessage`. */
export function parseMessages(text: string, { messageBytes }: UpstreamSettings): Json[] | undefined {
  if (!isSafeToParse(text, messageBytes)) {
    const why = `it sent a message of so many values that it would take far more than ${messageBytes} bytes`;
    throw new UnreadableMessage(why, idAtEdges(text.slice(0, EDGE_LENGTH), text.slice(-EDGE_LENGTH)));
  }
  let value: unknown;
  try {
    value = parseJson(text.trim());
  } catch {
    return undefined;
  }
  const messages = (Array.isArray(value) ? value : [value]).filter(isMessage);
  return messages.filter(({ method }, index) => index < MAX_BATCH_SIZE || method === undefined);
}

/** A server's log line may be JSON too, and have an `id`. */
function isMessage(value: unknown): value is Json {
  return isJson(value) && MESSAGE_FIELDS.some((field) => field in value);
}

/** The id of an answer that is too large to parse, from its first and last characters. */
function idAtEdges(head: string, tail: string): number | undefined {
  const fields = ANSWER.exec(head)?.[1];
  const id = fields === undefined ? undefined : (ID_FIRST.exec(fields) ?? ID_LAST.exec(tail))?.[1];
  return id === undefined ? undefined : Number(id);
}

function join(first: Buffer, second: Buffer): Buffer {
  return first.length === 0 ? second : Buffer.concat([first, second]);
}
