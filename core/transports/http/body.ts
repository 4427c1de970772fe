// Reads an HTTP request's body within the limits, and its `Accept` header.
import { isJsonContentType } from '@modelcontextprotocol/server';
import Negotiator from 'negotiator';
import { Failure } from '../../model/outcome.js';
import { type Limits, parseMessage, tooLarge } from '../parse.js';
import { refuse } from './refusal.js';

const JSON_TYPE = 'application/json';
const STREAM_TYPE = 'text/event-stream';
const BOTH = { json: true, stream: true };
// A body up to this size is not counted: a socket's buffers hold as much, and cancels and answers must always get in.
const SMALL_BYTES = 64 * 1024;

/** Counts a body against `limits.runningBytes` while it arrives, and gives the function that frees it. */
type Reserve = (bytes: number) => (() => void) | Failure;

/** The JSON value of a POST to the MCP endpoint, or a `Failure`. */
export async function readBody(request: Request, limits: Limits, reserve: Reserve): Promise<unknown> {
  if (!isJsonContentType(request.headers.get('content-type')))
    return refuse(415, `Send Content-Type: ${JSON_TYPE}.`);
  const bytes = await readBytes(request, limits, reserve);
  return bytes instanceof Failure ? bytes : parseMessage(bytes, limits);
}

/** Reads a body. One past the limit is refused without being read whole. */
export async function readBytes(
  request: Request,
  limits: Limits,
  reserve: Reserve,
): Promise<Uint8Array | Failure> {
  const length = request.headers.get('content-length');
  if (Number(length) > limits.messageBytes) return tooLarge(limits);
  const release = Number(length) > SMALL_BYTES ? reserve(Number(length)) : undefined;
  if (release instanceof Failure) return release;
  // A declared length is enforced by the HTTP server, and reading by it needs no stream.
  const reading = length === null ? readUpTo(limits.messageBytes, request, reserve) : request.arrayBuffer();
  const bytes = await reading.catch(() => undefined);
  release?.();
  if (bytes instanceof Failure) return bytes;
  if (!bytes) return refuse(400, 'The body did not arrive whole, or not within limits.requestMs.');
  if (bytes.byteLength > limits.messageBytes) return tooLarge(limits);
  return bytes instanceof Uint8Array ? bytes : new Uint8Array(bytes);
}

/** Stops once it is past the limit. Cancelling the rest would close the connection before the refusal. */
async function readUpTo(limit: number, { body }: Request, reserve: Reserve): Promise<Uint8Array | Failure> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  let room: ReturnType<Reserve> | undefined;
  try {
    for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > limit) break;
      if (size > SMALL_BYTES) room ??= reserve(limit);
      if (room instanceof Failure) return room;
    }
    return Buffer.concat(chunks);
  } finally {
    if (typeof room === 'function') room();
  }
}

/** Which forms of answer the client takes. A missing header, like a wildcard, means both. */
export function acceptedForms(request: Request): { json: boolean; stream: boolean } {
  const accept = request.headers.get('accept');
  if (!accept || accept === `${JSON_TYPE}, ${STREAM_TYPE}`) return BOTH;
  const types = new Negotiator({ headers: { accept } }).mediaTypes([JSON_TYPE, STREAM_TYPE]);
  return { json: types.includes(JSON_TYPE), stream: types.includes(STREAM_TYPE) };
}
