import { unescape as percentDecode } from 'node:querystring';
import { replaceScalars } from '../model/exact-json.js';
import { LONG_SECRET, patternsOf } from './encodings.js';
import { isSecretName, looksLikeKey, replaceSecretsIn } from './recognize.js';

/** A shorter setting would match ordinary text. */
const SHORTEST_SETTING = 4;
const SHORTEST_LINE = 16;
/** How many values of one rotating secret are remembered. An answer may still hold the one before. */
const MOST_ROTATED = 4;
const FLAG = /^(?:true|false|null|none|yes|auto|enabled|disabled)$/i;

/**
 * The secrets that a plugin holds. Injected, it is the plugin's own, and the host masks these in all that the
 * plugin sends to a client or writes to the log.
 */
export class Secrets {
  private readonly values = new Set<string>();
  private readonly rotated = new Map<string, string[]>();
  private readonly patterns = new Map<string, RegExp[]>();
  private parent: Secrets | undefined;

  constructor(private readonly replacement = '[redacted]') {}

  get isEmpty(): boolean {
    return this.values.size + this.rotated.size === 0 && (this.parent?.isEmpty ?? true);
  }

  /** These secrets and more, for those of one call or caller. They must not be cut out of anyone else's data. */
  child(): Secrets {
    return Object.assign(new Secrets(this.replacement), { parent: this });
  }

  /** Adds a secret, and what may be repeated out of it, as the token of "Bearer abc" may. */
  add(secret: string): this {
    for (const part of partsOf(secret)) this.values.add(part);
    return this;
  }

  /** Adds the newest value of a secret that is replaced from time to time, such as an access token. */
  rotate(name: string, secret: string): this {
    const others = (this.rotated.get(name) ?? []).filter((other) => other !== secret);
    const kept = [secret, ...others].filter(Boolean);
    for (const old of kept.splice(MOST_ROTATED)) this.patterns.delete(old);
    this.rotated.set(name, kept);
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
      const flag = /^--?[\w-]+$/.exec(args[index - 1] ?? '')?.[0];
      if (name && value) this.addSetting(name, value);
      if (!arg.startsWith('-')) this.addSetting(flag ?? 'name', arg);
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
    if (!isCommonWord(secret, [protocol.slice(0, -1), user, ...segments]))
      this.addSetting('password', secret);
    if (looksLikeKey(user)) this.add(user);
    for (const [index, segment] of /^(http|ws)s?:$/.test(protocol) ? segments.entries() : [])
      if (looksLikeKey(segment, segments[index - 1])) this.add(segment);
    for (const [name, value] of searchParams) this.addSetting(name, value);
    return this;
  }

  /** The text without the secrets, in any of their usual encodings. A short one is masked only as a whole word. */
  mask(text: string): string {
    let masked = text;
    for (const [secret, pattern] of this.all()) {
      masked = masked.replace(pattern, (found, at, whole) =>
        isByChance(secret, whole, at, found.length) ? found : this.replacement,
      );
    }
    return masked;
  }

  /** As `mask`, and the text is still JSON: a masked number becomes a string. Strings in `except` are left alone. */
  maskJson(json: string, except?: Pick<ReadonlySet<string>, 'has'>): string {
    const present = this.all().filter(([, pattern]) => json.search(pattern) >= 0);
    if (present.length === 0) return json;
    const replace = (token: string) => {
      if (!present.some(([, pattern]) => token.search(pattern) >= 0)) return token;
      const text: string = token.startsWith('"') ? JSON.parse(token) : token;
      const masked = except?.has(text) ? text : this.mask(text);
      return masked === text ? token : JSON.stringify(masked);
    };
    return replaceScalars(json, { string: replace, number: replace });
  }

  /** Whether a file holds one. Short ones do not count, since any large file holds them by chance. */
  areIn(bytes: Buffer): boolean {
    return this.all().some(([secret]) => secret.length >= LONG_SECRET && bytes.includes(secret));
  }

  private addSetting(name: string, value: string): void {
    const add = (secret: string) => {
      if (secret.length >= SHORTEST_SETTING && !FLAG.test(secret)) this.add(secret);
      return secret;
    };
    if (isSecretName(name, 'setting') || looksLikeKey(value, name)) add(value);
    if (/^[\w+.-]+:\/\/\S+$/.test(value) && URL.canParse(value)) this.addUrl(value);
    else replaceSecretsIn(value, 'setting', add);
  }

  /** Longest first, so that a secret which holds another goes as a whole. */
  private all(): (readonly [secret: string, pattern: RegExp])[] {
    const own = [...this.values, ...[...this.rotated.values()].flat()].flatMap((secret) => {
      const patterns = this.patterns.get(secret) ?? patternsOf(secret);
      this.patterns.set(secret, patterns);
      return patterns.map((pattern) => [secret, pattern] as const);
    });
    return [...own, ...(this.parent?.all() ?? [])].sort(([a], [b]) => b.length - a.length);
  }
}

/** A password such as "postgres", which the same settings also give in the open. Masking it would spoil the data. */
function isCommonWord(secret: string, open: readonly string[]): boolean {
  return /^[a-z]{1,15}$/.test(secret) && open.includes(secret);
}

/** Whether a short secret, or one of digits, is only a piece of a longer word or number here. */
function isByChance(secret: string, text: string, at: number, length: number): boolean {
  if (secret.length >= LONG_SECRET && /\D/.test(secret)) return false;
  const before = text.slice(Math.max(at - 3, 0), at).replace(/%..$|\\.$/, ' ');
  return /[a-z\d]/i.test(before.slice(-1) + text.charAt(at + length));
}

/** The secret, and what it holds: what follows a scheme, Basic's password, a cookie's values, a key's lines. */
function partsOf(secret: string): string[] {
  const [, scheme, rest = secret] =
    /^(bearer|basic|token|bot|api-?key|digest|oauth|ssws) +(.+)$/i.exec(secret) ?? [];
  const pair = scheme?.toLowerCase() === 'basic' ? Buffer.from(rest, 'base64').toString() : '';
  const [user = '', ...password] = pair.split(':');
  const values = Array.from(
    rest.matchAll(/(?:^|[;, ])[\w.-]+="?([^;,"\s=][^;,"\s]*)/g),
    ([, value = '']) => value,
  );
  const lines = secret.split(/\s+/).filter((line) => line.length >= SHORTEST_LINE && !line.includes('-----'));
  const inner = [rest, pair, password.join(':') || user].filter(({ length }) => length >= SHORTEST_SETTING);
  return [secret, ...inner, ...values.filter(({ length }) => length >= LONG_SECRET), ...lines].filter(
    Boolean,
  );
}
