// The routes for clients from before 2026: Streamable HTTP for the 2025 revisions, and HTTP+SSE for 2024-11-05.
import {
  isInitializeRequest,
  type JSONRPCMessage,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/server';
import { proxyPrefix } from '../../config/address.js';
import { MODERN } from '../../model/invocation.js';
import { Failure } from '../../model/outcome.js';
import { isRequest } from '../../protocol/messages.js';
import { checkBatch, notJsonRpc, toMessage } from '../parse.js';
import { acceptedForms } from './body.js';
import { Channel } from './channel.js';
import type { HttpContext, HttpSender } from './context.js';
import { type Answer, NEEDS_STREAM, refuse, refuseMethod } from './refusal.js';
import { type HttpSession, SessionStore } from './sessions.js';

type Messages = readonly JSONRPCMessage[];

export class LegacyRoutes {
  readonly sessions: SessionStore;
  /** Where an HTTP+SSE client is told to post. */
  readonly messagesPath: string;

  constructor(private readonly context: HttpContext) {
    this.sessions = new SessionStore(context);
    const { publicUrl, path } = context.config.http;
    this.messagesPath = `${publicUrl ? proxyPrefix(publicUrl, path) : ''}/messages`;
  }

  async post(sender: HttpSender, body: unknown): Promise<Response | Failure> {
    const messages = parseMessages(body);
    if (messages instanceof Failure) return messages;
    const initializes = messages.some(
      (message) => 'method' in message && message.method === 'initialize' && isInitializeRequest(message),
    );
    if (initializes && messages.length > 1) return refuse(400, 'Send initialize on its own.');
    const refusal = initializes ? undefined : checkRevision(sender.request);
    if (refusal) return refusal;
    if (this.context.config.http.stateless)
      return await this.postSessionless(sender, body, messages, initializes);
    const session = initializes ? await this.sessions.open(sender, false) : this.sessionOf(sender);
    return await this.postIn(session, sender, body, messages);
  }

  /** GET opens a session's stream; DELETE ends the session. */
  async getOrDelete(sender: HttpSender): Promise<Response | Failure> {
    const { request } = sender;
    if (this.context.config.http.stateless)
      return refuseMethod('POST', 'There are no sessions to listen to or end, as http.stateless is on.');
    if (request.headers.get('mcp-protocol-version') === MODERN)
      return refuseMethod('POST', `${MODERN} has no sessions. POST subscriptions/listen for notices.`);
    const session = checkRevision(request) ?? this.sessionOf(sender);
    if (session instanceof Failure) return session;
    if (request.method === 'GET')
      return acceptedForms(request).stream ? session.listen(sender) : NEEDS_STREAM;
    await session.close();
    return new Response(null, { status: 200 });
  }

  async openSse(sender: HttpSender): Promise<Response | Failure> {
    const session = await this.sessions.open(sender, true);
    if (session instanceof Failure) return session;
    return session.listen(
      sender,
      `event: endpoint\ndata: ${this.messagesPath}?sessionId=${session.sessionId}\n\n`,
    );
  }

  postSse(sender: HttpSender, body: unknown): Answer {
    const id = new URL(sender.request.url).searchParams.get('sessionId');
    if (!id) return refuse(400, 'Post to the address that /sse gave, with its sessionId.');
    const messages = parseMessages(body);
    if (messages instanceof Failure) return messages;
    return this.postIn(this.sessions.find(id, sender, true), sender, body, messages);
  }

  /** The session that a request names on either transport, for the audit line of its refusal. */
  sessionNamedBy(sender: HttpSender): HttpSession | undefined {
    const { headers, url } = sender.request;
    const id = headers.get('mcp-session-id') ?? new URLSearchParams(url.split('?')[1]).get('sessionId');
    return this.sessions.peek(id, sender);
  }

  private postIn(session: HttpSession | Failure, sender: HttpSender, body: unknown, messages: Messages) {
    if (session instanceof Failure) return session;
    const initialize = messages.filter(isRequest).findLast(({ method }) => method === 'initialize');
    if (initialize && !session.tryInitialize(initialize)) return this.sessions.noRoom();
    return session.post(sender, body, messages);
  }

  private sessionOf(sender: HttpSender): HttpSession | Failure {
    const id = sender.request.headers.get('mcp-session-id');
    const missing =
      'The Mcp-Session-Id header is missing. Send initialize first, and then the id that it gives.';
    return id ? this.sessions.find(id, sender, false) : refuse(400, missing);
  }

  private async postSessionless(sender: HttpSender, body: unknown, messages: Messages, initializes: boolean) {
    const { request } = sender;
    if (request.signal.aborted) return refuse(400, 'The client went before its request was served.');
    sender.sessionless = true;
    sender.revision = request.headers.get('mcp-protocol-version') ?? undefined;
    const channel = new Channel(this.context);
    // With no session, disconnecting is the only way to cancel.
    channel.onclose = this.context.onDisconnect(request, () => channel.close());
    await channel.connect({ sender, method: initializes ? 'initialize' : undefined });
    const answer = channel.post(sender, body, messages);
    channel.onActivity();
    return await answer;
  }
}

function parseMessages(body: unknown): Messages | Failure {
  const batch = Array.isArray(body) ? body : [body];
  const messages = checkBatch(batch) ?? batch.map(toMessage);
  if (messages instanceof Failure) return messages;
  return messages.some((message) => message instanceof Failure) ? notJsonRpc(body) : (messages as Messages);
}

function checkRevision(request: Request): Failure | undefined {
  const revision = request.headers.get('mcp-protocol-version');
  if (revision === null || SUPPORTED_PROTOCOL_VERSIONS.includes(revision)) return undefined;
  const supported = SUPPORTED_PROTOCOL_VERSIONS.join(', ');
  return refuse(400, `This MCP-Protocol-Version has no sessions here. Use one of ${supported}.`);
}
