const MASK = '[redacted]';
const CREDENTIAL_NAME = /auth|key|token|secret|pass|cookie|session|sig/i;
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
      if (!isCredential && SETTING_NAME.test(name)) return [];
      return partsOf(name, value).filter((part) => part.length >= (isCredential ? 4 : 8));
    });
    this.forms = [...new Set(secrets.flatMap(formsOf))].sort((first, second) => second.length - first.length);
  }

  mask(text: string): string {
    return this.forms.reduce((masked, form) => masked.replaceAll(form, MASK), text);
  }

  /** Short ones aside, which any large file holds by chance. */
  areIn(bytes: Buffer): boolean {
    return this.forms.some((form) => form.length >= 8 && bytes.includes(form));
  }
}

/** The secret itself, without a scheme such as `Bearer` or a cookie's name. */
function partsOf(name: string, value: string): string[] {
  if (name === 'cookie') {
    return value
      .split(';')
      .map((cookie) => cookie.slice(cookie.indexOf('=') + 1).trim())
      .filter((part) => part.length >= 8);
  }
  const [, scheme, rest = value] = /^([A-Za-z-]+) +(.+)$/.exec(value) ?? [];
  if (scheme?.toLowerCase() !== 'basic') return [value, rest];
  const pair = Buffer.from(rest, 'base64').toString();
  const [user = '', ...password] = pair.split(':');
  return [rest, pair, password.join(':') || user];
}

function formsOf(secret: string): string[] {
  const inForm = new URLSearchParams({ '': secret }).toString().slice(1);
  const inJson = JSON.stringify(secret).slice(1, -1);
  return [secret, inForm, encodeURIComponent(secret), inJson, inJson.replaceAll('/', '\\/')];
}
