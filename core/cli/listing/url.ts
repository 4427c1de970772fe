import {
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { moveLogin } from '../../outbound/login.js';
import { NetworkError, UNTRUSTED } from '../../outbound/network-error.js';
import { webFetch } from '../../outbound/web-fetch.js';
import { Secrets } from '../../secrets/secrets.js';
import { failure, messageOf } from './failure.js';
import { listTools } from './session.js';
import { isObject } from './subject.js';

const MOST_ANSWER_BYTES = 128 * 1024 * 1024;
const NOT_STREAMABLE = [400, 404, 405];
const REFUSED = [401, 403];
const DROPPED = /^(UND_ERR_SOCKET|ECONNRESET|EPIPE)$/;

export async function listToolsAt(
  address: string,
  headerLines: readonly string[],
  timeoutMs: number,
): Promise<unknown[]> {
  const { url, headers } = moveLogin(parseUrl(address), parseHeaders(headerLines));
  // Whatever is given on the command line to get in counts as a secret, whatever its name.
  const secrets = new Secrets('***').addUrl(address);
  for (const value of [...url.searchParams.values(), ...Object.values(headers)]) secrets.add(value);

  try {
    return await listOverEither(url, headers, timeoutMs);
  } catch (error) {
    const { cause, fix } = explain(error, url, secrets);
    throw failure(`Cannot list the tools of ${url.origin}${url.pathname}: ${cause}`, fix);
  }
}

/** As the spec says: a server that refuses the first POST may be one of HTTP+SSE. */
async function listOverEither(
  url: URL,
  headers: Record<string, string>,
  timeoutMs: number,
): Promise<unknown[]> {
  const options = { requestInit: { headers }, fetch: webFetch(MOST_ANSWER_BYTES) };
  const end = Date.now() + timeoutMs;
  const transport = new StreamableHTTPClientTransport(url, options);
  try {
    return await listTools(transport, { timeoutMs, leave: () => transport.terminateSession() });
  } catch (error) {
    if (!NOT_STREAMABLE.includes(statusOf(error) ?? 0)) throw error;
    const rest = { timeoutMs: Math.max(end - Date.now(), 1), isLegacy: true };
    return listTools(new SSEClientTransport(url, options), rest).catch((second: unknown) => {
      // Without an event stream there, the first answer says more.
      throw second instanceof SseError && !REFUSED.includes(second.code ?? 0) ? error : second;
    });
  }
}

function statusOf(error: unknown): number | undefined {
  if (error instanceof SdkHttpError) return error.status;
  return error instanceof SseError ? error.code : undefined;
}

function parseUrl(address: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw failure(
    '--url is not an http or https URL',
    'Write it in full, as in: --url http://127.0.0.1:8080/mcp',
  );
}

function parseHeaders(lines: readonly string[]): Headers {
  const headers = new Headers();
  for (const [index, line] of lines.entries()) {
    const [, name = '', value = ''] = /^([^:]*):(.*)$/s.exec(line) ?? [];
    try {
      headers.append(name.trim(), value);
    } catch {
      // Known by its number, since any part of it may be the secret.
      throw failure(
        `--header number ${index + 1} is not a valid header`,
        'Write it as "Name: value", on one line.',
      );
    }
  }
  return headers;
}

function explain(error: unknown, url: URL, secrets: Secrets): { cause: string; fix: string } {
  const fix =
    "Check that the server is running and that this is its endpoint, often '/mcp' for Streamable HTTP or '/sse' for HTTP+SSE.";
  const status = statusOf(error);
  if (status) {
    // The body is left out: servers often echo the request in it.
    const cause = `it answered HTTP ${status}`;
    if (!REFUSED.includes(status)) return { cause, fix };
    return { cause, fix: 'Send a credential that it accepts, as in: --header "Authorization: Bearer TOKEN"' };
  }
  const network = networkErrorIn(error);
  if (!network) return { cause: secrets.mask(messageOf(error)), fix };
  const { code, message } = network;
  if (message.includes('proxy'))
    return { cause: message, fix: 'Check HTTP_PROXY, HTTPS_PROXY and NO_PROXY.' };
  const cause = `the connection failed (${code})`;
  if (UNTRUSTED.test(code)) {
    return {
      cause,
      fix: 'To trust its certificate, set NODE_EXTRA_CA_CERTS to the PEM file of the certificate or its issuer.',
    };
  }
  if (code.includes('CERT'))
    return { cause, fix: 'Check that its certificate is in date and names this host.' };
  // A TLS server hangs up on plain HTTP.
  const mayBeTls = url.protocol === 'http:' && DROPPED.test(code);
  return { cause, fix: mayBeTls ? `If the server uses TLS, write https:// instead. ${fix}` : fix };
}

/** It lies below the SDK's own error. */
function networkErrorIn(error: unknown): NetworkError | undefined {
  if (error instanceof NetworkError) return error;
  if (!isObject(error)) return undefined;
  return networkErrorIn(error.cause ?? (isObject(error.data) ? error.data.cause : undefined));
}
