// Serves `tasks/get` and the other methods of the tasks extension.
import type { CallToolResult } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { Failure } from '../model/outcome.js';
import { type Connection, toProtocolError } from './connection.js';
import { SdkInvocation } from './invocation.js';

const schemas = { params: z.looseObject({ taskId: z.string() }) };

export function bindTaskMethod(connection: Connection, method: string): void {
  const { runtime, server, era } = connection;
  // 2025 has different methods by the same names, which the host does not offer.
  if (era === 'legacy') return;
  server.setRequestHandler(method, schemas, async (params, ctx) => {
    const invocation = new SdkInvocation(connection, method, params, ctx);
    // The SDK has moved `inputResponses` out of the params.
    const served = await runtime.tasks.serve(invocation, ctx.mcpReq.inputResponses ?? {});
    if (served instanceof Failure) throw toProtocolError(served);
    if (served.status !== 'completed') return served;
    return { ...served, result: server.projectCallToolResult(served.result as CallToolResult, undefined) };
  });
}
