// Sends the HTTP requests of one connection to a server, with its cookies, session id and OAuth token.
import {
  CookieJar,
  challengeIn,
  decodeText,
  type HttpRequest,
  type HttpResponse,
  sendWithinOrigin,
  stringifyJson,
} from 'flowforge-mcp';
import { isJson, type Json } from '../json.js';
import { NoAnswer } from '../no-answer.js';
import { EVENT_STREAM, isEventStream } from './event-stream.js';
import { parseMessages } from './messages.js';
import type { RemoteServer } from './remote-server.js';

const MAX_FAILURE_BYTES = 1024 * 1024;
/** Each reply to a server's request takes a socket, and a server may send any number of requests. */
const MAX_OPEN_REPLIES = 256;
const SESSION_CHECK = { jsonrpc: '2.0', id: 'session-check', method: 'ping' };
const SESSION_CHECK_MS = 10_000;

/** A response with an error status, and its body. */
interface FailedResponse {
  readonly response: HttpResponse;
  readonly text: string;
  /** The bearer token that was sent. */
  readonly token: string | undefined;
  /** The JSON-RPC error, if it has the request's id. The server has then read the request, and may have run it. */
  readonly error?: Json;
}

/** The server's JSON-RPC error for a request, which came with a status other than success. */
export class ErrorAnswer extends Error {
  constructor(readonly error: Json) {
    super('The server answered with an error.');
  }
}

/** Only this class decides that a request has not run and may be sent again. */
export class HttpConnection {
  /** Where messages are posted. */
  endpoint: URL;
  hasSession = false;
  /** Sent with each request: the session id and the protocol version. */
  readonly headers: Record<string, string> = {};
  private readonly cookies = new CookieJar();
  private openReplies = 0;
  private sessionCheck?: Promise<boolean>;

  constructor(readonly remote: RemoteServer) {
    this.endpoint = remote.url;
  }

  /** Returns only a successful response. Throws an `ErrorAnswer`, a `NoAnswer` or a `NetworkError`. */
  async post(message: Json, signal: AbortSignal, headers?: Record<string, string>): Promise<HttpResponse> {
    const outcome = await this.send(this.endpoint, postOf(message, signal, headers), message);
    if (!('response' in outcome)) return outcome;
    const { response, error } = outcome;
    if (this.hasSession && blamesSession(outcome) && (await this.isSessionGone(message)))
      throw new NoAnswer('stale', 'it has forgotten the session', { status: response.status });
    const isCall = message.method === 'tools/call';
    const isAboutCredentials = response.status === 401 || challengeIn(response.headers).error;
    if (error && (!isAboutCredentials || mayHaveRun(outcome, message))) throw new ErrorAnswer(error);
    throw this.explain(outcome, isCall, headers);
  }

  /** Posts a notification, or a reply to the server's request. Throws as `post` does. */
  async deliver(message: Json, signal: AbortSignal, headers?: Record<string, string>): Promise<void> {
    const weight = message.method ? 0 : 1;
    if (weight && this.openReplies >= MAX_OPEN_REPLIES) return;
    this.openReplies += weight;
    try {
      await this.drain(await this.post(message, signal, headers));
    } finally {
      this.openReplies -= weight;
    }
  }

  /** Opens an event stream, or resumes one. */
  async listen(signal: AbortSignal, lastEventId?: string): Promise<HttpResponse> {
    const headers = { accept: EVENT_STREAM, ...(lastEventId && { 'last-event-id': lastEventId }) };
    const outcome = await this.send(this.remote.url, { headers, signal });
    if ('response' in outcome) throw this.explain(outcome);
    return outcome;
  }

  async endSession(signal: AbortSignal): Promise<void> {
    const outcome = await this.send(this.endpoint, { method: 'DELETE', signal });
    if (!('response' in outcome)) await this.drain(outcome);
  }

  /** Reads a short body to its end, so that its socket can be used again. It does not wait for a stream. */
  async drain(response: HttpResponse): Promise<void> {
    if (isEventStream(response)) response.discard();
    else await response.readStart(MAX_FAILURE_BYTES, this.remote.upstream.budget);
  }

  private explain(
    { response, text, token }: FailedResponse,
    isCall = false,
    sent?: Record<string, string>,
  ): NoAnswer {
    const { remote } = this;
    const refusal =
      remote.upstream.tokens && token && remote.explainRefusal(response, token, Boolean(ownTokenIn(sent)));
    return refusal || remote.explainStatus(response, isCall, text);
  }

  /** Sends a request, and sends it again if its token was refused and a new one can be had. */
  private async send(
    url: URL,
    request: HttpRequest,
    message: Json = {},
  ): Promise<HttpResponse | FailedResponse> {
    const own = ownTokenIn(request.headers);
    if (own) return this.sendOnce(url, request, message, own);
    const { credentials } = this.remote;
    const token = await credentials?.current();
    const outcome = await this.sendOnce(url, request, message, token);
    if (!('response' in outcome) || !credentials) return outcome;
    const { status, headers } = outcome.response;
    const challenge = challengeIn(headers);
    let newToken: string | undefined;
    if (status === 401 && mayHaveRun(outcome, message)) credentials.discard?.(token);
    else if (status === 401) newToken = await credentials.renew(token, challenge);
    else if (status === 403 && challenge.error === 'insufficient_scope')
      newToken = await credentials.stepUp?.(token, challenge);
    return newToken ? this.sendOnce(url, request, message, newToken) : outcome;
  }

  private async sendOnce(
    url: URL,
    request: HttpRequest,
    { id, method }: Json,
    token: string | undefined,
  ): Promise<HttpResponse | FailedResponse> {
    const headers = {
      ...this.remote.headers,
      ...this.headers,
      ...request.headers,
      ...(token && { authorization: `Bearer ${token}` }),
    };
    const response = await sendWithinOrigin(url, { ...request, headers, cookies: this.cookies });
    if (response.ok) return response;
    const type = response.headers.get('content-type') ?? '';
    const { upstream } = this.remote;
    const text = decodeText(await response.readStart(MAX_FAILURE_BYTES, upstream.budget), type) ?? '';
    const isRequest = method !== undefined && id !== undefined;
    const answer = isRequest ? parseMessages(text, upstream)?.[0] : undefined;
    return {
      response,
      text,
      token,
      error: answer?.id === id && isJson(answer?.error) ? answer.error : undefined,
    };
  }

  /** A call's own failure can look like a forgotten session. A ping, which runs nothing, tells the two apart. */
  private async isSessionGone({ method }: Json): Promise<boolean> {
    if (method === 'ping') return true;
    const signal = AbortSignal.timeout(SESSION_CHECK_MS);
    this.sessionCheck ??= this.post(SESSION_CHECK, signal)
      .then((response) => this.drain(response))
      .then(
        () => false,
        (error) => error instanceof NoAnswer && error.kind === 'stale',
      )
      .finally(() => {
        this.sessionCheck = undefined;
      });
    return this.sessionCheck;
  }
}

/** A caller's request brings its own token, and is the one to renew it. */
function ownTokenIn(headers: HttpRequest['headers']): string | undefined {
  return headers?.authorization?.slice('Bearer '.length);
}

function postOf(message: Json, signal: AbortSignal, given?: Record<string, string>): HttpRequest {
  const accept = `application/json, ${EVENT_STREAM}`;
  const headers = { ...given, accept, 'content-type': 'application/json' };
  return { method: 'POST', headers, body: stringifyJson(message), signal };
}

/**
 * Whether the response says that the session is unknown. MCP specifies 404, but servers built on its examples send 400.
 */
function blamesSession({ response: { status }, text, error }: FailedResponse): boolean {
  return (status === 404 && !error) || ((status === 404 || status === 400) && /session/i.test(text));
}

/** A 401 without a challenge, and with the call's own error, may come from a service that the tool uses. */
function mayHaveRun({ response, error }: FailedResponse, { method }: Json): boolean {
  return method === 'tools/call' && error !== undefined && !response.headers.has('www-authenticate');
}
