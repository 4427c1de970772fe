// Reads a server's address and headers as the command line has them, for `bridge`, `call --url` and `check --url`.
import { moveLogin, Secrets, usageError } from 'flowforge-mcp';
import { NoAnswer } from './no-answer.js';

const CHECK_ENDPOINT = "Check that the server is running and that this is its endpoint, often '/mcp'.";

export interface Address {
  readonly url: URL;
  /** With lower-case names. */
  readonly headers: Readonly<Record<string, string>>;
  /** Every header and query value on the command line counts as a secret, whatever its name. */
  readonly secrets: Secrets;
  /** The URL without its query, for messages. */
  readonly label: string;
}

export interface AddressFlags {
  readonly url: string;
  /** Each is `Name: value`. */
  readonly header?: readonly string[];
  /** What messages call the URL. */
  readonly urlName?: string;
}

/** A header, or a login in the URL, replaces the one of its name in `defaults`. */
export function readAddress(
  { url: written, header = [], urlName = '--url' }: AddressFlags,
  defaults: Readonly<Record<string, string>> = {},
): Address {
  if (!URL.canParse(written) || !/^https?:$/.test(new URL(written).protocol))
    throw usageError(
      `${urlName} is not an http or https URL. Write it in full, as in: http://127.0.0.1:8080/mcp`,
    );
  const { url, headers: given } = moveLogin(written, parseHeaders(header));
  const headers = { ...defaults, ...given };
  const secrets = new Secrets('***').addUrl(written);
  for (const value of [...url.searchParams.values(), ...Object.values(headers)]) secrets.add(value);
  return { url, headers, secrets, label: url.origin + new Secrets('***').addUrl(written).mask(url.pathname) };
}

/** Whether a header can be sent with this name and value. */
export function isHeader(name: string, value: string): boolean {
  return /^[\w!#$%&'*+.^`|~-]+$/.test(name) && /^[\t -~\x80-\xff]*$/.test(value);
}

/** What to try when a server at `url` gave no answer. */
export function adviseOnConnection(failure: Error, url: URL): string {
  if (failure instanceof NoAnswer && failure.details.status) return CHECK_ENDPOINT;
  if (/proxy/i.test(failure.message)) return 'Check HTTP_PROXY, HTTPS_PROXY and NO_PROXY.';
  // A TLS server hangs up on plain HTTP.
  const mayBeTls = url.protocol === 'http:' && /UND_ERR_SOCKET|ECONNRESET|EPIPE/.test(failure.message);
  return `${mayBeTls ? 'If the server uses TLS, write https:// instead. ' : ''}${CHECK_ENDPOINT}`;
}

function parseHeaders(lines: readonly string[]): Headers {
  const headers = new Headers();
  for (const [index, line] of lines.entries()) {
    const [, name = '', value = ''] = /^([^:]*):(.*)$/s.exec(line.trim()) ?? [];
    // The line is not quoted, since any part of it may be the secret.
    if (!isHeader(name.trim(), value))
      throw usageError(
        `--header number ${index + 1} is not a valid header. Write it as "Name: value", on one line.`,
      );
    headers.append(name.trim(), value);
  }
  return headers;
}
