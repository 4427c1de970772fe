import { isJsonContentType, readRequestBody } from '@modelcontextprotocol/server';
import Negotiator from 'negotiator';
import { Failure } from '../../model/outcome.js';
import { type Limits, parseMessage, tooLarge } from '../message.js';
import { refuse } from './refusal.js';

const JSON_TYPE = 'application/json';
const STREAM_TYPE = 'text/event-stream';
const BOTH = { json: true, stream: true };

/** Reads and parses a POST's body, once. One past the limit is refused without being read whole. */
export async function readBody(request: Request, limits: Limits): Promise<{ body: unknown } | Failure> {
  if (!isJsonContentType(request.headers.get('content-type')))
    return refuse(415, `Send Content-Type: ${JSON_TYPE}.`);
  const length = request.headers.get('content-length');
  // A declared length is enforced by the HTTP server, and reading by it needs no stream.
  const reading =
    length !== null && Number(length) <= limits.messageBytes
      ? request.text()
      : readRequestBody(request, limits.messageBytes).then((read) => (read.tooLarge ? undefined : read.text));
  const text = await reading.catch(() => null);
  if (text === null) return refuse(400, 'The body did not arrive whole, or not within limits.requestMs.');
  if (text === undefined || text.length > limits.messageBytes) return tooLarge(limits);
  const body = parseMessage(text, limits);
  return body instanceof Failure ? body : { body };
}

/** Which forms of answer the client takes. A missing header, like a wildcard, means both. */
export function acceptedForms(request: Request): { json: boolean; stream: boolean } {
  const accept = request.headers.get('accept');
  if (!accept || accept === `${JSON_TYPE}, ${STREAM_TYPE}`) return BOTH;
  const types = new Negotiator({ headers: { accept } }).mediaTypes([JSON_TYPE, STREAM_TYPE]);
  return { json: types.includes(JSON_TYPE), stream: types.includes(STREAM_TYPE) };
}
