// Finds the secrets in an entry of `mcpServers` or `apis`, and puts `${NAME}` in their place.
import { loadTokenPattern, Secrets } from 'flowforge-mcp';
import { fieldsOf, type Json } from '../json.js';

/** Gives the variable that will hold a secret. `wanted` is a name that says what it is. */
export type NameVariable = (wanted: string, secret: string) => string;

/** A placeholder of the config, unless it is escaped as `$${`. */
export const PLACEHOLDER: RegExp = /((?<!\$)\$\{(?:[^${}]|\$\{[^${}]*\})*\})/;
/** `Secrets` takes this for no secret, and still looks at the text beside it. */
const ANY_PLACEHOLDER = `\${user:x}`;
const SCHEME = /^(?:bearer|basic|token|bot) +/i;
const MARK = '\0';
/** The host, Node or a package manager would itself act on a variable with such a name. */
const RESERVED = /^(?:\d|(?:FLOWFORGE|NODE|NPM|UV|HTTPS?|ALL|NO|OTEL|XDG|LD|SSL)_|PG)/;
const URLS = ['url', 'spec', 'baseUrl'];
const NAMED = ['env', 'headers', 'specHeaders', 'query', 'oauth', 'auth'];

/** The entry's secrets, by the host's own definition. What a placeholder stands for is not among them. */
export async function secretsOf(entry: Json, replacement?: string): Promise<Secrets> {
  const secrets = new Secrets(replacement);
  const plain = (value: unknown, placeholder = ANY_PLACEHOLDER) =>
    String(value ?? '').replace(new RegExp(PLACEHOLDER, 'g'), () => placeholder);
  const words = [entry.command, entry.args].flat().map((word) => plain(word));
  // One argument may be a whole command line, as after `sh -c`.
  for (const word of words) if (/\s/.test(word)) secrets.addArgs(word.split(/\s+/).map(unquoted));
  secrets.addArgs(words);
  for (const key of NAMED) {
    const named = Object.entries(fieldsOf(entry[key])).map(([name, value]) => [name, plain(value)]);
    secrets.addNamed(Object.fromEntries(named));
  }
  for (const key of URLS) secrets.addUrl(plain(entry[key], '0')).addNamed({ url: plain(entry[key]) });
  const tokens = new RegExp(await loadTokenPattern(), 'g');
  for (const [token] of JSON.stringify(entry).matchAll(tokens)) secrets.add(token);
  return secrets;
}

/** The entry, given as a config would have it, with a placeholder for each secret. */
export async function withoutSecrets(server: string, entry: Json, nameVariable: NameVariable): Promise<Json> {
  const secrets = await secretsOf(entry, MARK);

  function visit(value: unknown, label: string): unknown {
    if (Array.isArray(value))
      return value.map((item, i) => visit(item, /^--?[\w-]+$/.exec(value[i - 1])?.[0] ?? ''));
    if (typeof value === 'object' && value)
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, visit(item, key)]));
    if (typeof value !== 'string' && typeof value !== 'number') return value;
    const parts = String(value).split(PLACEHOLDER);
    const text = parts.map((part, index) => (index % 2 ? part : replaceIn(part, label))).join('');
    return text === String(value) ? value : text;
  }

  function replaceIn(text: string, label: string): string {
    const scheme = SCHEME.exec(text)?.[0] ?? '';
    // A `$` before the placeholder would escape it, so it goes with the secret.
    const [first = '', ...others] = secrets.mask(text.slice(scheme.length)).split(/\$*\0/);
    let result = scheme + first;
    let at = result.length;
    for (const [index, kept] of others.entries()) {
      const end = index === others.length - 1 ? text.length - kept.length : text.indexOf(kept, at + 1);
      const secret = text.slice(at, end).replaceAll('$${', () => '${');
      const named = /([\w-]+)["']?(?:=|: ?| )["']?(?:bearer )?$/i.exec(result)?.[1];
      const what = scheme ? 'token' : (named ?? (kept.startsWith('@') ? 'login' : label));
      result += `\${${nameVariable(variableName(server, what), secret)}}${kept}`;
      at = end + kept.length;
    }
    return result;
  }

  const holders = ['command', 'args', ...URLS, ...NAMED];
  return Object.fromEntries(
    Object.entries(entry).map(([key, value]) => [key, holders.includes(key) ? visit(value, '') : value]),
  );
}

/** It begins with the server's name, so that `API_KEY` of one server is not sent to another. */
function variableName(server: string, label: string): string {
  const spell = (text: string) =>
    text
      .toUpperCase()
      .match(/[A-Z\d]+/g)
      ?.join('_');
  const [prefix, what] = [spell(server) ?? 'MCP', spell(label.replace(/^x-/i, '')) ?? 'SECRET'];
  const name = what.startsWith(`${prefix}_`) ? what : `${prefix}_${what}`;
  return RESERVED.test(name) ? `MCP_${name}` : name;
}

const unquoted = (word: string): string => word.replace(/^["']|["';]+$/g, '');
