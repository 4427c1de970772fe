import {
  isInitializeRequest,
  type JSONRPCMessage,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/server';
import { proxyPrefix } from '../../config/address.js';
import type { Sender } from '../../model/invocation.js';
import { Failure } from '../../model/outcome.js';
import { senders } from '../../protocol/connection.js';
import { serveLegacy } from '../../protocol/server.js';
import { checkBatch, isRequest, notJsonRpc, toMessage } from '../message.js';
import { ownerOf } from '../room.js';
import { acceptedForms } from './body.js';
import { Channel } from './channel.js';
import type { Commons } from './commons.js';
import { refuse, refuseMethod } from './refusal.js';
import { type Session, Sessions } from './sessions.js';

const SESSIONLESS_REVISION = '2026-07-28';

type Answer = Promise<Response | Failure>;

/** Streamable HTTP for the 2025 revisions, and HTTP+SSE for 2024-11-05. */
export class LegacyRoutes {
  readonly sessions: Sessions;
  /** Where an HTTP+SSE client is told to post. */
  readonly messagesPath: string;
  private readonly sessionless = new Set<Channel>();

  constructor(private readonly commons: Commons) {
    const { config } = commons;
    this.sessions = new Sessions(commons);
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
    if (this.commons.config.http.stateless) {
      const revision = request.headers.get('mcp-protocol-version') ?? undefined;
      const sessionless = { ...sender, revision, sessionless: true };
      const channel = await this.openSessionless(
        request,
        sessionless,
        initializes ? 'initialize' : undefined,
      );
      return channel instanceof Failure
        ? channel
        : this.deliver(channel, request, body, messages, sessionless);
    }
    const session = initializes ? await this.sessions.open(sender, false) : this.sessionOf(request, sender);
    return await this.deliverIn(session, request, body, messages, sender);
  }

  /** GET opens a session's stream; DELETE ends the session. */
  async manage(request: Request, sender: Sender): Answer {
    if (this.commons.config.http.stateless) {
      return refuseMethod('POST', 'There are no sessions to listen to or end, as http.stateless is on.');
    }
    if (request.headers.get('mcp-protocol-version') === SESSIONLESS_REVISION) {
      return refuseMethod(
        'POST',
        `${SESSIONLESS_REVISION} has no sessions. POST subscriptions/listen for notices.`,
      );
    }
    const session = checkRevision(request) ?? this.sessionOf(request, sender);
    if (session instanceof Failure) return session;
    if (request.method === 'GET') {
      // It replaces an earlier stream, which may be half dead.
      return acceptedForms(request).stream
        ? this.sessions.listen(session, this.commons.outboxes.outletFor(request, sender))
        : refuse(406, 'Add text/event-stream to the Accept header.');
    }
    await session.channel.close();
    return new Response(null, { status: 200 });
  }

  async openSse(request: Request, sender: Sender): Answer {
    const session = await this.sessions.open(sender, true);
    if (session instanceof Failure) return session;
    const endpoint = `event: endpoint\ndata: ${this.messagesPath}?sessionId=${session.channel.sessionId}\n\n`;
    return this.sessions.listen(session, this.commons.outboxes.outletFor(request, sender), endpoint);
  }

  async postSse(request: Request, body: unknown, sender: Sender): Answer {
    const id = new URL(request.url).searchParams.get('sessionId');
    if (!id) return refuse(400, 'Post to the address that /sse gave, with its sessionId.');
    const messages = parseMessages(body);
    if (messages instanceof Failure) return messages;
    return this.deliverIn(this.sessions.find(id, sender.caller, true), request, body, messages, sender);
  }

  /** The session that a request names on either transport, for the audit line of its refusal. */
  sessionNamedBy({ headers, url }: Request, { caller }: Sender): Session | undefined {
    const id = headers.get('mcp-session-id') ?? new URLSearchParams(url.split('?')[1]).get('sessionId');
    return this.sessions.peek(id, caller);
  }

  close(): void {
    this.sessions.close();
    for (const channel of this.sessionless) void channel.close();
  }

  private deliverIn(
    session: Session | Failure,
    request: Request,
    body: unknown,
    messages: JSONRPCMessage[],
    sender: Sender,
  ) {
    if (session instanceof Failure) return session;
    const opening = messages.filter(isRequest).findLast(({ method }) => method === 'initialize');
    const refusal = opening && this.sessions.keep(session, opening);
    return refusal ?? this.deliver(session.channel, request, body, messages, sender);
  }

  private deliver(
    channel: Channel,
    request: Request,
    body: unknown,
    messages: JSONRPCMessage[],
    sender: Sender,
  ) {
    senders.set(request, sender);
    return channel.post({
      messages,
      makeRoom: () => this.commons.intake.take(ownerOf(sender), body),
      extra: { request },
      isBatch: Array.isArray(body),
      accepts: acceptedForms(request),
      outlet: this.commons.outboxes.outletFor(request, sender),
    });
  }

  private sessionOf(request: Request, { caller }: Sender): Session | Failure {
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
    const channel = new Channel({ work: this.commons.work });
    // With no session, going away is the only way to cancel.
    const cancel = () => channel.close();
    signal.addEventListener('abort', cancel);
    this.sessionless.add(channel);
    channel.onclose = () => {
      signal.removeEventListener('abort', cancel);
      this.sessionless.delete(channel);
    };
    await serveLegacy(this.commons.runtime, channel, { lifetime: 'request', sender, method });
    return channel;
  }
}

function parseMessages(body: unknown): JSONRPCMessage[] | Failure {
  const batch = Array.isArray(body) ? body : [body];
  const refusal = checkBatch(batch);
  if (refusal) return refusal;
  const messages = batch.map(toMessage);
  return messages.every((message): message is JSONRPCMessage => !(message instanceof Failure))
    ? messages
    : notJsonRpc(body);
}

function checkRevision(request: Request): Failure | undefined {
  const revision = request.headers.get('mcp-protocol-version');
  if (revision === null || SUPPORTED_PROTOCOL_VERSIONS.includes(revision)) return undefined;
  return refuse(
    400,
    `This MCP-Protocol-Version has no sessions here. Use one of ${SUPPORTED_PROTOCOL_VERSIONS.join(', ')}.`,
  );
}
