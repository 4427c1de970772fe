import type { RequestId } from '@modelcontextprotocol/server';
import type { RefusalOutcome } from '../../call/audit.js';
import type { BadMessage } from '../message.js';

const OUTCOMES: Record<number, RefusalOutcome | undefined> = {
  401: 'unauthenticated',
  403: 'forbidden',
  404: 'not_found',
  413: 'too_large',
  429: 'rate_limited',
  503: 'unavailable',
};

/** A request that goes no further. The router turns it into an audit line and a response. */
export interface Denial {
  readonly status: number;
  /** For the log. It holds nothing that the client sent. */
  readonly reason: string;
  response(): Response;
}

export function outcomeOf({ status }: Pick<Denial, 'status'>): RefusalOutcome {
  return OUTCOMES[status] ?? 'invalid_request';
}

export function deny(
  status: number,
  reason: string,
  {
    code = -32_000,
    id = null,
    headers,
  }: { code?: number; id?: RequestId | null; headers?: Record<string, string> } = {},
): Denial {
  return {
    status,
    reason,
    response: () =>
      Response.json({ jsonrpc: '2.0', id, error: { code, message: reason } }, { status, headers }),
  };
}

export function denyMessage({ message, code, id }: BadMessage, status = 400): Denial {
  return deny(status, message, { code, id });
}

export function denyMethod(allowed: string, reason = `This route takes ${allowed}.`): Denial {
  return deny(405, reason, { headers: { allow: allowed } });
}

export function isDenial(value: object): value is Denial {
  return 'reason' in value;
}
