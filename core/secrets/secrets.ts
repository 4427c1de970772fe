// A set of secret values, and their masking in text and JSON.

import { unescape as percentDecode } from 'node:querystring';
import type { SecretMask } from '../model/entry.js';
import { replaceScalars } from '../model/exact-json.js';
import { parsedOr } from '../model/json.js';
import { placeholdersIn, replacePlaceholders } from '../model/personal.js';
import { LONG_SECRET } from './encodings.js';
import { byDepth, replaceSpellings, type Spelling, spellingsIn, spellingsOf } from './occurrences.js';
import { partsOf, SHORTEST_SETTING } from './parts.js';
import {
  isKeyInPath,
  isSecretName,
  isSecretSetting,
  looksLikeKey,
  nameOfField,
  replaceSecretsIn,
} from './recognize.js';

/** How many values of one rotating secret are remembered. An answer may still hold the one before. */
const MAX_ROTATED = 4;

/**
 * The secrets that a plugin holds. Injected, it is the plugin's own, and the host masks these in all that the
 * plugin sends to a client or writes to the log.
 */
export class Secrets {
  private readonly values = new Set<string>();
  private readonly rotated = new Map<string, string[]>();
  /** A cache of the spellings of `values` and `rotated`. */
  private spellings: Spelling[] | undefined;
  private parents: readonly Secrets[] = [];
  private depth = 0;
  private isFlat = false;

  constructor(private readonly replacement = '[redacted]') {}

  get isEmpty(): boolean {
    return this.values.size + this.rotated.size === 0 && this.parents.every(({ isEmpty }) => isEmpty);
  }

  /** A set that inherits these and `others`, for one call or caller. What is added to it is not masked for anyone else. */
  child(...others: Secrets[]): Secrets {
    return Object.assign(new Secrets(this.replacement), {
      parents: [this, ...others],
      depth: this.depth + 1,
    });
  }

  /** As `child`, for text that no caller reads. Secrets that overlap are all masked whole, whoever chose them. */
  forLog(): Secrets {
    return Object.assign(this.child(), { isFlat: true });
  }

  /** Adds a secret and its parts, such as the token in "Bearer abc". */
  add(secret: string): this {
    for (const part of partsOf(secret)) this.values.add(part);
    this.spellings = undefined;
    return this;
  }

  /** Adds the newest value of a secret that is replaced from time to time, such as an access token. */
  rotate(name: string, secret: string): this {
    const others = (this.rotated.get(name) ?? []).filter((other) => other !== secret);
    this.rotated.set(name, [secret, ...others].filter(Boolean).slice(0, MAX_ROTATED));
    this.spellings = undefined;
    return this;
  }

  /** Adds those headers, variables or query values that are secrets, or the secrets within them. */
  addNamed(settings: Readonly<Record<string, string>>): this {
    const entries = Object.entries(settings);
    const plain = entries.flatMap(([name, value]) => (isSecretName(name, 'setting') ? [] : value));
    for (const [name, value] of entries) if (!isCommonWord(value, plain)) this.addSetting(name, value);
    return this;
  }

  /** Adds the secrets in a command's arguments, as in `--token abc`, `--key=abc` or `-e TOKEN=abc`. */
  addArgs(args: readonly string[]): this {
    for (const [index, arg] of args.entries()) {
      const [, name, value] = /^([\w-]+)[=:]\s*(?!\/\/)(.+)$/s.exec(arg) ?? [];
      const flag = /^(?!--no-)--?[\w-]+$/.exec(args[index - 1] ?? '')?.[0];
      if (name && value) this.addSetting(name, value);
      // Without a name, a key differs from a commit or a UUID only by its capitals.
      const mayBeKey =
        /^[\w-]+$/.test(arg) && /[a-z]/.test(arg) && /[A-Z]/.test(arg) && looksLikeKey(`_${arg}`);
      const mayBeValue = !arg.startsWith(flag ? '--' : '-');
      if (mayBeValue || mayBeKey) this.addSetting(flag ?? (mayBeKey ? 'key' : 'name'), arg);
    }
    return this;
  }

  /** Adds a URL's password, its secret query values, and the segments of its path that look like keys. */
  addUrl(address: string): this {
    if (!URL.canParse(address)) return this;
    const { protocol, username, password, pathname, searchParams } = new URL(address);
    const [user = '', secret = '', ...segments] = [username, password, ...pathname.split('/')].map((part) =>
      percentDecode(part),
    );
    if (secret) this.values.add(`${user}:${secret}`);
    this.spellings = undefined;
    if (!isCommonWord(secret, [protocol.slice(0, -1), user, ...segments]))
      this.addSetting('password', secret);
    if (looksLikeKey(user)) this.add(user);
    for (const [index, segment] of /^(http|ws)s?:$/.test(protocol) ? segments.entries() : [])
      if (isKeyInPath(segment, segments[index - 1])) this.add(segment);
    for (const [name, value] of searchParams) this.addSetting(name, value);
    return this;
  }

  /** The text without the secrets, in any of their usual encodings. A short one is masked only as a whole word. */
  mask(text: string): string {
    const present = this.isEmpty ? [] : spellingsIn(text, this.allSpellings());
    return present.length === 0 ? text : this.replace(text, present);
  }

  /** As `mask`, and the text is still JSON: a masked number becomes a string. Strings in `except` are left alone. */
  maskJson(json: string, except?: Pick<ReadonlySet<string>, 'has'>): string {
    const present = this.isEmpty ? [] : spellingsIn(json, this.allSpellings());
    if (present.length === 0) return json;
    const replace = (token: string) => {
      if (spellingsIn(token, present).length === 0) return token;
      const text: string = token.startsWith('"') ? JSON.parse(token) : token;
      const masked = except?.has(text) ? text : this.replace(text, present);
      return masked === text ? token : JSON.stringify(masked);
    };
    return replaceScalars(json, { string: replace, number: replace });
  }

  /** Whether a file holds a secret. Short ones do not count, since any large file holds them by chance. */
  areIn(bytes: Buffer): boolean {
    return this.allSpellings().some(({ text }) => text.length >= LONG_SECRET && bytes.includes(text));
  }

  private replace(text: string, spellings: readonly Spelling[]): string {
    return replaceSpellings(text, this.isFlat ? [spellings] : byDepth(spellings), this.replacement);
  }

  private addSetting(name: string, value: string): void {
    const add = (secret: string) => {
      if (secret.length >= SHORTEST_SETTING) this.add(secret);
      return secret;
    };
    // A placeholder is no secret, but what is written beside it may hold one.
    if (placeholdersIn(value).length > 0)
      return void replaceSecretsIn(
        replacePlaceholders(value, () => '\0'),
        'setting',
        (secret) => (secret.includes('\0') ? secret : add(secret)),
      );
    if (isSecretSetting(name, value)) add(value);
    const fields = parsedOr(value);
    if (fields !== value)
      for (const [field, text] of settingsIn(
        fields,
        Array.isArray(fields) && !isSecretName(name) ? 'name' : name,
      ))
        this.addSetting(field, text);
    else if (/^[\w+.-]+:\/\/\S+$/.test(value) && URL.canParse(value)) this.addUrl(value);
    else replaceSecretsIn(value, 'setting', add);
  }

  private allSpellings(): readonly Spelling[] {
    this.spellings ??= [...this.values, ...[...this.rotated.values()].flat()].flatMap((secret) =>
      spellingsOf(secret, this.depth),
    );
    if (this.parents.length === 0) return this.spellings;
    return this.spellings.concat(...this.parents.map((parent) => parent.allSpellings()));
  }
}

/** Masks what either does, and at once: masking a part of a secret first would leave the rest of it. */
export function bothMasks(
  first: SecretMask | undefined,
  second: SecretMask | undefined,
): SecretMask | undefined {
  return first && second ? first.child(second) : (first ?? second);
}

/** The values in a setting that is JSON, each with its name. A lone `value` has the name of what holds it. */
function settingsIn(value: unknown, name: string, depth = 5): [name: string, text: string][] {
  if (typeof value === 'string' || (typeof value === 'number' && isSecretName(name) && !/token$/i.test(name)))
    return [[name, `${value}`]];
  if (typeof value !== 'object' || value === null || depth === 0) return [];
  const isPair = 'value' in value || 'Value' in value;
  return Object.entries(value).flatMap(([key, item]) => {
    // Beside a value, a key is its label.
    if (isPair && /^key$/i.test(key)) return settingsIn(item, '', depth - 1);
    const own = String(nameOfField(value, key));
    return settingsIn(item, Array.isArray(value) || own === 'value' ? name : own, depth - 1);
  });
}

/** Whether a password, such as "postgres", is also the value of a public setting. Masking it would corrupt results. */
function isCommonWord(secret: string, open: readonly string[]): boolean {
  return /^[a-z]{1,15}$/.test(secret) && open.includes(secret);
}
