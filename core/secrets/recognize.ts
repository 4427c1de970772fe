// The one definition of a secret: by its name, by its place within a text, or by its shape.

/** An `argument` comes from a caller. A `setting` is a header, variable, flag or query value that is sent on. */
export type NameKind = 'argument' | 'setting';

// These hold for the end of a word, as in PGPASSWORD.
const SECRET_NOUN =
  /(?:secrets?|passw(?:or)?ds?|passphrases?|passcode|token|credentials?|cookies?|authori[sz]ation)(?= |$)/;
const SECRET_WORD = /^(?:pwd|pin|t?otp|jwt|cv[vc]|bearer|auth|creds)$/;
const SECRET_KEY =
  /(?:api|access|private|secret|auth|signing|encryption|master|license|ssh|session|client|refresh) ?(?:keys?|tokens)\b/;
/** Under these a caller names a record or sets a flag, while an operator gives a credential. */
const SETTING_WORD = /(?:key|^keys|^pass|^pw|^pat|session(?:id)?|^sid|^sig|signature)$/;
/** A name that ends so says something about a secret, or names something public, as TOKEN_URL or TENANT does. */
const PUBLIC_WORD =
  /^(?:id|name|ur[il]|path|file|dir|type|kind|mode|method|count|limit|length|ttl|timeout|expiry|header|prefix|endpoint|host|domain|user|sudo|email|scope|version|format|lang|language|locale|zone|region|agent|accept|tenant|org|organi[sz]ation|project|account|workspace|team|space|subscription|app|repo|branch|commit|bucket|database|model|env|environment)s?$/;
const PUBLIC_KEY =
  /\b(?:public|project|space|issue|repo|sort|partition|primary|cache|object|idempotency) keys?$/;

// A password in a URL; a bearer token; a name and its value, as in a query, a header or a connection string.
const IN_TEXT =
  /(?<=\/\/[^\s/:@]{0,99}:)[^\s/]{1,999}(?=@)|(?<=\bbearer )[\w.~+/=-]+|(?<![\w-])(?<name>[\w-]{1,99})\\?["']?(?: ?=|: ?)(?<open>\\?["']?(?:(?:bearer|basic|token) )?)/gi;
const VALUE = /[^\s&;"'\\]+/y;

const SHORTEST_KEY = 16;
/** One piece of a readable name, such as `europe-west1`, `MyShop` or `2024-05-01-preview`. */
const READABLE =
  /^(?:[A-Za-z][a-z]{0,15}(?:[A-Z][a-z]{2,15})*\d{0,2}|[A-Z]{1,15}\d{0,2}|\d{0,8}|\d{1,3}[a-z]{1,2}|v\d+[a-z]+\d*)$/;

/** Whether a value of this name is a secret: `secret_key` and `pin` are, `token_url` and `max_tokens` are not. */
export function isSecretName(name: string, kind: NameKind = 'argument'): boolean {
  const words = wordsOf(name);
  const phrase = words.join(' ');
  const last = words.at(-1) ?? '';
  if (kind === 'setting' && /\bsession id$/.test(phrase)) return true;
  if (PUBLIC_WORD.test(last) && !/\bkey (?:env|environment)$/.test(phrase)) return false;
  if (SECRET_WORD.test(last) || /\b(?:pin|otp) (?:code|number)$/.test(phrase)) return true;
  if (SECRET_NOUN.test(phrase) || SECRET_KEY.test(phrase)) return true;
  return kind === 'setting' && SETTING_WORD.test(last) && !PUBLIC_KEY.test(phrase);
}

/** Whether a setting looks like a generated key, and its name does not say that it is an id or the like. */
export function looksLikeKey(value: string, name = ''): boolean {
  if (value.length < SHORTEST_KEY || !/^[\w+=-][\w+/=.:~-]+$/.test(value) || /:[/\\]/.test(value))
    return false;
  if (PUBLIC_WORD.test(wordsOf(name).at(-1) ?? '')) return false;
  return !value.split(/[^A-Za-z\d]/).every((piece) => READABLE.test(piece));
}

/** Replaces each secret that shows by its place in a text, as in `https://me:pw@host/?token=abc`. */
export function replaceSecretsIn(text: string, kind: NameKind, replace: (secret: string) => string): string {
  let result = '';
  let from = 0;
  for (const { 0: found, index, groups } of text.matchAll(IN_TEXT)) {
    const name = groups?.name;
    if (index < from) continue;
    // What a URL's query holds is sent on, whoever wrote it.
    if (name && !isSecretName(name, /[?&]/.test(text.charAt(index - 1)) ? 'setting' : kind)) continue;
    const start = name ? index + found.length : index;
    VALUE.lastIndex = start;
    const secret = name ? VALUE.exec(text)?.[0] : found;
    if (!secret) continue;
    result += text.slice(from, start) + replace(secret);
    from = start + secret.length;
  }
  return result + text.slice(from);
}

function wordsOf(name: string): string[] {
  const spaced = name.slice(-200).replace(/([a-z\d])([A-Z])/g, '$1 $2');
  return spaced.toLowerCase().match(/[a-z]+/g) ?? [];
}
