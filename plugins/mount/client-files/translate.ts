import { resolve } from 'node:path';
import { fieldsOf, isJson, itemsOf, type Json, textIn } from '../json.js';
import { DAY_MS } from '../options.js';
import type { ClientFile } from './read.js';
import { expand, Missing, variable, withHome } from './variables.js';

const TYPES: Readonly<Json> = { local: 'stdio', streamableHttp: 'http', streamable_http: 'http' };
// Below this, a `timeout` in a file of unknown origin can only mean seconds.
const LEAST_MS = 1000;

/** One entry of a client's file as an entry of `mcpServers`, and the keys of it that mean nothing here. */
export function translate(written: Json, file: ClientFile): { entry: Json; ignored: string[] } {
  const unread = new Set(Object.keys(written));
  const take: Take = (...keys) => {
    for (const key of keys) unread.delete(key);
    return keys
      .map((key) => filledIn(written[key], file))
      .find((value) => value !== undefined && value !== null);
  };
  const given = take('type', 'transportType', 'transport');
  const type = typeof given === 'string' && Object.hasOwn(TYPES, given) ? TYPES[given] : given;
  // Some clients allow both kinds of key in one entry, and then a command wins.
  const isLocal = type ? type === 'stdio' : Boolean(written.command);
  const entry = {
    type: type ?? (!isLocal && written.httpUrl ? 'http' : undefined),
    ...(isLocal ? localPart(take, file) : remotePart(take, file)),
    ...timeouts(take, file),
    tools: toolFilter(take),
    required: take('required'),
    disabled: says(true, take('disabled')) || says(false, take('enabled')),
  };
  const isEmpty = (value: unknown) =>
    !value || (typeof value === 'object' && Object.keys(value).length === 0);
  return { entry: defined(entry), ignored: [...unread].filter((key) => !isEmpty(written[key])) };
}

/** The first of these keys that the entry has, with its variables filled in. */
type Take = (...keys: string[]) => unknown;

function localPart(take: Take, { workspace }: ClientFile): Json {
  const path = (value: unknown) => (typeof value === 'string' ? resolve(workspace, withHome(value)) : value);
  // Codex passes on those of these that are set.
  const passed = itemsOf(take('env_vars')).map((item) => String(isJson(item) ? item.name : item));
  const env = take('env') ?? {};
  const command = take('command');
  return {
    command: typeof command === 'string' ? withHome(command) : command,
    args: take('args'),
    env: isJson(env)
      ? defined({ ...Object.fromEntries(passed.map((name) => [name, process.env[name]])), ...env })
      : env,
    envFile: path(take('envFile')),
    cwd: path(take('cwd') ?? '.'),
  };
}

function remotePart(take: Take, file: ClientFile): Json {
  const headers = take('headers', 'http_headers') ?? {};
  const named = Object.entries(fieldsOf(take('env_http_headers'))).map(([key, name]) => [
    key,
    variable(String(name)),
  ]);
  const tokenName = take('bearer_token_env_var');
  const token = tokenName === undefined ? undefined : variable(String(tokenName));
  const bearer = token !== undefined && {
    Authorization: token instanceof Missing ? token : `Bearer ${token}`,
  };
  return {
    url: take('httpUrl', 'url', 'serverUrl'),
    headers: isJson(headers) ? { ...headers, ...Object.fromEntries(named), ...bearer } : headers,
    oauth: oauthPart(take, file),
  };
}

function oauthPart(take: Take, { dialect }: ClientFile): Json | undefined {
  const cursors = take('auth');
  const given = fieldsOf(take('oauth') ?? cursors);
  const scopes = given.scope ?? given.scopes ?? take('scopes');
  const oauth = defined({
    clientId: given.clientId ?? given.client_id ?? given.CLIENT_ID,
    clientSecret: given.clientSecret ?? given.CLIENT_SECRET,
    callbackPort: given.callbackPort ?? given.callback_port,
    scope: Array.isArray(scopes) ? scopes.join(' ') : scopes,
  });
  if (Object.keys(oauth).length === 0 || given.enabled === false) return undefined;
  // These clients use a secret for a person's sign-in, not to sign in as themselves.
  const isPersonal = cursors || dialect === 'gemini' || oauth.callbackPort;
  return isPersonal ? { ...oauth, grant: 'authorization_code' } : oauth;
}

function timeouts(take: Take, { dialect }: ClientFile): Json {
  // A number may be written as text, and has to be if it comes from a variable.
  const toMs = (seconds: unknown) => (amountOf(seconds) ? Math.ceil(amountOf(seconds) * 1000) : seconds);
  const timeout = take('timeout') || undefined;
  const isSeconds = dialect === 'cline' || (dialect !== 'gemini' && amountOf(timeout) < LEAST_MS);
  // A huge number is how these files say "never".
  const capped = (ms: unknown) => (amountOf(ms) > DAY_MS ? DAY_MS : ms);
  return {
    timeoutMs: capped(toMs(take('tool_timeout_sec')) ?? (isSeconds ? toMs(timeout) : timeout)),
    startMs: capped(toMs(take('startup_timeout_sec')) ?? take('startup_timeout_ms')),
  };
}

function amountOf(value: unknown): number {
  return typeof value === 'number' || typeof value === 'string' ? Number(value) : Number.NaN;
}

function says(wanted: boolean, value: unknown): boolean {
  return value === wanted || textIn(value)?.trim().toLowerCase() === String(wanted);
}

function toolFilter(take: Take): Json | undefined {
  // Under `tools`, Copilot has a list of names, Codex a table of approvals, and this host two lists.
  const tools = take('tools');
  const listUnder = (key: string) => [fieldsOf(tools)[key]].find(Array.isArray);
  const filter = defined({
    include: take('includeTools', 'enabled_tools') ?? (isJson(tools) ? listUnder('include') : tools),
    exclude: take('excludeTools', 'disabled_tools', 'disabledTools') ?? listUnder('exclude'),
  });
  return Object.keys(filter).length > 0 ? filter : undefined;
}

/** No key that is read nests more than two deep. */
function filledIn(value: unknown, file: ClientFile, depth = 2): unknown {
  if (typeof value === 'string') return expand(value, file);
  if (depth === 0) return value;
  if (Array.isArray(value)) return value.map((item) => filledIn(item, file, depth - 1));
  if (!isJson(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, filledIn(item, file, depth - 1)]),
  );
}

function defined(fields: Json): Json {
  return Object.fromEntries(
    Object.entries(fields).filter(([, value]) => value !== undefined && value !== null),
  );
}
