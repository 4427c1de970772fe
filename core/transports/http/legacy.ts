import {
  isInitializeRequest,
  type JSONRPCMessage,
  parseJSONRPCMessage,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/server';
import { proxyPrefix } from '../../config/address.js';
import type { Config } from '../../config/schema.js';
import type { Sender } from '../../model/invocation.js';
import { Failure } from '../../model/outcome.js';
import { senders } from '../../protocol/connection.js';
import type { Runtime } from '../../protocol/runtime.js';
import { createServer } from '../../protocol/server.js';
import type { Workload } from '../../time/deadline.js';
import { notJsonRpc } from '../message.js';
import { acceptedForms } from './body.js';
import { Channel } from './channel.js';
import { refuse, refuseMethod } from './refusal.js';
import { Sessions } from './sessions.js';

const LARGEST_BATCH = 100;
const SESSIONLESS_REVISION = '2026-07-28';

type Answer = Promise<Response | Failure>;

/** Streamable HTTP for the 2025 revisions, and HTTP+SSE for 2024-11-05. */
export class LegacyRoutes {
  readonly sessions: Sessions;
  /** Where an HTTP+SSE client is told to post. */
  readonly messagesPath: string;
  private readonly sessionless = new Set<Channel>();

  constructor(
    private readonly runtime: Runtime,
    private readonly config: Config,
    private readonly work: Workload,
  ) {
    this.sessions = new Sessions(runtime, config.limits, work);
    const { publicUrl, path } = config.http;
    this.messagesPath = `${publicUrl ? proxyPrefix(publicUrl, path) : ''}/messages`;
  }

  async post(request: Request, body: unknown, sender: Sender): Answer {
    const messages = parseMessages(body);
    if (messages instanceof Failure) return messages;
    const initializes = messages.some(
      (message) => 'method' in message && message.method === 'initialize' && isInitializeRequest(message),
    );
    if (initializes && messages.length > 1) return refuse(400, 'Send initialize on its own.');
    const refusal = initializes ? undefined : checkRevision(request);
    if (refusal) return refusal;
    if (this.config.http.stateless) {
      const revision = request.headers.get('mcp-protocol-version') ?? undefined;
      const sessionless = { ...sender, revision, sessionless: true };
      const channel = await this.openSessionless(
        request,
        sessionless,
        initializes ? 'initialize' : undefined,
      );
      return deliver(channel, request, body, messages, sessionless);
    }
    const channel = initializes ? await this.sessions.open(sender, false) : this.sessionOf(request, sender);
    return await deliver(channel, request, body, messages, sender);
  }

  /** GET opens a session's stream; DELETE ends the session. */
  async manage(request: Request, sender: Sender): Answer {
    if (this.config.http.stateless) {
      return refuseMethod('POST', 'There are no sessions to listen to or end, as http.stateless is on.');
    }
    if (request.headers.get('mcp-protocol-version') === SESSIONLESS_REVISION) {
      return refuseMethod(
        'POST',
        `${SESSIONLESS_REVISION} has no sessions. POST subscriptions/listen for notices.`,
      );
    }
    const channel = checkRevision(request) ?? this.sessionOf(request, sender);
    if (channel instanceof Failure) return channel;
    if (request.method === 'GET') {
      return acceptedForms(request).stream
        ? channel.listen()
        : refuse(406, 'Add text/event-stream to the Accept header.');
    }
    await channel.close();
    return new Response(null, { status: 200 });
  }

  async openSse(sender: Sender): Answer {
    const channel = await this.sessions.open(sender, true);
    if (channel instanceof Failure) return channel;
    return channel.listen(`event: endpoint\ndata: ${this.messagesPath}?sessionId=${channel.sessionId}\n\n`);
  }

  async postSse(request: Request, body: unknown, sender: Sender): Answer {
    const id = new URL(request.url).searchParams.get('sessionId');
    if (!id) return refuse(400, 'Post to the address that /sse gave, with its sessionId.');
    const messages = parseMessages(body);
    if (messages instanceof Failure) return messages;
    return deliver(this.sessions.find(id, sender.caller, true), request, body, messages, sender);
  }

  close(): void {
    this.sessions.close();
    for (const channel of this.sessionless) void channel.close();
  }

  private sessionOf(request: Request, { caller }: Sender): Channel | Failure {
    const id = request.headers.get('mcp-session-id');
    return id
      ? this.sessions.find(id, caller, false)
      : refuse(
          400,
          'The Mcp-Session-Id header is missing. Send initialize first, and then the id that it gives.',
        );
  }

  private async openSessionless(
    { signal }: Request,
    sender: Sender,
    method?: string,
  ): Promise<Channel | Failure> {
    if (signal.aborted) return refuse(400, 'The client went before its request was served.');
    const channel = new Channel({ bufferBytes: this.config.limits.bufferBytes, work: this.work });
    // With no session, going away is the only way to cancel.
    const cancel = () => channel.close();
    signal.addEventListener('abort', cancel);
    this.sessionless.add(channel);
    channel.onclose = () => {
      signal.removeEventListener('abort', cancel);
      this.sessionless.delete(channel);
    };
    await createServer(this.runtime, { era: 'legacy', lifetime: 'request', sender, method }).connect(channel);
    return channel;
  }
}

function deliver(
  channel: Channel | Failure,
  request: Request,
  body: unknown,
  messages: JSONRPCMessage[],
  sender: Sender,
) {
  if (channel instanceof Failure) return channel;
  senders.set(request, sender);
  const extra = { request };
  return channel.post({ messages, extra, isBatch: Array.isArray(body), accepts: acceptedForms(request) });
}

function parseMessages(body: unknown): JSONRPCMessage[] | Failure {
  const batch = Array.isArray(body) ? body : [body];
  if (batch.length === 0 || batch.length > LARGEST_BATCH)
    return refuse(400, `A batch holds 1 to ${LARGEST_BATCH} messages.`);
  try {
    return batch.map(parseJSONRPCMessage);
  } catch {
    return notJsonRpc(body);
  }
}

function checkRevision(request: Request): Failure | undefined {
  const revision = request.headers.get('mcp-protocol-version');
  if (revision === null || SUPPORTED_PROTOCOL_VERSIONS.includes(revision)) return undefined;
  return refuse(
    400,
    `This MCP-Protocol-Version has no sessions here. Use one of ${SUPPORTED_PROTOCOL_VERSIONS.join(', ')}.`,
  );
}
