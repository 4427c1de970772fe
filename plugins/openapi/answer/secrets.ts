import { cookiesIn } from '../http.js';
import { quoteNumbers } from './exact-json.js';

export const MASK = '[redacted]';
/** Text of this length does not turn up by chance. */
const LONG = 8;
const CREDENTIAL_NAME = /auth(?!or(?!i))|key(?!word)|token|secret|pass|cookie|session|signature|sig$/i;
/** Settings whose values turn up in ordinary answers, which masking would spoil. */
const SETTING_NAME =
  /^accept|^content-|agent|version|format|lang|locale|zone|region|tenant|org|project|user|sudo/i;

/** Masks credentials in what an API sends back, since many echo them in errors and links. */
export class Secrets {
  private readonly forms: string[];

  /** Takes the names and values of headers and query parameters. */
  constructor(sent: readonly (readonly [string, string])[]) {
    const secrets = sent.flatMap(([name, value]) => {
      const isCredential = CREDENTIAL_NAME.test(name);
      if (/^(true|false|null)$/.test(value) || (!isCredential && SETTING_NAME.test(name))) return [];
      return partsOf(name, value).filter((part) => part.length >= (isCredential ? 4 : LONG));
    });
    this.forms = [...new Set(secrets.flatMap(formsOf))].sort((first, second) => second.length - first.length);
  }

  mask(text: string): string {
    return this.forms.reduce(
      (masked, form) => masked.replaceAll(form, (_, at) => (isByChance(form, masked, at) ? form : MASK)),
      text,
    );
  }

  /** A number that is masked becomes a string, so that the text is still JSON. */
  maskJson(json: string): string {
    if (!this.forms.some((form) => json.includes(form))) return json;
    return this.mask(quoteNumbers(json, (number) => this.mask(number) !== number));
  }

  /** Short ones aside, which any large file holds by chance. */
  areIn(bytes: Buffer): boolean {
    return this.forms.some((form) => form.length >= LONG && bytes.includes(form));
  }
}

/** Whether a short secret, or one of digits, is only a piece of a longer word or number here. */
function isByChance(form: string, text: string, at: number): boolean {
  if (form.length >= LONG && /\D/.test(form)) return false;
  const before = text.slice(Math.max(at - 3, 0), at).replace(/%..$|\\.$/, ' ');
  return /[a-z\d]/i.test(before.slice(-1) + text.charAt(at + form.length));
}

/** The secret itself, without a scheme such as `Bearer`, or the name of a cookie or of a scheme's parameter. */
function partsOf(name: string, value: string): string[] {
  if (name === 'cookie') return longValues(cookiesIn(value));
  const [, scheme, rest = value] = /^([A-Za-z-]+) +(.+)$/.exec(value) ?? [];
  if (scheme?.toLowerCase() !== 'basic') return [value, rest, ...longValues(scheme ? rest.split(',') : [])];
  const pair = Buffer.from(rest, 'base64').toString();
  const [user = '', ...password] = pair.split(':');
  return [rest, pair, password.join(':') || user];
}

function longValues(pairs: readonly string[]): string[] {
  return pairs
    .map((pair) =>
      pair
        .slice(pair.indexOf('=') + 1)
        .trim()
        .replace(/^"(.*)"$/, '$1'),
    )
    .filter((value) => value.length >= LONG);
}

function formsOf(secret: string): string[] {
  const inForm = new URLSearchParams({ '': secret }).toString().slice(1);
  const inJson = JSON.stringify(secret).slice(1, -1);
  return [secret, inForm, encodeURIComponent(secret), inJson, inJson.replaceAll('/', '\\/')];
}
