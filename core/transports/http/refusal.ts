// Refuses an HTTP request with a status and a JSON-RPC error.
import { Failure, type FailureDetails, type FailureKind } from '../../model/outcome.js';
import { wireText } from '../../model/wire-text.js';
import { errorMessage } from '../serialize.js';

/** What a route gives. The router audits a `Failure`, and turns it into a response. */
export type Answer = Response | Failure | Promise<Response | Failure>;

const KINDS: Record<number, FailureKind | undefined> = {
  403: 'forbidden',
  404: 'not_found',
  500: 'internal_error',
  503: 'unavailable',
};

export const NEEDS_STREAM: Failure = refuse(406, 'Add text/event-stream to the Accept header.');

/** `message` also goes in the audit line, so it must hold nothing that the client sent. */
export function refuse(status: number, message: string, details?: FailureDetails): Failure {
  return new Failure(KINDS[status] ?? 'invalid_request', message, { ...details, status });
}

export function refuseForNow(message: string, id?: string | number): Failure {
  return refuse(503, message, { id, headers: { 'retry-after': '1' } });
}

export function refuseMethod(allowed: string, message = `This route takes ${allowed}.`): Failure {
  return refuse(405, message, { headers: { allow: allowed } });
}

export function toResponse(failure: Failure): Response {
  const { status = 400, headers, body = errorMessage(failure) } = failure.details;
  return new Response(wireText(JSON.stringify(body)), {
    status,
    headers: { 'content-type': 'application/json', ...headers },
  });
}
