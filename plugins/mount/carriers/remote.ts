import { unescape as percentDecode } from 'node:querystring';
import { type AuthProvider, InsufficientScopeError, SdkHttpError } from '@modelcontextprotocol/client';
import { causeOf, messageOf, NoAnswer } from '../no-answer.js';
import { credentialsFor, loginAdvice } from '../oauth/credentials.js';
import { sizeOf } from '../size.js';
import { type Target, tooLarge } from './carrier.js';
import { patientFetch } from './patient-fetch.js';

// These come before a byte of the request has left.
const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|bad port)$|CERT|^UNABLE_TO_/;
const LONGEST_CAUSE = 300;

/** What both HTTP transports need to reach one server. All of its connections share it, and so its tokens. */
export class Remote {
  readonly url: URL;
  readonly settings: { readonly requestInit: RequestInit; readonly authProvider?: AuthProvider };

  constructor(private readonly target: Target) {
    const { url, headers } = addressOf(target.options.url ?? '', target.options.headers);
    const hasOwnKey = headers.has('authorization') && !target.options.oauth;
    this.url = url;
    this.settings = {
      requestInit: { headers },
      authProvider: hasOwnKey ? undefined : credentialsFor(target, url),
    };
  }

  /** A `fetch` whose bodies fail, after calling `onTooLarge`, once one message in them passes the limit. */
  boundedFetch(onTooLarge: (failure: NoAnswer) => void): typeof fetch {
    return async (url, init) => {
      const response = await patientFetch(url, init);
      if (!response.body) return response;
      const isStream = response.headers.get('content-type')?.includes('text/event-stream');
      let size = 0;
      const transform = (chunk: Uint8Array, stream: TransformStreamDefaultController) => {
        size += sizeOf(chunk);
        if (size > this.target.messageBytes) {
          const failure = new NoAnswer('broken', tooLarge(this.target));
          onTooLarge(failure);
          throw failure;
        }
        if (isStream && endsAnEvent(chunk)) size = 0;
        stream.enqueue(chunk);
      };
      return new Response(response.body.pipeThrough(new TransformStream({ transform })), response);
    };
  }

  /** Says what a transport's error means for the request. Bodies are left out: servers echo requests in them. */
  explain(error: unknown, hasSession = false): NoAnswer {
    if (error instanceof NoAnswer) return error;
    if (error instanceof InsufficientScopeError) {
      const scope = error.requiredScope?.slice(0, LONGEST_CAUSE) ?? 'another';
      return new NoAnswer(
        'refused',
        `it wants the scope "${scope}". Add that to oauth.scope, and sign in again`,
      );
    }
    const status = statusOf(error);
    if (!status) {
      const cause = this.target.secrets.mask(causeOf(error)).slice(0, LONGEST_CAUSE);
      if (NEVER_SENT.test(cause))
        return new NoAnswer('unreachable', `${this.url.origin} cannot be reached (${cause})`);
      return new NoAnswer('broken', `the exchange with ${this.url.origin} failed (${cause})`);
    }
    // The specification says 404, but servers built on its examples say 400.
    if (hasSession && (status === 404 || (status === 400 && /session/i.test(messageOf(error)))))
      return new NoAnswer('stale', 'it has forgotten the session', { status });
    if (status === 401) {
      const advice = this.settings.authProvider ? loginAdvice(this.target) : 'Check its "headers"';
      return new NoAnswer('unreachable', `it refused the credentials (HTTP 401). ${advice}`, { status });
    }
    return new NoAnswer(status >= 500 ? 'broken' : 'refused', `it answered HTTP ${status}`, { status });
  }
}

/** fetch refuses a URL with a password, so that moves to a header. */
export function addressOf(address: string, given: Record<string, string>): { url: URL; headers: Headers } {
  const url = new URL(address);
  const headers = new Headers(given);
  if ((url.username || url.password) && !headers.has('authorization')) {
    const pair = Buffer.from(percentDecode(`${url.username}:${url.password}`));
    headers.set('authorization', `Basic ${pair.toString('base64')}`);
  }
  return { url: Object.assign(url, { username: '', password: '' }), headers };
}

function statusOf(error: unknown): number | undefined {
  if (error instanceof SdkHttpError) return error.status;
  // The transport for HTTP+SSE gives a status only in words.
  const [, status] =
    /^(?:Error POSTing to endpoint \(HTTP |SSE error: Non-200 .*\()(\d+)/.exec(messageOf(error)) ?? [];
  return Object(error).name === 'UnauthorizedError' ? 401 : Number(status) || undefined;
}

function endsAnEvent(chunk: Uint8Array): boolean {
  const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  return bytes.includes('\n\n') || bytes.includes('\n\r\n');
}
