// An MCP server on the official SDK that answers only tokens whose one audience it is, and says whose they are.
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { createRemoteJWKSet, type JWTPayload, jwtVerify } from 'jose';
import { listen } from '../support/auth/sockets.js';

export interface Wiki {
  readonly origin: string;
  /** Every token that it was sent and took, and that it was sent and refused. */
  readonly accepted: Set<string>;
  readonly refused: Set<string>;
  close(): Promise<void>;
}

export async function startWiki(issuer: string): Promise<Wiki> {
  const keys = createRemoteJWKSet(new URL(`${issuer}/protocol/openid-connect/certs`), {
    timeoutDuration: 30_000,
  });
  const [accepted, refused] = [new Set<string>(), new Set<string>()];

  async function serve(request: Request): Promise<Response> {
    const { origin, pathname } = new URL(request.url);
    if (pathname.startsWith('/.well-known/oauth-protected-resource'))
      return Response.json({ resource: `${origin}/mcp`, authorization_servers: [issuer] });
    const token = request.headers.get('authorization')?.replace('Bearer ', '') ?? '';
    const verified = await jwtVerify(token, keys, { issuer }).catch(() => undefined);
    if (verified?.payload.aud !== 'wiki') {
      if (token) refused.add(token);
      return new Response(null, { status: 401, headers: { 'www-authenticate': 'Bearer' } });
    }
    accepted.add(token);
    return createMcpHandler(() => serverFor(verified.payload)).fetch(request);
  }

  const { port, close } = await listen(
    createServer(getRequestListener(serve, { overrideGlobalObjects: false })),
  );
  return { origin: `http://127.0.0.1:${port}`, accepted, refused, close };
}

function serverFor({ sub, azp }: JWTPayload): McpServer {
  const server = new McpServer({ name: 'wiki', version: '1.0.0' });
  const description = 'Say whose token the wiki was sent, and which client asked for it. It changes nothing.';
  server.registerTool('get_reader', { description }, () => ({
    content: [{ type: 'text', text: JSON.stringify({ sub, azp }) }],
  }));
  return server;
}
