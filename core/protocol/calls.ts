import {
  type CallToolResult,
  inputRequired,
  type Result,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { Invocation } from '../model/invocation.js';
import type { JsonObject } from '../model/json.js';
import { errorResult, type Outcome } from '../model/outcome.js';
import { about } from '../pipeline/audit.js';
import { invoke } from '../pipeline/index.js';
import { noteReached } from './audited-server.js';
import { type Connection, toProtocolError } from './connection.js';
import { SdkInvocation } from './invocation.js';
import { LaneCall } from './lane/call.js';
import type { Runtime } from './runtime.js';
import { SessionServer } from './session-server.js';

/** Takes a request for an entry to the pipeline, and gives its outcome in the SDK's terms. */
export async function serveCall<R extends Result>(
  connection: Connection,
  { method, params }: { method: string; params: JsonObject },
  ctx: ServerContext,
): Promise<R> {
  const { runtime, server } = connection;
  noteReached(ctx);
  const invocation = new SdkInvocation(connection, method, params, ctx);
  const outcome = await (LaneCall.takeOver(invocation) ?? runCall(runtime, invocation));
  const isTool = method === 'tools/call';
  switch (outcome.type) {
    case 'result': {
      const { result, outputSchema } = outcome;
      return (isTool ? server.projectCallToolResult(result as CallToolResult, outputSchema) : result) as R;
    }
    case 'questions': {
      const { callId } = outcome.history;
      if (callId && server instanceof SessionServer)
        server.onAnswered(ctx, () => runtime.openCalls.abandon(invocation.sender.caller?.id, callId));
      const requestState = await invocation.sealed(outcome.history);
      return inputRequired({ inputRequests: outcome.questions, requestState }) as Result as R;
    }
    case 'task':
      return { ...outcome.result, resultType: 'task' } as Result as R;
    case 'failure':
      if (!isTool || !outcome.details.isForModel) throw toProtocolError(outcome);
      return errorResult(outcome) as R;
  }
}

export function auditMalformed(connection: Connection, method: string, ctx: ServerContext): void {
  const invocation = new SdkInvocation(connection, method, {}, ctx);
  invocation.sender.isAudited = true;
  connection.runtime.audit.record({
    ...about(invocation),
    outcome: 'invalid_request',
    reason: 'Its params are not as MCP defines them.',
    started: performance.now(),
  });
}

/** Takes a call through the pipeline. Its generation of plugins is not stopped meanwhile. */
export async function runCall(runtime: Runtime, invocation: Invocation): Promise<Outcome> {
  const { calls } = runtime.current;
  calls.begin();
  try {
    return await invoke(runtime, invocation);
  } finally {
    calls.end();
  }
}
