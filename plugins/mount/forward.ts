// Sends a client's request to a mounted server, and follows its questions or its task to the final result.
import { setTimeout as sleep } from 'node:timers/promises';
import { roundNumbers } from 'flowforge-mcp';
import { fieldsOf, isJson, itemsOf, type Json, textIn } from './json.js';
import { NoAnswer } from './no-answer.js';
import { awaitTask } from './tasks.js';
import type { Requester } from './upstream/client.js';
import { SERVER_INFO } from './upstream/session.js';
import type { UpstreamCall } from './upstream-call.js';

const NOT_YET_MS = 250;
// What `ctx.elicit()` of Python's fastmcp fails with.
const NEEDS_2025 = 'server-initiated requests is unavailable on 2026-07-28';

/** A client's request, in the upstream's own names. */
export interface Request {
  readonly method: string;
  readonly params: Json;
  readonly headers?: Record<string, string>;
  /** For a tool: whether the server still lists it as it did when the host checked the call. */
  readonly isListed?: () => boolean;
}

/** Takes a request to its final result, through whatever rounds the upstream asks for. */
export async function forward(client: Requester, request: Request, call: UpstreamCall): Promise<Json> {
  const { method, params, headers } = request;
  let result = await client.request(method, params, { call, headers });
  call.hasBegun = true;
  while (result.resultType === 'input_required') {
    const inputResponses = await call.askAll(fieldsOf(result.inputRequests));
    // With state and no question, a server is saying "not yet".
    if (Object.keys(inputResponses).length === 0) await sleep(NOT_YET_MS);
    const round = { inputResponses, requestState: textIn(result.requestState) };
    result = await client.request(method, { ...params, ...round }, { call, headers });
  }
  const task = result.resultType === 'task' ? result : params.task && result.task;
  const final = withoutEnvelope(isJson(task) ? await awaitTask(client, task, call) : result);
  return withPlainPriorities(final.isError ? withProtocolAdvice(final) : final);
}

/** The host chose the revision, so the server's own message cannot tell the user what to change. */
function withProtocolAdvice(result: Json): Json {
  const content = itemsOf(result.content);
  if (!textIn(fieldsOf(content[0]).text)?.includes(NEEDS_2025)) return result;
  const text =
    'This tool needs an earlier protocol. Set "protocol": "2025" in its server\'s entry in the flowforge-mcp config.';
  return { ...result, content: [...content, { type: 'text', text }] };
}

/** MCP gives a block's priority the type of a double, and some languages write one as 0.80000000000000004. */
function withPlainPriorities(result: Json): Json {
  const blocks = [
    ...itemsOf(result.content),
    ...itemsOf(result.messages).map((one) => fieldsOf(one).content),
  ];
  for (const block of blocks) roundNumbers(fieldsOf(block).annotations);
  return result;
}

/** Leaves out what a 2026 server says about its own hop. What it may cache for all, the host's scopes may not. */
function withoutEnvelope(result: Json): Json {
  if (result.resultType === undefined) return result;
  const { resultType, cacheScope: _, ttlMs, _meta, ...rest } = result;
  if (resultType !== 'complete') throw new NoAnswer('broken', 'it answered with an unknown type of result');
  const { [SERVER_INFO]: __, ...meta } = fieldsOf(_meta);
  return { ...rest, ...(Boolean(ttlMs) && { ttlMs }), ...(Object.keys(meta).length > 0 && { _meta: meta }) };
}
