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
import type { InputRequest } from '../model/mcp.js';
import type { Runtime } from '../protocol/runtime.js';
import { serveClient } from '../protocol/single-client.js';
import { readArgumentNumber } from '../schema/numbers.js';

export type Era = '2025' | '2026';

export interface ClientSettings {
  readonly era?: Era;
  readonly capabilities?: ClientCapabilities;
  readonly extensions?: ClientOptions['extensions'];
  readonly sender?: Sender;
  /** A long number in what the host sends arrives as an `ExactNumber`, and not rounded. */
  readonly isExact?: boolean;
  /** Answers each question that `capabilities` lets the host ask, whether in a request or in a task. */
  readonly answer?: (question: InputRequest) => object | Promise<object>;
  readonly onLog?: (line: { level: string; data?: unknown }) => void;
}

/** A 2026 call takes a round for each question, and the SDK allows ten. */
const MAX_ROUNDS = 1000;
const QUESTIONS = [
  ['elicitation', 'elicitation/create'],
  ['sampling', 'sampling/createMessage'],
  ['roots', 'roots/list'],
] as const;

/** A host in this process, or whatever passes messages to one elsewhere. */
export type Server = Runtime | { serve(hostEnd: InMemoryTransport): void };

export async function connectInProcess(
  server: Server,
  { era = '2025', capabilities = {}, extensions, sender, isExact, answer, onLog }: ClientSettings,
): Promise<Client> {
  const isRemote = 'serve' in server;
  const [clientEnd, hostEnd] = InMemoryTransport.createLinkedPair();
  // Messages pass through JSON, as on a real transport, so that the client sees no `Date` or `undefined`.
  for (const end of [clientEnd, hostEnd]) {
    const send = end.send.bind(end);
    end.send = async (message, options) => {
      const keepsDigits = isExact && (!('method' in message) || message.method === 'notifications/message');
      const asHost = isRemote ? undefined : readArgumentNumber;
      const read = end === clientEnd ? asHost : keepsDigits ? undefined : Number;
      return send(parseJson(stringifyJson(message), read) as typeof message, options);
    };
  }
  if (isRemote) server.serve(hostEnd);
  else serveClient(server, hostEnd, sender);
  const versionNegotiation = { mode: era === '2026' ? { pin: '2026-07-28' } : ('legacy' as const) };
  const client = new Client(
    { name: 'flowforge-mcp', version: VERSION },
    {
      capabilities,
      extensions,
      versionNegotiation,
      inputRequired: isRemote ? { maxRounds: MAX_ROUNDS } : undefined,
    },
  );
  // Set before connecting, since a mounted server may ask for roots at once.
  for (const [capability, method] of QUESTIONS)
    if (answer && capabilities[capability])
      client.setRequestHandler(method, (request) => answer(request as InputRequest) as never);
  if (onLog) client.setNotificationHandler('notifications/message', ({ params }) => onLog(params));
  await client.connect(clientEnd);
  return client;
}
