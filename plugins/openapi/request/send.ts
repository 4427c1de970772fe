// Sends a request and follows its safe redirects, adding credentials only for their own origin.
import { unescape as percentDecode } from 'node:querystring';
import { type CookieJar, type HttpResponse, NetworkError, sendRequest } from 'flowforge-mcp';
import { cookieName, cookiesIn, webUrl } from '../http.js';

const MAX_REDIRECTS = 5;

export interface OutgoingRequest {
  readonly method: string;
  readonly url: URL;
  /** With lower-case names. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: Buffer;
}

/** What is added to requests for one origin, and to no others. */
export interface RequestCredentials {
  readonly origin: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly query: Readonly<Record<string, string>>;
  readonly cookies?: CookieJar;
}

export interface SendResult {
  readonly response: HttpResponse;
  /** Where it came from, without the credentials. */
  readonly url: URL;
  /**
   * Set if a write redirected to its result: the redirect response. It is also `response` if the result could not be
   * read.
   */
  readonly writeResponse?: HttpResponse;
}

/** Sends a request once, and follows the redirects that are safe. Any other redirect is the response. */
export function send(
  first: OutgoingRequest,
  credentials: RequestCredentials,
  signal: AbortSignal,
  mayVisit: (url: URL) => boolean = () => true,
): Promise<SendResult> {
  const visit = async (
    request: OutgoingRequest,
    wasTrusted: boolean,
    redirects: number,
  ): Promise<SendResult> => {
    // Once a redirect has left the origin, credentials stay off. Otherwise another origin could choose where they are
    // used.
    const isTrusted = wasTrusted && request.url.origin === credentials.origin;
    const { url, ...init } = isTrusted ? withCredentials(request, credentials) : request;
    const cookies = isTrusted ? credentials.cookies : undefined;
    const response = await sendRequest(url, { ...init, cookies, signal }).catch((error) => {
      // The server that redirected has had the request, even if the next one was not reached.
      throw redirects > 0 && error instanceof NetworkError
        ? error.afterRedirect(first.url, url, true)
        : error;
    });
    const next = redirects < MAX_REDIRECTS ? redirected(request, response, credentials) : undefined;
    if (!next || !mayVisit(next.url)) return { response, url: request.url };
    response.discard();
    const following = visit(next, isTrusted, redirects + 1);
    if (next.method === request.method) return following;
    // A failure to read the result must not look like a failed write, which the model would repeat.
    const result = await following.catch(() => signal.throwIfAborted());
    if (result?.response.ok) return { ...result, writeResponse: response };
    result?.response.discard();
    return { response, url: request.url, writeResponse: response };
  };
  return visit(first, true, 0);
}

function withCredentials(request: OutgoingRequest, { headers, query }: RequestCredentials): OutgoingRequest {
  const url = withoutPairs(request.url, (name) => Object.hasOwn(query, name));
  url.search = [url.search.slice(1), new URLSearchParams(query).toString()].filter(Boolean).join('&');
  const fixed = cookiesIn(headers.cookie);
  const taken = fixed.map(cookieName);
  const others = cookiesIn(request.headers.cookie).filter((cookie) => !taken.includes(cookieName(cookie)));
  const cookie = [...fixed, ...others].join('; ');
  return { ...request, url, headers: { ...request.headers, ...headers, ...(cookie && { cookie }) } };
}

function redirected(
  request: OutgoingRequest,
  { status, headers }: HttpResponse,
  { query }: RequestCredentials,
): OutgoingRequest | undefined {
  const location = [301, 302, 303, 307, 308].includes(status) && headers.get('location');
  const target = location && webUrl(location, request.url);
  if (!target) return undefined;
  // A server may copy the request's query, key and all, into its redirect.
  const url = withoutPairs(target, (name, value) => Object.hasOwn(query, name) && query[name] === value);
  const isSameOrigin = url.origin === request.url.origin;
  const accept = { accept: request.headers.accept ?? '*/*' };
  const { method } = request;
  if (method === 'GET' || method === 'HEAD')
    return { method, url, headers: isSameOrigin ? request.headers : accept };
  // These say that the write is done, and where to read its result.
  if (status === 303 || (status === 302 && method === 'POST')) return { method: 'GET', url, headers: accept };
  return status >= 307 && isSameOrigin ? { ...request, url } : undefined;
}

/** Works on the query's text, because URLSearchParams would encode the other pairs anew. */
function withoutPairs(url: URL, isDropped: (name: string, value: string) => boolean): URL {
  const kept = url.search
    .slice(1)
    .split('&')
    .filter((pair) => {
      const [name = '', ...value] = pair.replaceAll('+', ' ').split('=');
      return !isDropped(percentDecode(name), percentDecode(value.join('=')));
    });
  return Object.assign(new URL(url), { search: kept.join('&') });
}
