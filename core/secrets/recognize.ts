// The one definition of a secret: by its name, by its place within a text, or by its shape.
import { isObject } from '../model/json.js';

/** An `argument` comes from a caller. A `setting` is a header, variable, flag or query value that is sent on. */
export type NameKind = 'argument' | 'setting';

// These also match at the end of a word, as in PGPASSWORD.
const SECRET_NOUN =
  /(?:secrets?|passw(?:or)?ds?|passphrases?|passcode|token|credentials?|cookies?|authori[sz]ation)(?= |$)/;
const SECRET_WORD = /^(?:pwd|pin|t?otp|jwt|cv[vc]|bearer|auth|creds)$/;
const SECRET_KEY =
  /(?:api|access|private|secret|auth|signing|encryption|master|license|ssh|session|client|refresh) ?(?:keys?|tokens)\b/;
/** Words that mean a credential in a setting, but not in an argument, where `key` often names a record. */
const SETTING_WORD = /(?:key|^keys|^pass|^pw|^pat|session(?:id)?|^sid|^sig|signature)$/;
/** A quick first test. Every name that the patterns above match contains one of these, and most others do not. */
const ANY_SECRET_WORD =
  /secret|pa(?:ss|t)|token|cred|cookie|auth|bearer|key|p(?:w|in)|otp|jwt|cv[vc]|s(?:ession|i[dg])/i;
/** A name that ends in one of these is not itself a secret, as TOKEN_URL and TENANT are not. */
const PUBLIC_WORD =
  /^(?:id|name|ur[il]|path|file|dir|type|kind|mode|method|count|limit|length|ttl|timeout|expiry|header|prefix|endpoint|host|domain|user|sudo|email|scope|version|format|lang|language|locale|zone|region|agent|accept|tenant|org|organi[sz]ation|project|account|workspace|team|space|subscription|app|repo|branch|commit|bucket|database|model|env|environment)s?$/;
const PUBLIC_KEY =
  /\b(?:public|project|space|issue|repo|sort|partition|primary|cache|object|idempotency) keys?$/;

/** Such a word at the end of a name only says which of several it is, as in DB_PASSWORD_PROD. */
const QUALIFIER =
  /^(?:prod|production|dev|development|staging|test|live|local|new|old|value|primary|secondary|v)$/;
/** Values that only choose a mode, as in `--auth basic`. */
const CHOICE =
  /^(?:true|false|null|none|yes|auto|enabled|disabled|default|required|optional|basic|bearer|digest|oauth2?|token|api-?key|file|memory)$/i;

// A password in a URL or a MySQL address; a bearer token; a name and its value, as in a query or a connection string.
const IN_TEXT =
  /(?<=\/\/[^\s/:@]{0,99}:)(?:[^\s/]{1,999}|(?!\d*\/)[^\s"@]{1,999})(?=@)|(?<=^[\w.-]{1,99}:)\S{1,999}(?=@(?:tcp|unix)\()|(?<=\bbearer )[\w.~+/=-]+|(?<![\w-])(?<name>[\w-]{1,99})\\?["']?(?: ?=|: ?)(?<quote>\\?["']?)(?:(?:bearer|basic|token) )?/gi;
const VALUES = { quoted: /[^\n"'\\]+/y, inConnectionString: /[^\s;"'\\]+/y, other: /[^\s&;"'\\]+/y };

const SHORTEST_KEY = 16;
/** Names such as `prod-k8s` and `tests/e2e` have a few characters that read as no word. A key has many. */
const LEAST_UNREADABLE = 7;
/** One piece of a readable name, such as `europe-west1`, `MyShop` or `2024-05-01-preview`. */
const READABLE =
  /^(?:[A-Za-z][a-z]{0,15}(?:[A-Z][a-z]{2,15})*\d{0,2}|[A-Z]{1,15}\d{0,2}|\d*|\d{1,3}[a-z]{1,2}|v\d+[a-z]+\d*)$/;

/** Whether a value of this name is a secret: `secret_key` and `pin` are, `token_url` and `max_tokens` are not. */
export function isSecretName(name: string, kind: NameKind = 'argument'): boolean {
  if (!ANY_SECRET_WORD.test(name.toLowerCase())) return false;
  const words = wordsOf(name);
  const phrase = words.join(' ');
  const last = words.at(-1) ?? '';
  if (kind === 'setting' && /\bsession id$/.test(phrase)) return true;
  if (PUBLIC_WORD.test(last) && !/\bkey (?:env|environment)$/.test(phrase)) return false;
  if (SECRET_WORD.test(last) || /\b(?:pin|otp) (?:code|number)$/.test(phrase)) return true;
  if (SECRET_NOUN.test(phrase) || SECRET_KEY.test(phrase)) return true;
  return kind === 'setting' && SETTING_WORD.test(last) && !PUBLIC_KEY.test(phrase);
}

/** Headers and variables often come as a list of `{ name, value }`, where the name is that of the value. */
export function nameOfField(holder: unknown, key: PropertyKey): PropertyKey {
  if (key !== 'value' || !isObject(holder)) return key;
  const { name, key: label = name } = holder;
  return typeof label === 'string' ? label : key;
}

/** Whether a setting looks like a generated key, and its name does not say that it is an id or the like. */
export function looksLikeKey(value: string, name = ''): boolean {
  if (value.length < SHORTEST_KEY || !/^[\w+=-][\w+/=.:~-]+$/.test(value) || /:[/\\]/.test(value))
    return false;
  if (PUBLIC_WORD.test(wordsOf(name).at(-1) ?? '')) return false;
  return unreadableIn(value) >= LEAST_UNREADABLE;
}

/** Whether a segment of a URL's path is a key: by its shape, or by a word for one in it or in the segment before. */
export function isKeyInPath(segment: string, before = ''): boolean {
  const isNamed = [before, ...wordsOf(segment)].some((word) =>
    /^(?:api-?)?(?:key|secret|token)$/i.test(word),
  );
  return looksLikeKey(segment, before) || (isNamed && segment.length >= 12 && /\d/.test(segment));
}

/** Whether a setting is a secret. Under an ambiguous name, such as TOKEN_STORAGE, a plain word or number is not. */
export function isSecretSetting(name: string, value: string): boolean {
  if (looksLikeKey(value, name)) return true;
  const isPath = /^(?:\.{0,2}|~)\/[\w./-]+$/.test(value) && unreadableIn(value) < LEAST_UNREADABLE;
  if (isPath || CHOICE.test(value)) return false;
  const words = wordsOf(name);
  while (words.length > 1 && QUALIFIER.test(words.at(-1) ?? '')) words.pop();
  if (!isSecretName(words.join(' '), 'setting')) return false;
  const endsAsSecret = [1, 2].some((count) => {
    const ending = words.slice(-count);
    return (
      isSecretName(ending.join(' '), 'setting') && (count === 1 || !isSecretName(ending[0] ?? '', 'setting'))
    );
  });
  return endsAsSecret || !/^(?:[a-z]+(?:[_., -][a-z]+)*|[\d.]+[a-z]{0,2})$/i.test(value);
}

/** Replaces each secret that shows by its place in a text, as in `https://me:pw@host/?token=abc`. */
export function replaceSecretsIn(
  text: string,
  kind: NameKind,
  replace: (secret: string, start: number) => string,
): string {
  if (!text.includes('@') && !ANY_SECRET_WORD.test(text)) return text;
  let result = '';
  let from = 0;
  const hasSemicolon = text.includes(';');
  for (const { 0: found, index, groups } of text.matchAll(IN_TEXT)) {
    const name = groups?.name;
    if (index < from) continue;
    // What a URL's query holds is sent on, whoever wrote it.
    const isInQuery = /[?&]/.test(text.charAt(index - 1));
    if (name && !isSecretName(name, isInQuery ? 'setting' : kind)) continue;
    const start = name ? index + found.length : index;
    const value =
      VALUES[groups?.quote ? 'quoted' : hasSemicolon && !isInQuery ? 'inConnectionString' : 'other'];
    value.lastIndex = start;
    const secret = name ? value.exec(text)?.[0] : found;
    if (!secret || (name && kind === 'setting' && !isSecretSetting(name, secret))) continue;
    result += text.slice(from, start) + replace(secret, start);
    from = start + secret.length;
  }
  return result + text.slice(from);
}

function wordsOf(name: string): string[] {
  const spaced = name.slice(-200).replace(/([a-z\d])([A-Z])/g, '$1 $2');
  return spaced.toLowerCase().match(/[a-z]+/g) ?? [];
}

/** How many characters are in pieces that read as no word or number. */
function unreadableIn(value: string): number {
  return value
    .split(/[^A-Za-z\d]/)
    .reduce((count, piece) => count + (READABLE.test(piece) ? 0 : piece.length), 0);
}
