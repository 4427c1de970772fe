import { Client, type ClientCapabilities, InMemoryTransport } from '@modelcontextprotocol/client';
import { VERSION } from '../config/version.js';
import type { Runtime, Visit } from '../protocol/runtime.js';
import { createServer } from '../protocol/server.js';

/** A real client, connected to a running host without a socket. */
export async function connectInProcess(
  runtime: Runtime,
  capabilities: ClientCapabilities,
  visit?: Visit,
): Promise<Client> {
  const [near, far] = InMemoryTransport.createLinkedPair();
  // Through JSON, as on a wire, so that the client sees no `Date` or `undefined`.
  for (const end of [near, far]) {
    const send = end.send.bind(end);
    end.send = async (message, options) => send(JSON.parse(JSON.stringify(message)), options);
  }
  await createServer(runtime, { era: 'legacy', lifetime: 'connection', visit }).connect(far);
  const client = new Client({ name: 'flowforge-mcp', version: VERSION }, { capabilities });
  await client.connect(near);
  return client;
}
