// Makes the SDK `Server` for one client, with a handler for each MCP method.
import type { Result, ServerCapabilities } from '@modelcontextprotocol/server';
import { ANSWER_SECONDS, MAX_ROUNDS, type Sender } from '../model/invocation.js';
import type { JsonObject } from '../model/json.js';
import { Failure } from '../model/outcome.js';
import type { ListName, Snapshot } from '../model/snapshot.js';
import { offersTasks, TASK_METHODS, TASKS_EXTENSION } from '../model/tasks.js';
import { prepare } from '../pipeline/prepare.js';
import { CALLS } from '../pipeline/screen.js';
import { serveCall } from './calls.js';
import { type Connection, isTraced, senderOf, toProtocolError } from './connection.js';
import { SdkInvocation } from './invocation.js';
import { noteAccepted } from './lane/plain.js';
import { refuseSessionRequests, relayNotices, type SubscriptionBudget } from './notices.js';
import { pageOf } from './pages.js';
import type { Runtime } from './runtime.js';
import { type HandlerContext, SdkServer } from './sdk-server.js';
import { bindTaskMethod } from './tasks.js';

const MALFORMED = new Failure('invalid_request', 'Its params are not as MCP defines them.');

// All are always declared: clients probe for them, and a reload may add any.
const CAPABILITIES: ServerCapabilities = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};

// Without a session, a 2025 client can get no notifications and set no log level, so it is promised neither.
const SESSIONLESS: ServerCapabilities = { tools: {}, prompts: {}, resources: {}, completions: {} };

const LISTS = new Map<unknown, ListName>([
  ['tools/list', 'tools'],
  ['prompts/list', 'prompts'],
  ['resources/list', 'resources'],
  ['resources/templates/list', 'resourceTemplates'],
]);
const METHODS = [...LISTS.keys(), ...CALLS, ...TASK_METHODS] as string[];

export interface ConnectionOptions extends Pick<Connection, 'era' | 'sessionId'> {
  readonly sender: Sender;
  /** For a connection that serves one request: its method, if that is known, so that no other is bound. */
  readonly method?: string;
  readonly subscriptionBudget?: SubscriptionBudget;
}

/** Costs the same however many entries the snapshot has, as 2026 over HTTP makes one for each request. */
export function createConnection(runtime: Runtime, options: ConnectionOptions): Connection {
  const { era, sessionId, sender, method } = options;
  const { info } = runtime.current;
  const snapshot = runtime.current.snapshotFor(sender);
  const server = new SdkServer(info, {
    instructions: snapshot.instructions(sender.caller),
    capabilities: withExtensions(method === 'initialize' ? SESSIONLESS : CAPABILITIES, snapshot, era),
    inputRequired: { maxRounds: MAX_ROUNDS, roundTimeoutMs: ANSWER_SECONDS * 1000 },
    openTelemetry: isTraced(),
  });
  const connection: Connection = { runtime, server, info, era, sessionId, sender };
  server.keepsNotFoundCode = era === 'legacy';
  // The pipeline never sees a call that the SDK refuses.
  server.onRefused = (refused, ctx) =>
    CALLS.has(refused) &&
    connection.runtime.audit.record(new SdkInvocation(connection, refused, {}, ctx), MALFORMED);
  for (const each of METHODS) if (method === undefined || each === method) bind(connection, each);
  if (sessionId) relayNotices(connection, options.subscriptionBudget);
  else if (era === 'legacy' && method === undefined) refuseSessionRequests(connection);
  return connection;
}

function withExtensions(base: ServerCapabilities, snapshot: Snapshot, era: string): ServerCapabilities {
  const hasTasks = era === 'modern' && offersTasks(snapshot);
  if (!snapshot.hasApps && !hasTasks) return base;
  const extensions = {
    ...(snapshot.hasApps && { 'io.modelcontextprotocol/ui': {} }),
    ...(hasTasks && { [TASKS_EXTENSION]: {} }),
  };
  return { ...base, extensions };
}

function bind(connection: Connection, method: string): void {
  if (TASK_METHODS.includes(method)) return void bindTaskMethod(connection, method);
  const list = LISTS.get(method);
  const serve = ({ params = {} }: { params?: JsonObject }, ctx: HandlerContext) => {
    const { envelope } = ctx.mcpReq;
    if (envelope && connection.era === 'modern') noteAccepted(envelope, connection.sessionId);
    return list ? serveList(connection, list, params, ctx) : serveCall(connection, method, params, ctx);
  };
  // The SDK's types want one literal method. It still checks each request by its own method's schema.
  connection.server.setRequestHandler(method as 'ping', serve as never);
}

async function serveList(
  connection: Connection,
  name: ListName,
  params: JsonObject,
  ctx: HandlerContext,
): Promise<Result> {
  const { runtime } = connection;
  const sender = senderOf(connection, ctx.http?.req);
  const snapshot = () => runtime.current.snapshotFor(sender);
  if (snapshot().hasAudiences && !params.cursor) await prepare(snapshot(), sender.caller);
  const listed = snapshot().list(name, sender.caller);
  const page = pageOf(listed, params.cursor as string | undefined, runtime.current.pageBytes);
  if (page instanceof Failure) throw toProtocolError(page);
  const { listings, nextCursor } = page;
  return { [name]: listings, ...(nextCursor && { nextCursor }) };
}
