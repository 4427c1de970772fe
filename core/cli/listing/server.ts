// Lists the tools of a running server through the mount plugin's MCP client, and words its failures for `check`.
import { realEnvironment } from '../../config/env-file.js';
import type { Config } from '../../config/schema.js';
import { MOUNT } from '../../config/shorthand.js';
import { createLog } from '../../diagnostics/log.js';
import { moveLogin } from '../../outbound/basic-auth.js';
import { Secrets } from '../../secrets/secrets.js';
import { printable } from '../report/printable.js';
import { failure } from './failure.js';

export interface ListingLimits {
  /** For everything from connecting to the last page. */
  readonly timeoutMs: number | undefined;
  readonly limits: Config['limits'];
}

/** What the mount plugin's `listTools` rejects with. Secrets are already masked. */
interface ListError extends Error {
  readonly details?: { readonly status?: number; readonly stderr?: string };
}

const CHECK_ENDPOINT =
  "Check that the server is running and that this is its endpoint, often '/mcp' for Streamable HTTP or '/sse' for HTTP+SSE.";

export async function listToolsOf(
  [command, ...args]: readonly string[],
  settings: ListingLimits,
): Promise<unknown[]> {
  if (!command) throw failure('No command follows "--"', 'Name one, as in: check -- node server.js');
  const entry = { command, args, env: realEnvironment() };
  return listTools(entry, settings, new Secrets('***')).catch(({ message, details }: ListError) => {
    const lines = details?.stderr
      ? details.stderr.split(/\r?\n/).map((line) => `\n  | ${printable(line)}`)
      : [];
    const stderr = lines.length > 0 ? `\nThe end of its stderr:${lines.join('')}` : '';
    // The arguments are not shown: they may hold a key.
    throw failure(
      `Cannot list the tools of "${command}": ${message}`,
      `Run the command by itself, and check that it serves MCP on stdin and stdout.${stderr}`,
    );
  });
}

/** Each of `headerLines` is `Name: value`. */
export async function listToolsAt(
  address: string,
  headerLines: readonly string[],
  settings: ListingLimits,
): Promise<unknown[]> {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw failure(
      '--url is not an http or https URL',
      'Write it in full, as in: --url http://127.0.0.1:8080/mcp',
    );
  const { headers } = moveLogin(url, parseHeaders(headerLines));
  // Every header and query value on the command line counts as a secret, whatever its name.
  const secrets = new Secrets('***');
  for (const value of [...url.searchParams.values(), ...Object.values(headers)]) secrets.add(value);
  return listTools({ url: url.href, headers }, settings, secrets).catch((error: ListError) => {
    const [cause, fix] = explain(error, url);
    throw failure(`Cannot list the tools of ${url.origin}${url.pathname}: ${cause}`, fix);
  });
}

async function listTools(entry: object, settings: ListingLimits, secrets: Secrets): Promise<unknown[]> {
  const mount = await import(MOUNT);
  return mount.listTools(entry, {
    ...settings,
    folder: process.cwd(),
    secrets,
    // A slow command is logged while it starts.
    log: await createLog('command' in entry ? 'info' : 'silent'),
  });
}

function parseHeaders(lines: readonly string[]): Headers {
  const headers = new Headers();
  for (const [index, line] of lines.entries()) {
    const [, name = '', value = ''] = /^([^:]*):([\t -~\x80-\xff]*)$/.exec(line.trim()) ?? [];
    try {
      headers.append(name.trim(), value);
    } catch {
      // The line is not quoted, since any part of it may be the secret.
      throw failure(
        `--header number ${index + 1} is not a valid header`,
        'Write it as "Name: value", on one line.',
      );
    }
  }
  return headers;
}

function explain({ message, details: { status } = {} }: ListError, url: URL): [cause: string, fix: string] {
  const credential = 'Send a credential that it accepts, as in: --header "Authorization: Bearer TOKEN"';
  if (status)
    return [`it answered HTTP ${status}`, [401, 403].includes(status) ? credential : CHECK_ENDPOINT];
  if (/proxy/i.test(message)) return [message, 'Check HTTP_PROXY, HTTPS_PROXY and NO_PROXY.'];
  // A TLS server hangs up on plain HTTP.
  const mayBeTls = url.protocol === 'http:' && /UND_ERR_SOCKET|ECONNRESET|EPIPE/.test(message);
  return [message, `${mayBeTls ? 'If the server uses TLS, write https:// instead. ' : ''}${CHECK_ENDPOINT}`];
}
