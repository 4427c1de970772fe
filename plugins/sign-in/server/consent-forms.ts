// Signs a checked request into the consent form, and ties that form to the browser that was shown it.
import { inject, Service } from 'flowforge-mcp';
import { Cookies } from '../cookies.js';
import { Keys } from '../derived-keys.js';
import { fieldsOf, isFromOwnPage } from '../forms.js';
import { digest, randomToken } from '../tokens.js';

const COOKIE = 'consent';
const FORM_MS = 600_000;

@Service()
export class ConsentForms {
  constructor(
    @inject(Cookies) private readonly cookies: Cookies,
    @inject(Keys) private readonly keys: Keys,
  ) {}

  /** The form's field `request`, and the `Set-Cookie` value without which it is useless. */
  async issue(request: Request, asked: object): Promise<{ field: string; cookie: string }> {
    const { SignJWT } = await import('jose/jwt/sign');
    // One browser may have several forms open, as when an editor connects to several servers.
    const browser = this.cookies.get(request, COOKIE)?.match(/^[\w-]{43}$/)?.[0] ?? randomToken();
    const field = await new SignJWT({ asked })
      .setProtectedHeader({ alg: 'HS256' })
      .setSubject(digest(browser))
      .setExpirationTime(new Date(Date.now() + FORM_MS))
      .sign(await this.key());
    return { field, cookie: this.cookies.set(COOKIE, browser, FORM_MS) };
  }

  /** `undefined` unless this browser was shown the form a short while ago, and submitted it from that page. */
  async read<Asked>(request: Request): Promise<{ asked: Asked; isDenied: boolean } | undefined> {
    const browser = this.cookies.get(request, COOKIE);
    if (!browser || !isFromOwnPage(request)) return undefined;
    const [{ jwtVerify }, fields, key] = await Promise.all([
      import('jose/jwt/verify'),
      fieldsOf(request),
      this.key(),
    ]);
    const expected = { algorithms: ['HS256'], subject: digest(browser) };
    const signed = await jwtVerify<{ asked: Asked }>(fields.get('request') ?? '', key, expected).catch(
      () => {},
    );
    // A form that is submitted without a button counts as its first, Allow.
    return signed ? { asked: signed.payload.asked, isDenied: fields.get('decision') === 'deny' } : undefined;
  }

  private key(): Promise<Buffer> {
    return this.keys.derive('consent form 1');
  }
}
