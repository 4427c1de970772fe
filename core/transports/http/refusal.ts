import { Failure, type FailureDetails, type FailureKind } from '../../model/outcome.js';
import { wireText } from '../../model/wire-text.js';
import { errorMessage } from '../message.js';

const KINDS: Record<number, FailureKind | undefined> = {
  403: 'forbidden',
  404: 'not_found',
  500: 'internal_error',
  503: 'unavailable',
};

/** A request that goes no further. `message` is also logged, so it holds nothing that the client sent. */
export function refuse(status: number, message: string, details?: FailureDetails): Failure {
  return new Failure(KINDS[status] ?? 'invalid_request', message, { ...details, status });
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
