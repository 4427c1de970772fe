import {
  type CallToolResult,
  type GetPromptResult,
  type HandlerResultTypeMap,
  ProtocolError,
  ProtocolErrorCode,
  type ReadResourceResult,
  type RequestMethod,
  type RequestTypeMap,
  Server,
  type ServerCapabilities,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { ProxyTracer, trace } from '@opentelemetry/api';
import type { Listings } from '../catalog/catalog.js';
import { serveCall, serveCompletion } from './calls.js';
import { refuseSessionRequests, relayNotices } from './notices.js';
import { type Connection, visitOf } from './peer.js';
import { ANSWER_SECONDS, type Runtime, type Visit } from './runtime.js';

// All are always declared: clients probe for them, and a reload may add any.
const CAPABILITIES: ServerCapabilities = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};

const ANONYMOUS: Visit = { headers: () => ({}) };

const BINDINGS = new Map<string, (connection: Connection) => void>([
  bind('tools/list', list('tools')),
  bind('prompts/list', list('prompts')),
  bind('resources/list', list('resources')),
  bind('resources/templates/list', list('resourceTemplates')),
  bind('tools/call', serveCall<CallToolResult>),
  bind('prompts/get', serveCall<GetPromptResult>),
  bind('resources/read', serveCall<ReadResourceResult>),
  bind('completion/complete', serveCompletion),
]);

export interface ServerOptions {
  readonly era: Connection['era'];
  /** Whether it serves one request, or stays open for a session or a stdio client. */
  readonly lifetime: 'request' | 'connection';
  readonly visit?: Visit;
  /** The only method that it will be asked, if that is known. */
  readonly method?: string;
}

/** The SDK's 2026 handler closes it before noting that its request is answered, which costs an abort each time. */
class RequestServer extends Server {
  protected override _onclose(): void {
    process.nextTick(() => super._onclose());
  }
}

/** An SDK `Server` over the current catalog. Making one costs the same however large that is. */
export function createServer(
  runtime: Runtime,
  { era, lifetime, method, visit = ANONYMOUS }: ServerOptions,
): Server {
  const { info, instructions } = runtime.current;
  const Kind = era === 'modern' && lifetime === 'request' ? RequestServer : Server;
  const server = new Kind(info, {
    instructions,
    capabilities: CAPABILITIES,
    inputRequired: { maxRounds: 32, roundTimeoutMs: ANSWER_SECONDS * 1000 },
    // A proxy means that no tracer is registered, and spans that go nowhere still cost time.
    openTelemetry: !(trace.getTracer('flowforge-mcp') instanceof ProxyTracer),
  });
  const connection: Connection = { runtime, server, era, visit };
  if (method === undefined) for (const binding of BINDINGS.values()) binding(connection);
  else BINDINGS.get(method)?.(connection);
  if (lifetime === 'connection') relayNotices(connection);
  else if (era === 'legacy') refuseSessionRequests(connection);
  return server;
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
      connection.server.setRequestHandler(method, (request, ctx) => serve(connection, request, ctx)),
  ];
}

function list<K extends keyof Listings>(key: K) {
  return (connection: Connection, { params }: { params?: { cursor?: string } }, ctx: ServerContext) => {
    if (params?.cursor) {
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        'Unknown cursor. The list has one page: ask without a cursor.',
      );
    }
    const listings = connection.runtime.current.catalog.listings(visitOf(connection, ctx).caller?.scopes);
    return { [key]: listings[key] } as Pick<Listings, K>;
  };
}
