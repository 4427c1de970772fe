import {
  type CallToolResult,
  type CompleteRequest,
  type CompleteResult,
  type InputRequiredResult,
  inputRequired,
  ProtocolError,
  ProtocolErrorCode,
  type Result,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { ToolError } from '../authoring/errors.js';
import { ArgumentError } from '../call/arguments.js';
import type { CallOutcome } from '../call/audit.js';
import type { History } from '../call/context.js';
import { digest } from '../call/questions.js';
import { checkSize, promptResult, resourceResult, toolResult } from '../call/results.js';
import { CONSENT_KEY, completeParam, runItem } from '../call/run.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Item } from '../catalog/item.js';
import type { JsonObject } from '../model/json.js';
import { toFailure } from './failures.js';
import { type Connection, RequestPeer } from './peer.js';
import type { RequestState } from './runtime.js';
import { authorize } from './targets.js';

const MOST_COMPLETIONS = 100;

interface CallRequest {
  readonly method: string;
  readonly params: { name?: string; uri?: string; arguments?: JsonObject };
}

/** The one path of `tools/call`, `prompts/get` and `resources/read`, in every era and on every transport. */
export async function serveCall<R extends Result>(
  connection: Connection,
  { method, params }: CallRequest,
  ctx: ServerContext,
): Promise<R | InputRequiredResult> {
  const { runtime } = connection;
  const { catalog, settings, calls } = runtime.current;
  const peer = new RequestPeer(connection, ctx);
  const item = authorize(runtime, peer.visit, method, params);
  const uri = item.kind === 'resource' ? params.uri : undefined;
  const identify = () =>
    digest([peer.caller?.id, ctx.sessionId, method, uri ?? item.name, params.arguments ?? {}]);
  const started = performance.now();
  let outcome: CallOutcome = 'invalid_arguments';
  calls.begin();
  try {
    const history =
      ctx.mcpReq.requestState() === undefined ? undefined : await resume(connection, ctx, identify());
    try {
      const args = uri === undefined ? detach(params.arguments) : variablesOf(catalog, uri);
      const run = await runItem(item, args, peer, history, settings);
      if ('unanswered' in run) {
        const obstacle = peer.obstacleTo(Object.values(run.unanswered));
        if (obstacle) {
          const isConsent = Object.hasOwn(run.unanswered, CONSENT_KEY);
          const need = isConsent
            ? "was not run: it needs the user's consent (tools.confirmDestructive)"
            : 'has a question for the user';
          throw new ToolError(`${item.name} ${need}, but ${obstacle}`);
        }
        const requestState = await runtime.states.mint({ ...run.history, call: identify() });
        outcome = 'input_required';
        return inputRequired({ inputRequests: run.unanswered, requestState });
      }
      const result = await shape(connection, item, run.returned, peer.revision, uri);
      checkSize(item, result, settings.resultBytes);
      outcome = 'ok';
      return result as R;
    } catch (thrown) {
      const failure = toFailure(item, thrown, peer.signal, uri);
      outcome = failure.outcome;
      if (item.kind !== 'tool') throw failure.error;
      const result: CallToolResult = {
        content: [{ type: 'text', text: failure.error.message }],
        isError: true,
      };
      return result as Result as R;
    }
  } finally {
    runtime.audit.record({ method, item, caller: peer.caller, outcome, started });
    calls.end();
  }
}

export async function serveCompletion(
  connection: Connection,
  { method, params }: CompleteRequest,
  ctx: ServerContext,
): Promise<CompleteResult> {
  const { runtime } = connection;
  const { settings, calls } = runtime.current;
  const peer = new RequestPeer(connection, ctx);
  const item = authorize(runtime, peer.visit, method, params);
  const started = performance.now();
  let outcome: CallOutcome = 'ok';
  calls.begin();
  try {
    const all = await completeParam(item, params.argument, params.context?.arguments ?? {}, peer, settings);
    const values = all.slice(0, MOST_COMPLETIONS).map(String);
    return { completion: { values, total: all.length, hasMore: all.length > values.length } };
  } catch (thrown) {
    const failure = toFailure(item, thrown, peer.signal);
    outcome = failure.outcome;
    throw failure.error;
  } finally {
    runtime.audit.record({ method, item, caller: peer.caller, outcome, started });
    calls.end();
  }
}

/** The earlier rounds of this very call, with the answers that have just come. */
async function resume({ runtime }: Connection, ctx: ServerContext, call: string): Promise<History> {
  const state: RequestState | undefined = await runtime.states
    .verify(String(ctx.mcpReq.requestState()), ctx)
    .catch(() => undefined);
  if (state?.call !== call) {
    throw new ProtocolError(
      ProtocolErrorCode.InvalidParams,
      'This requestState has expired or belongs to another call. Call again without it.',
      { reason: 'invalid_request_state' },
    );
  }
  const rounds = Object.entries(state.transcript).map(([key, { question, answer }]) => [
    key,
    { question, answer: answer ?? ctx.mcpReq.inputResponses?.[key] },
  ]);
  return { progress: state.progress, transcript: Object.fromEntries(rounds) };
}

/** A free-form value reaches `run` by reference. What `run` does to it must not alter the call that is repeated. */
function detach(args: JsonObject = {}): JsonObject {
  return Object.values(args).some((value) => typeof value === 'object') ? structuredClone(args) : args;
}

function variablesOf(catalog: Catalog, uri: string): JsonObject {
  const decoded = catalog.findResource(uri)?.variables.map(([name, encoded]) => {
    try {
      return [name, decodeURIComponent(encoded)];
    } catch {
      throw new ArgumentError(`The URI's "${name}" has a bad percent escape. Write a plain % as %25.`);
    }
  });
  return Object.fromEntries(decoded ?? []);
}

async function shape(
  { server }: Connection,
  item: Item,
  returned: unknown,
  revision: string,
  uri?: string,
): Promise<Result> {
  if (uri !== undefined) return resourceResult(item, returned, uri);
  if (item.kind === 'prompt') return promptResult(item, returned, revision);
  return server.projectCallToolResult(await toolResult(item, returned, revision), item.output?.json);
}
