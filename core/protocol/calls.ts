import {
  type CallToolResult,
  inputRequired,
  type Result,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { JsonObject } from '../model/json.js';
import { invoke } from '../pipeline/index.js';
import { type Connection, toProtocolError } from './connection.js';
import { SdkInvocation } from './invocation.js';

/** Takes a request for an entry to the pipeline, and gives its outcome in the SDK's terms. */
export async function serveCall<R extends Result>(
  connection: Connection,
  { method, params }: { method: string; params: JsonObject },
  ctx: ServerContext,
): Promise<R> {
  const { runtime, server } = connection;
  const { calls } = runtime.current;
  const invocation = new SdkInvocation(connection, method, params, ctx);
  calls.begin();
  const outcome = await invoke(runtime, invocation).finally(() => calls.end());
  const isTool = method === 'tools/call';
  switch (outcome.type) {
    case 'result': {
      const { result, outputSchema } = outcome;
      return (isTool ? server.projectCallToolResult(result as CallToolResult, outputSchema) : result) as R;
    }
    case 'questions': {
      const requestState = await invocation.sealed(outcome.history);
      return inputRequired({ inputRequests: outcome.questions, requestState }) as Result as R;
    }
    case 'task':
      return { ...outcome.result, resultType: 'task' } as Result as R;
    case 'failure':
      if (!isTool || !outcome.details.isForModel) throw toProtocolError(outcome);
      return { content: [{ type: 'text', text: outcome.message }], isError: true } as Result as R;
  }
}
