import { randomUUID } from 'node:crypto';
import { ProtocolError, ProtocolErrorCode, ResourceNotFoundError } from '@modelcontextprotocol/server';
import { isNotFoundError, isToolError } from '../authoring/errors.js';
import { ArgumentError } from '../call/arguments.js';
import type { CallOutcome } from '../call/audit.js';
import { ResultError } from '../call/results.js';
import { TimeoutError } from '../call/run.js';
import type { Item } from '../catalog/item.js';

export interface Failure {
  readonly outcome: CallOutcome;
  /** All that the client may learn. A tool sends its message as an `isError` result. */
  readonly error: ProtocolError;
}

const { InternalError, InvalidParams } = ProtocolErrorCode;

export function toFailure(item: Item, thrown: unknown, signal: AbortSignal, uri?: string): Failure {
  if (signal.aborted) return { outcome: 'cancelled', error: new ProtocolError(InternalError, 'Cancelled.') };
  const subject = { [item.kind]: item.name };
  if (!isToolError(thrown)) {
    const reference = randomUUID();
    item.owner.log.error({ ...subject, reference, err: thrown }, 'a call failed');
    const message = `${item.name} failed with an internal error. The server's log has it under reference ${reference}.`;
    return { outcome: 'internal_error', error: new ProtocolError(InternalError, message) };
  }
  const message = String(thrown.message);
  if (thrown instanceof ArgumentError)
    return { outcome: 'invalid_arguments', error: new ProtocolError(InvalidParams, message) };
  if (isNotFoundError(thrown)) {
    return {
      outcome: 'error',
      error: uri ? new ResourceNotFoundError(uri, message) : new ProtocolError(InvalidParams, message),
    };
  }
  const error = new ProtocolError(InternalError, message);
  if ((thrown as Error) instanceof ResultError) item.owner.log.error(subject, message);
  return { outcome: (thrown as Error) instanceof TimeoutError ? 'timeout' : 'error', error };
}
