// Asks the user to open a page, in the way that the client's revision has for it.
import { randomUUID } from 'node:crypto';
import { RpcError } from '../authoring/errors.js';
import { isModern } from '../model/invocation.js';
import type { JsonObject } from '../model/json.js';
import type { InputRequest } from '../model/mcp.js';
import { CODES } from '../model/outcome.js';
import type { Run } from './run.js';

const FIRST_WITH_URLS = '2025-11-25';

/** Whether the user agreed to open it. */
export async function elicitUrl(
  { invocation, isCompletion, execution }: Run,
  params: { readonly mode: 'url'; readonly message: string; readonly url: string },
  ask: (question: InputRequest) => Promise<JsonObject>,
): Promise<boolean> {
  const { revision, parent } = invocation;
  if (isCompletion || revision < FIRST_WITH_URLS || !invocation.capabilities().elicitation?.url) return false;
  // The error has the client call again, which a call that is part done must not invite.
  if (!isModern(revision) && !parent && !execution?.origins) {
    const data = { elicitations: [{ ...params, elicitationId: randomUUID() }] };
    throw new RpcError(
      CODES.urlElicitationRequired,
      `${params.message} Open ${params.url} and call again.`,
      data,
    );
  }
  const { action } = await ask({ method: 'elicitation/create', params } as InputRequest);
  return action === 'accept';
}
