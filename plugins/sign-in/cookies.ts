// Reads and writes the plugin's cookies, which no script reads and no other site's form sends.
import { inject, Service, Site } from 'flowforge-mcp';
import { parse, serialize } from 'hono/utils/cookie';
import { digest } from './tokens.js';

@Service()
export class Cookies {
  constructor(@inject(Site) private readonly site: Site) {}

  get(request: Request, name: string): string | undefined {
    return this.all(request).get(name);
  }

  /** By name, in the browser's order, which is oldest first. */
  all(request: Request): Map<string, string> {
    const { prefix } = this;
    const own = Object.entries(parse(request.headers.get('cookie') ?? '')).filter(
      ([name, value]) => name.startsWith(prefix) && value !== '',
    );
    return new Map(own.map(([name, value]) => [name.slice(prefix.length), value]));
  }

  /** The value of a `Set-Cookie` header. */
  set(name: string, value: string, ttlMs: number): string {
    return serialize(this.prefix + name, value, {
      path: '/',
      httpOnly: true,
      sameSite: 'Lax',
      secure: this.isSecure,
      maxAge: Math.ceil(ttlMs / 1000),
    });
  }

  /** The value of a `Set-Cookie` header that deletes it. */
  clear(name: string): string {
    return this.set(name, '', 0);
  }

  private get isSecure(): boolean {
    return this.site.baseUrl.startsWith('https:');
  }

  /** A `__Host-` cookie has no path, so hosts under different paths of one proxy need different names. */
  private get prefix(): string {
    const { pathname } = new URL(this.site.baseUrl);
    const place = pathname === '/' ? '' : `${digest(pathname).slice(0, 6)}.`;
    return `${this.isSecure ? '__Host-' : ''}flowforge.${place}`;
  }
}
