import { setTimeout as sleep } from 'node:timers/promises';
import type { Exchange } from './exchange.js';
import { Failure } from './failure.js';
import { fieldsOf, isJson, type Json, textIn } from './json.js';
import type { Link } from './upstream/link.js';

const NOT_YET_MS = 250;
const SERVER_INFO = 'io.modelcontextprotocol/serverInfo';

/** A client's request, in the upstream's own names. */
export interface Request {
  readonly method: string;
  readonly params: Json;
  readonly headers?: Record<string, string>;
}

/** Takes a request to its final result, through whatever rounds the upstream asks for. */
export async function forward(link: Link, request: Request, listener: Exchange): Promise<Json> {
  const { method, params, headers } = request;
  let result = await link.request(method, params, { listener, headers });
  while (result.resultType === 'input_required') {
    const answers = await Promise.all(
      Object.entries(fieldsOf(result.inputRequests)).map(async ([key, question]) => [
        key,
        await listener.ask(key, fieldsOf(question)),
      ]),
    );
    // With state and no question, a server is saying "not yet".
    if (answers.length === 0) await sleep(NOT_YET_MS);
    const round = { inputResponses: Object.fromEntries(answers), requestState: textIn(result.requestState) };
    result = await link.request(method, { ...params, ...round }, { listener, headers });
  }
  if (params.task && isJson(result.task))
    result = await awaitTask(link, textIn(result.task.taskId), listener);
  return withoutEnvelope(result);
}

/** A 2025 tool that runs only as a task is waited for, so that any client can call it. */
async function awaitTask(link: Link, taskId: unknown, listener: Exchange): Promise<Json> {
  try {
    return await link.request('tasks/result', { taskId }, { listener });
  } catch (error) {
    if (listener.isCancelled) link.request('tasks/cancel', { taskId }, {}).catch(() => {});
    throw error instanceof Failure ? new Failure('broken', error.message) : error;
  }
}

/** Leaves out what a 2026 server says about its own hop. What it may cache for all, the host's scopes may not. */
function withoutEnvelope(result: Json): Json {
  if (result.resultType === undefined) return result;
  const { resultType, cacheScope: _, ttlMs, _meta, ...rest } = result;
  if (resultType !== 'complete') throw new Failure('broken', 'it answered with an unknown type of result');
  const { [SERVER_INFO]: __, ...meta } = fieldsOf(_meta);
  return { ...rest, ...(Boolean(ttlMs) && { ttlMs }), ...(Object.keys(meta).length > 0 && { _meta: meta }) };
}
