// Lists one server's tools without mounting it, for `flowforge-mcp check --url` and `check -- COMMAND`.
import { type Logger, RpcError, Secrets, type Setup } from 'flowforge-mcp';
import { type AddressFlags, adviseOnConnection, readAddress } from './address.js';
import type { NoAnswer } from './no-answer.js';
import { DAY_MS, startMsOf } from './options.js';
import { optionsSchema } from './options-schema.js';
import { addSecretsOf } from './secrets.js';
import { Connector } from './upstream/connector.js';
import { readList } from './upstream/lists.js';
import { withSession } from './upstream/one-session.js';
import { METHOD_NOT_FOUND } from './upstream/rpc-peer.js';
import type { UpstreamSession } from './upstream/session.js';
import { upstreamSettings } from './upstream-settings.js';

const URL_MS = 20_000;

export interface ListSettings extends Pick<Setup, 'folder' | 'limits'> {
  /** For everything from connecting to the last page. Default: 20 s for a URL, and a command's usual `startMs`. */
  readonly timeoutMs?: number;
  /** Masked in a failure, together with those of the entry. */
  readonly secrets?: Secrets;
  readonly log: Logger;
}

/**
 * Every tool of the server in this `mcpServers` entry, however badly formed. The connection is closed, and a child
 * has exited, by the time this settles. It rejects with an error whose `details` may have `status` and `stderr`.
 */
export async function listTools(entry: object, settings: ListSettings): Promise<unknown[]> {
  const given = optionsSchema.parse(entry);
  const {
    timeoutMs = given.command ? startMsOf(given) : URL_MS,
    secrets = new Secrets('***'),
    log,
    folder,
    limits,
  } = settings;
  const options = { ...given, startMs: DAY_MS };
  const upstream = upstreamSettings(
    { name: 'the server', folder, limits },
    options,
    addSecretsOf(options, secrets),
  );
  return withSession(new Connector({ ...upstream, isOneShot: true }, log), timeoutMs, undefined, (session) =>
    readList(strict(session), 'tools', limits.listBytes),
  );
}

/** The same for an address on the command line. It may be any server's, so it gets no key but those in its headers. */
export async function listToolsAt(flags: AddressFlags, settings: ListSettings): Promise<unknown[]> {
  const { url, headers, secrets, label } = readAddress(flags);
  return listTools({ url: url.href, headers }, { ...settings, secrets }).catch((error: NoAnswer) => {
    const { status = 0 } = error.details ?? {};
    const cause = status ? `it answered HTTP ${status}` : error.message;
    const fix = [401, 403].includes(status)
      ? 'Send a credential that it accepts, as in: --header "Authorization: Bearer TOKEN"'
      : adviseOnConnection(error, url);
    throw Object.assign(new Error(`Cannot list the tools of ${label}: ${cause}`), { fix });
  });
}

/** A mount serves what it can get from a faulty list. A check must not pass on part of one, so these faults throw. */
function strict(session: UpstreamSession): Pick<UpstreamSession, 'supports' | 'request'> {
  const cursors = new Set<string>();
  return {
    // A server may list tools that it has not declared.
    supports: () => true,
    async request(method, params) {
      const page = await session.request(method, params).catch((error) => {
        const isMissing = error instanceof RpcError && error.code === METHOD_NOT_FOUND;
        throw isMissing && session.supports('tools')
          ? new Error('it declares tools but has no tools/list')
          : error;
      });
      const { tools, nextCursor = null } = page;
      if (!Array.isArray(tools)) throw new Error('its tools/list result has no "tools" array');
      if (nextCursor === null) return page;
      if (typeof nextCursor !== 'string') throw new Error('its "nextCursor" is not a string');
      if (cursors.has(nextCursor)) throw new Error('it repeats a pagination cursor, so its list never ends');
      cursors.add(nextCursor);
      return page;
    },
  };
}
