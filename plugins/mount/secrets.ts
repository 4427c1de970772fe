import type { Options } from './options.js';

const SECRET_NAME = /key|token|secret|pass|credential|auth|cookie/i;
// Under any other name, a long word that is not a path may still be a key.
const OPAQUE = /^[^\s/]\S{7,}$/;
const SHORTEST = 4;

/** What an entry gives its server in confidence. A server may repeat any of it in an error. */
export class Secrets {
  private readonly values = new Set<string>();

  constructor({ args, url, headers, oauth }: Options) {
    this.addNamed(headers);
    if (oauth?.clientSecret) this.add(oauth.clientSecret);
    if (url) this.addFromUrl(url);
    for (const [index, arg] of args.entries()) {
      const [, name = args[index - 1] ?? '', value = arg] = /^([\w-]+)[=:]\s*(?!\/\/)(.+)$/s.exec(arg) ?? [];
      if (/^[\w-]+$/.test(name) && SECRET_NAME.test(name) && !value.startsWith('-')) this.add(value);
      this.addFromUrl(value);
    }
  }

  /** Takes in those headers or variables that may be secret. */
  addNamed(named: Readonly<Record<string, string>>): void {
    for (const [name, value] of Object.entries(named)) {
      if (SECRET_NAME.test(name) || OPAQUE.test(value)) this.add(value);
      this.addFromUrl(value);
    }
  }

  add(secret: string): void {
    // "abc" may be repeated out of "Bearer abc", "id=abc; theme=dark" or a key of several lines.
    const parts = secret.split(/[\s;=]+/).filter((part) => !/^(bearer|basic|token)$/i.test(part));
    for (const value of [secret, ...parts]) if (value.length >= SHORTEST) this.values.add(value);
  }

  mask(text: string): string {
    let masked = text;
    for (const value of [...this.values].sort((a, b) => b.length - a.length))
      masked = masked.replaceAll(value, '***');
    return masked;
  }

  private addFromUrl(text: string): void {
    if (!URL.canParse(text)) return;
    const { password, searchParams } = new URL(text);
    this.add(password);
    for (const [name, value] of searchParams)
      if (SECRET_NAME.test(name) || OPAQUE.test(value)) this.add(value);
  }
}
