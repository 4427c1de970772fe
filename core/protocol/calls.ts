// Takes tool calls, prompt requests, resource reads and completions from the SDK to the pipeline and back.
import { type CallToolResult, inputRequired } from '@modelcontextprotocol/server';
import type { JsonObject } from '../model/json.js';
import { errorResult } from '../model/outcome.js';
import { invoke } from '../pipeline/index.js';
import { type Connection, toProtocolError } from './connection.js';
import { SdkInvocation } from './invocation.js';
import { LaneCall } from './lane/call.js';
import type { HandlerContext } from './sdk-server.js';

export async function serveCall(
  connection: Connection,
  method: string,
  params: JsonObject,
  ctx: HandlerContext,
): Promise<object> {
  const { runtime, server, era, sessionId } = connection;
  // From here on, the pipeline writes the audit line.
  ctx.state.isAccepted = true;
  const invocation = new SdkInvocation(connection, method, params, ctx);
  const outcome = await (LaneCall.takeOver(invocation) ?? invoke(runtime, invocation));
  const isTool = method === 'tools/call';
  switch (outcome.type) {
    case 'result': {
      const { result, outputSchema } = outcome;
      return isTool ? server.projectCallToolResult(result as CallToolResult, outputSchema) : result;
    }
    case 'questions': {
      ctx.state.rounds = (ctx.state.rounds ?? 0) + 1;
      const { callId } = outcome.history;
      // In a 2025 session all rounds belong to one request, so the call cannot go on once that has ended.
      if (callId && era === 'legacy' && sessionId)
        ctx.state.onEnd = () => runtime.openCalls.abandon(invocation.sender.caller?.id, callId);
      const requestState = await invocation.signState(outcome.history);
      return inputRequired({ inputRequests: outcome.questions, requestState });
    }
    case 'task':
      return { ...outcome.result, resultType: 'task' };
    case 'failure':
      if (!isTool || !outcome.details.isForModel) throw toProtocolError(outcome);
      return errorResult(outcome);
  }
}
