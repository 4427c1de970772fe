// The host of `call --url`: a bridge whose client is in this process.
import { fieldsOf, isJson, itemsOf, type Json } from '../json.js';
import { NoAnswer } from '../no-answer.js';
import { rpcErrorOf } from '../upstream/rpc-peer.js';
import { envelope, INITIALIZE, MODERN, SERVER_INFO } from '../upstream/session.js';
import { isDenied } from './backoff.js';
import { findSchema } from './find-schema.js';
import { type HostFlags, type HostServices, RemoteHost } from './host.js';
import { isModern, metaOf, notification } from './messages.js';
import { Relay } from './relay.js';

/** Longer than a sign-in may take. */
const SIGN_IN_MS = 600_000;

/** One end of the SDK's in-memory transport. */
interface ClientEnd {
  onmessage?: (message: Json) => void;
  send(message: Json): Promise<void>;
}

export class RunningHost {
  era: '2025' | '2026' = '2026';
  private readonly host: RemoteHost;
  private readonly relay: Relay;
  private client?: ClientEnd;

  constructor(flags: HostFlags, services: HostServices) {
    this.host = new RemoteHost(flags, services);
    // A script has nobody to sign in, and must not wait for them.
    const hasPerson = process.stderr.isTTY || process.env.BROWSER;
    this.relay = new Relay(this.host, (message) => this.toClient(message), hasPerson ? SIGN_IN_MS : 0);
  }

  /** Finds out the era. 2026 comes first, since it has tasks, and questions on a stateless host. */
  async connect(): Promise<void> {
    const { result } = await this.relay.forward(this.requestOf('server/discover')).catch((error): Json => {
      // A 2025 server may turn the probe down with any status.
      if (error instanceof NoAnswer && error.details.status && !isDenied(error)) return {};
      throw rpcErrorOf(this.host.errorFor(error));
    });
    if (!itemsOf(fieldsOf(result).supportedVersions).includes(MODERN)) this.era = '2025';
  }

  async inputSchemaOf(name: string): Promise<Json | undefined> {
    const ask = (method: string, params?: Json) => this.relay.forward(this.requestOf(method, params));
    try {
      if (this.era === '2025') {
        await ask('initialize', { ...INITIALIZE, capabilities: {} });
        await this.relay.receive(notification('notifications/initialized'));
      }
      return await findSchema(name, ask, this.host.listBytes);
    } catch (error) {
      throw rpcErrorOf(this.host.errorFor(error));
    }
  }

  /** Serves the client that makes the call. */
  serve(client: ClientEnd): void {
    this.client = client;
    client.onmessage = async (message) => {
      const response = await this.relay.receive(isModern(message) ? withLogs(message) : message);
      if (response) this.toClient(message.method === 'tools/call' ? withoutServerInfo(response) : response);
    };
  }

  close(): Promise<void> {
    return this.relay.close();
  }

  private toClient(message: Json): void {
    this.client?.send(message).catch(() => {});
  }

  private requestOf(method: string, params?: Json): Json {
    return { method, params: this.era === '2026' ? { ...params, _meta: envelope() } : params };
  }
}

/** A 2026 host sends log lines only if the request asks for them. */
function withLogs(request: Json): Json {
  const _meta = { ...metaOf(request), 'io.modelcontextprotocol/logLevel': 'debug' };
  return { ...request, params: { ...fieldsOf(request.params), _meta } };
}

/** So that `--json` prints what it does without `--url`. */
function withoutServerInfo(response: Json): Json {
  if (!isJson(response.result)) return response;
  const { _meta, ...result } = response.result;
  const { [SERVER_INFO]: _, ...rest } = fieldsOf(_meta);
  return { ...response, result: Object.keys(rest).length > 0 ? { ...result, _meta: rest } : result };
}
