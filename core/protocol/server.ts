import {
  type CallToolResult,
  type GetPromptResult,
  ProtocolError,
  ProtocolErrorCode,
  type ReadResourceResult,
  Server,
  type ServerCapabilities,
  type ServerContext,
} from '@modelcontextprotocol/server';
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

export interface ServerOptions {
  readonly era: Connection['era'];
  /** Whether it serves one request, or stays open for a session or a stdio client. */
  readonly lifetime: 'request' | 'connection';
  readonly visit?: Visit;
}

/** An SDK `Server` over the current catalog. Making one costs the same however large that is. */
export function createServer(runtime: Runtime, { era, lifetime, visit = ANONYMOUS }: ServerOptions): Server {
  const { info, instructions } = runtime.current;
  const server = new Server(info, {
    instructions,
    capabilities: CAPABILITIES,
    inputRequired: { maxRounds: 32, roundTimeoutMs: ANSWER_SECONDS * 1000 },
    openTelemetry: true,
  });
  const connection: Connection = { runtime, server, era, visit };
  const list =
    <K extends keyof Listings>(key: K) =>
    ({ params }: { params?: { cursor?: string } }, ctx: ServerContext) => {
      if (params?.cursor) {
        throw new ProtocolError(
          ProtocolErrorCode.InvalidParams,
          'Unknown cursor. The list has one page: ask without a cursor.',
        );
      }
      const listings = runtime.current.catalog.listings(visitOf(connection, ctx).caller?.scopes);
      return { [key]: listings[key] } as Pick<Listings, K>;
    };

  server.setRequestHandler('tools/list', list('tools'));
  server.setRequestHandler('prompts/list', list('prompts'));
  server.setRequestHandler('resources/list', list('resources'));
  server.setRequestHandler('resources/templates/list', list('resourceTemplates'));
  server.setRequestHandler('tools/call', (request, ctx) =>
    serveCall<CallToolResult>(connection, request, ctx),
  );
  server.setRequestHandler('prompts/get', (request, ctx) =>
    serveCall<GetPromptResult>(connection, request, ctx),
  );
  server.setRequestHandler('resources/read', (request, ctx) =>
    serveCall<ReadResourceResult>(connection, request, ctx),
  );
  server.setRequestHandler('completion/complete', (request, ctx) =>
    serveCompletion(connection, request, ctx),
  );
  if (lifetime === 'connection') relayNotices(connection);
  else if (era === 'legacy') refuseSessionRequests(connection);
  return server;
}
