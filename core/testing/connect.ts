// Connects the SDK's client to a host in the same process, for `createTestHost` and the `call` command.
import {
  Client,
  type ClientCapabilities,
  type ClientOptions,
  InMemoryTransport,
} from '@modelcontextprotocol/client';
import { VERSION } from '../config/version.js';
import { parseJson, stringifyJson } from '../model/exact-json.js';
import type { Sender } from '../model/invocation.js';
import { serveClient } from '../protocol/listens.js';
import type { Runtime } from '../protocol/runtime.js';
import { readArgumentNumber } from '../schema/numbers.js';

export type Era = '2025' | '2026';

export interface ClientSettings {
  readonly era?: Era;
  readonly capabilities?: ClientCapabilities;
  readonly extensions?: ClientOptions['extensions'];
  readonly sender?: Sender;
  /** A long number in what the host sends arrives as an `ExactNumber`, and not rounded. */
  readonly isExact?: boolean;
  /** Sets the handlers that must be there as soon as the client has connected. */
  readonly prepare?: (client: Client) => void;
}

export async function connectInProcess(
  runtime: Runtime,
  { era = '2025', capabilities = {}, extensions, sender, isExact, prepare }: ClientSettings,
): Promise<Client> {
  const [clientEnd, hostEnd] = InMemoryTransport.createLinkedPair();
  // Messages pass through JSON, as on a real transport, so that the client sees no `Date` or `undefined`.
  for (const end of [clientEnd, hostEnd]) {
    const send = end.send.bind(end);
    end.send = async (message, options) => {
      const keepsDigits = isExact && (!('method' in message) || message.method === 'notifications/message');
      const read = end === clientEnd ? readArgumentNumber : keepsDigits ? undefined : Number;
      return send(parseJson(stringifyJson(message), read) as typeof message, options);
    };
  }
  serveClient(runtime, hostEnd, sender);
  const versionNegotiation = { mode: era === '2026' ? { pin: '2026-07-28' } : ('legacy' as const) };
  const client = new Client(
    { name: 'flowforge-mcp', version: VERSION },
    { capabilities, extensions, versionNegotiation },
  );
  prepare?.(client);
  await client.connect(clientEnd);
  return client;
}
