// Translates one server's entry in a client's file into an entry of `mcpServers`.
import { resolve } from 'node:path';
import { fieldsOf, isJson, itemsOf, type Json } from '../json.js';
import { DAY_MS } from '../options.js';
import { BY_LOOK, isAuthorization } from '../personal.js';
import type { ClientFile } from './read.js';
import type { Restrictions } from './restrictions.js';
import { allOf, defined, flagOf, isSet } from './values.js';
import { expand, optionalVariable, Unresolved, variable, withHome } from './variables.js';

const TYPES: Readonly<Json> = { local: 'stdio', streamableHttp: 'http', streamable_http: 'http' };
// Below this, a `timeout` in a file of unknown origin can only mean seconds.
const MIN_TIMEOUT_MS = 1000;
/**
 * An unknown key with such a name may restrict the server. `alwaysAllow` does not match: it only skips a confirmation.
 */
const RESTRICTION =
  /^(sandboxEnabled|experimental_environment)$|^allow|den(y|ied)|block|exclude|disabled|(white|black)list/i;
const LOOPBACK_URL = /^http:\/\/(localhost|127\.0\.0\.1|\[::1\])([:/]|$)/;

export interface Translated {
  /** As an entry of `mcpServers`. */
  readonly entry: Json;
  /** The keys that confine the server in its client, and that the host cannot enforce. */
  readonly unenforced: readonly string[];
  /** The other keys that mean nothing here. */
  readonly ignored: readonly string[];
}

/** Reads one entry of a client's file as that client does. */
export function translate(given: Json, file: ClientFile, restrictions: Restrictions): Translated {
  // Cline may have the keys of the connection under `transport`.
  const written = isJson(given.transport) ? { ...given, transport: undefined, ...given.transport } : given;
  const unread = new Set(Object.keys(written));
  const take: Take = (...keys) => {
    for (const key of keys) unread.delete(key);
    return keys
      .map((key) => withVariables(Reflect.get(written, key), file))
      .find((value) => value !== undefined && value !== null);
  };
  const { command, httpUrl } = written as Json;
  const named = take('type', 'transportType', 'transport');
  const type = typeof named === 'string' && Object.hasOwn(TYPES, named) ? TYPES[named] : named;
  // Some clients allow both kinds of key in one entry, and then a command wins.
  const isLocal = type ? type === 'stdio' : Boolean(command);
  // VS Code tries Streamable HTTP and then HTTP+SSE for either type, as the host does without one.
  const triesBoth = file.dialect === 'vscode' && (type === 'http' || type === 'sse');
  const entry = {
    type: triesBoth ? undefined : (type ?? (!isLocal && httpUrl ? 'http' : undefined)),
    ...(isLocal ? localPart(take, file) : remotePart(take, file)),
    ...timeouts(take, file),
    tools: toolFilter(take, restrictions),
    required: take('required'),
    disabled: restrictions.isOff || isOff(take('disabled'), take('enabled')),
  };
  const left = Object.entries(written).filter(([key, value]) => unread.has(key) && isSet(value));
  const unenforced = left
    .filter(([key, value]) => RESTRICTION.test(key) && value !== 'local')
    .map(([key]) => key);
  return {
    entry: defined(entry),
    unenforced: isLocal && restrictions.isSandboxed ? [...unenforced, 'sandboxEnabled'] : unenforced,
    ignored: left.map(([key]) => key).filter((key) => !unenforced.includes(key)),
  };
}

/**
 * Returns the value of the first of these keys that the entry has, with its variables expanded. Marks them all as read.
 */
type Take = (...keys: string[]) => unknown;

/** An invalid `disabled` or `enabled` makes the entry unusable, so that a typo cannot leave the server on. */
function isOff(disabled: unknown, enabled: unknown): boolean | Unresolved {
  if (flagOf(disabled) === true || flagOf(enabled) === false) return true;
  const odd = [disabled, enabled].find((value) => value !== undefined && flagOf(value) === undefined);
  if (odd === undefined) return false;
  return odd instanceof Unresolved ? odd : new Unresolved('"disabled" and "enabled" are true or false');
}

function localPart(take: Take, file: ClientFile): Json {
  const { workspace } = file;
  const path = (value: unknown) => (typeof value === 'string' ? resolve(workspace, withHome(value)) : value);
  // Codex passes the variables in `env_vars` to the server, if they are set.
  const passed = itemsOf(take('env_vars')).map((item) => String(isJson(item) ? item.name : item));
  const env = take('env') ?? {};
  const command = take('command');
  return {
    command: typeof command === 'string' ? withHome(command) : command,
    args: take('args'),
    env: isJson(env)
      ? defined({ ...Object.fromEntries(passed.map((name) => [name, optionalVariable(name, file)])), ...env })
      : env,
    envFile: path(take('envFile')),
    cwd: path(take('cwd') ?? '.'),
  };
}

function remotePart(take: Take, file: ClientFile): Json {
  const written = take('headers', 'http_headers') ?? {};
  // Codex leaves out a header whose variable is unset or blank.
  const named = Object.entries(fieldsOf(take('env_http_headers'))).map(([key, name]) => [
    key,
    optionalVariable(String(name), file)?.trim() || undefined,
  ]);
  const tokenName = take('bearer_token_env_var');
  const token = tokenName === undefined ? undefined : variable(String(tokenName), file);
  const bearer = token !== undefined && {
    Authorization: token instanceof Unresolved ? token : `Bearer ${token}`,
  };
  const headers = isJson(written)
    ? { ...written, ...defined(Object.fromEntries(named)), ...bearer }
    : written;
  const hasKey = Object.entries(fieldsOf(headers)).some(
    ([name, text]) => isAuthorization(name) || BY_LOOK.isPersonal(text),
  );
  return { url: take('httpUrl', 'url', 'serverUrl'), headers, oauth: oauthPart(take, file, hasKey) };
}

function oauthPart(take: Take, file: ClientFile, hasKey: boolean): Json | undefined {
  const cursorAuth = take('auth');
  const given = fieldsOf(take('oauth') ?? cursorAuth);
  const scopes = given.scope ?? given.scopes ?? take('scopes');
  const { perUser, exchange, audience, authorizationUrl, tokenUrl } = given;
  const oauth = defined({
    // Clients have some of these keys too, with meanings that `login` does not share.
    ...(isSet(perUser) || isSet(exchange) ? { perUser, exchange, audience, authorizationUrl, tokenUrl } : {}),
    clientId: given.clientId ?? given.client_id ?? given.CLIENT_ID,
    clientSecret: given.clientSecret ?? given.CLIENT_SECRET,
    scope: Array.isArray(scopes) ? scopes.join(' ') : scopes,
    issuer: given.issuer,
    // Codex has one callback for all of its servers, also those that need no sign-in.
    redirectUri: redirectUriOf(given, file, hasKey ? {} : file.content),
  });
  if (Object.keys(oauth).length === 0 || flagOf(given.enabled) === false) return undefined;
  // These clients use a client secret for a user's sign-in, not for the client credentials grant.
  const isPersonal = cursorAuth || file.dialect === 'gemini' || oauth.redirectUri;
  return isPersonal ? { ...oauth, grant: 'authorization_code' } : oauth;
}

/** The address that the client has registered, if `login` can listen there. */
function redirectUriOf(oauth: Json, { dialect }: ClientFile, shared: Json): unknown {
  const address = oauth.redirectUri ?? oauth.callback_url ?? shared.mcp_oauth_callback_url;
  const port = oauth.callbackPort ?? oauth.callback_port ?? shared.mcp_oauth_callback_port;
  if (address instanceof Unresolved || LOOPBACK_URL.test(String(address))) return address;
  if (port instanceof Unresolved) return port;
  if (port) return `http://${dialect === 'codex' ? '127.0.0.1' : 'localhost'}:${port}/callback`;
  return dialect === 'gemini' && oauth.clientId && !address
    ? 'http://localhost:7777/oauth/callback'
    : undefined;
}

function timeouts(take: Take, { dialect }: ClientFile): Json {
  // A number may be written as text, and has to be if it comes from a variable.
  const toMs = (seconds: unknown) => (toNumber(seconds) ? Math.ceil(toNumber(seconds) * 1000) : seconds);
  const written = take('timeout');
  const timeout = toNumber(written) === 0 ? undefined : written || undefined;
  const isSeconds = dialect === 'cline' || (dialect !== 'gemini' && toNumber(timeout) < MIN_TIMEOUT_MS);
  // A huge number is how these files say "never".
  const capped = (ms: unknown) => (toNumber(ms) ? Math.min(toNumber(ms), DAY_MS) : ms);
  return {
    timeoutMs: capped(toMs(take('tool_timeout_sec')) ?? (isSeconds ? toMs(timeout) : timeout)),
    startMs: capped(toMs(take('startup_timeout_sec')) ?? take('startup_timeout_ms')),
  };
}

function toNumber(value: unknown): number {
  return typeof value === 'number' || typeof value === 'string' ? Number(value) : Number.NaN;
}

/** Every list applies: a tool must be in each that allows, and in none that excludes. */
function toolFilter(take: Take, { excludedTools }: Restrictions): Json | Unresolved | undefined {
  // Under `tools`, Copilot has a list of names, Codex a table for each tool, and this host two lists.
  const tools = take('tools');
  const listUnder = (key: string) => [fieldsOf(tools)[key]].find((value) => !isJson(value));
  const switchedOff = Object.entries(fieldsOf(tools)).filter(
    ([, one]) => flagOf(fieldsOf(one).enabled) === false,
  );
  const given = (...lists: unknown[]) => lists.filter((list) => list !== undefined && list !== null);
  const allowing = given(
    take('includeTools'),
    take('enabled_tools'),
    take('enabledTools'),
    isJson(tools) ? listUnder('include') : tools,
  );
  const excluding = given(
    take('excludeTools'),
    take('disabled_tools'),
    take('disabledTools'),
    listUnder('exclude'),
  );
  if (![...allowing, ...excluding].every(Array.isArray))
    return new Unresolved('a filter of tools is a list of names');
  const isAllowed = (name: unknown) =>
    allowing.map(itemsOf).every((list) => list.includes(name) || list.includes('*'));
  const exclude = allOf(
    ...excluding,
    excludedTools,
    switchedOff.map(([name]) => name),
  );
  const filter = defined({
    include: allowing.length > 0 ? allOf(...allowing).filter(isAllowed) : undefined,
    exclude: exclude.length > 0 ? exclude : undefined,
  });
  return Object.keys(filter).length > 0 ? filter : undefined;
}

/** No key that is read nests more than two deep. */
function withVariables(value: unknown, file: ClientFile, depth = 2): unknown {
  if (typeof value === 'string') return expand(value, file);
  if (depth === 0) return value;
  if (Array.isArray(value)) return value.map((item) => withVariables(item, file, depth - 1));
  if (!isJson(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, withVariables(item, file, depth - 1)]),
  );
}
