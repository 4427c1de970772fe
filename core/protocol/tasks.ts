import type { CallToolResult, Result, ServerContext } from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { JsonObject } from '../model/json.js';
import { Failure } from '../model/outcome.js';
import { type Connection, toProtocolError } from './connection.js';
import { SdkInvocation } from './invocation.js';

const schemas = { params: z.looseObject({ taskId: z.string() }) };

/** Serves one of the tasks extension's methods. 2025 has others by the same names, which are not offered. */
export function bindTaskMethod(method: string): [string, (connection: Connection) => void] {
  return [
    method,
    (connection) => {
      if (connection.era === 'legacy') return;
      connection.server.setRequestHandler(method, schemas, (params, ctx) =>
        serve(connection, method, params, ctx),
      );
    },
  ];
}

async function serve(
  connection: Connection,
  method: string,
  params: JsonObject,
  ctx: ServerContext,
): Promise<Result> {
  const invocation = new SdkInvocation(connection, method, params, ctx);
  // The SDK has lifted the answers out of the params.
  const served = await connection.runtime.tasks.serve(invocation, ctx.mcpReq.inputResponses ?? {});
  if (served instanceof Failure) throw toProtocolError(served);
  if (served.status !== 'completed') return served;
  return {
    ...served,
    result: connection.server.projectCallToolResult(served.result as CallToolResult, undefined),
  };
}
