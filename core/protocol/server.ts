import { randomUUID } from 'node:crypto';
import type {
  CallToolResult,
  CompleteResult,
  GetPromptResult,
  HandlerResultTypeMap,
  ReadResourceResult,
  RequestMethod,
  RequestTypeMap,
  ServerCapabilities,
  ServerContext,
  Transport,
} from '@modelcontextprotocol/server';
import { ANSWER_SECONDS, type Sender } from '../model/invocation.js';
import { Failure } from '../model/outcome.js';
import type { ListName, Snapshot } from '../model/snapshot.js';
import { offersTasks, TASK_METHODS, TASKS_EXTENSION } from '../model/tasks.js';
import { AuditedServer } from './audited-server.js';
import { auditMalformed, serveCall } from './calls.js';
import { type Connection, isTraced, senderOf, toProtocolError } from './connection.js';
import { addLane } from './lane/index.js';
import { noteAccepted } from './lane/plain.js';
import { LegacyServer } from './legacy-server.js';
import { refuseSessionRequests, relayNotices } from './notices.js';
import { pageOf } from './pages.js';
import type { Runtime } from './runtime.js';
import { SessionServer } from './session-server.js';
import { bindTaskMethod } from './tasks.js';

// All are always declared: clients probe for them, and a reload may add any.
const CAPABILITIES: ServerCapabilities = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};

// Without a session, a 2025 client can get no notices and set no log level, so it is promised neither.
const SESSIONLESS: ServerCapabilities = { tools: {}, prompts: {}, resources: {}, completions: {} };

const BINDINGS = new Map<string, (connection: Connection) => void>([
  bind('tools/list', list('tools')),
  bind('prompts/list', list('prompts')),
  bind('resources/list', list('resources')),
  bind('resources/templates/list', list('resourceTemplates')),
  bind('tools/call', serveCall<CallToolResult>),
  bind('prompts/get', serveCall<GetPromptResult>),
  bind('resources/read', serveCall<ReadResourceResult>),
  bind('completion/complete', serveCall<CompleteResult>),
  ...TASK_METHODS.map(bindTaskMethod),
]);

export interface ServerOptions {
  readonly era: Connection['era'];
  /** Whether it serves one request, or stays open for a session or a stdio client. */
  readonly lifetime: 'request' | 'connection';
  readonly sender?: Sender;
  /** Default: a new one if it stays open. */
  readonly sessionId?: string;
  /** The only method that it will be asked, if that is known. */
  readonly method?: string;
}

/** An SDK `Server` over the current snapshot. Making one costs the same however large that is. */
export function createConnection(
  runtime: Runtime,
  {
    era,
    lifetime,
    method,
    sessionId = lifetime === 'connection' ? randomUUID() : undefined,
    sender = { headers: () => ({}) },
  }: ServerOptions,
): Connection {
  const { info, snapshot } = runtime.current;
  const capabilities = lifetime === 'request' && method === 'initialize' ? SESSIONLESS : CAPABILITIES;
  const Legacy = lifetime === 'connection' ? SessionServer : LegacyServer;
  const server = new (era === 'legacy' ? Legacy : AuditedServer)(info, {
    instructions: snapshot.instructions(sender.caller),
    capabilities: withExtensions(capabilities, snapshot, era),
    inputRequired: { maxRounds: 32, roundTimeoutMs: ANSWER_SECONDS * 1000 },
    openTelemetry: isTraced(),
  });
  const connection: Connection = { runtime, server, info, era, sessionId, sender };
  server.onMalformed = (called, ctx) => auditMalformed(connection, called, ctx);
  if (method === undefined) for (const binding of BINDINGS.values()) binding(connection);
  else BINDINGS.get(method)?.(connection);
  if (lifetime === 'connection') relayNotices(connection);
  else if (era === 'legacy' && method === undefined) refuseSessionRequests(connection);
  return connection;
}

/** Serves a client from before 2026 on a transport. */
export async function serveLegacy(
  runtime: Runtime,
  transport: Transport,
  options: Omit<ServerOptions, 'era'>,
): Promise<void> {
  const connection = createConnection(runtime, { ...options, era: 'legacy' });
  await connection.server.connect(transport);
  addLane(transport, () => connection);
}

function withExtensions(
  capabilities: ServerCapabilities,
  snapshot: Snapshot,
  era: Connection['era'],
): ServerCapabilities {
  const hasTasks = era === 'modern' && offersTasks(snapshot);
  if (!snapshot.hasApps && !hasTasks) return capabilities;
  const extensions = {
    ...(snapshot.hasApps && { 'io.modelcontextprotocol/ui': {} }),
    ...(hasTasks && { [TASKS_EXTENSION]: {} }),
  };
  return { ...capabilities, extensions };
}

function bind<M extends RequestMethod>(
  method: M,
  serve: (
    connection: Connection,
    request: RequestTypeMap[M],
    ctx: ServerContext,
  ) => HandlerResultTypeMap[M] | Promise<HandlerResultTypeMap[M]>,
): [M, (connection: Connection) => void] {
  return [
    method,
    (connection) =>
      connection.server.setRequestHandler(method, (request, ctx) => {
        const { envelope } = ctx.mcpReq;
        if (envelope && connection.era === 'modern') noteAccepted(envelope, connection.sessionId);
        return serve(connection, request, ctx);
      }),
  ];
}

function list(name: ListName) {
  return (connection: Connection, { params }: { params?: { cursor?: string } }, ctx: ServerContext) => {
    const { snapshot, pageBytes } = connection.runtime.current;
    const page = pageOf(snapshot.list(name, senderOf(connection, ctx).caller), params?.cursor, pageBytes);
    if (page instanceof Failure) throw toProtocolError(page);
    const { listings, nextCursor } = page;
    return { [name]: listings, ...(nextCursor && { nextCursor }) } as never;
  };
}
