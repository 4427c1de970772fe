// One-time links, which sign someone in to a host without `auth`, and the sessions that they are traded for.
import { inject, Service, Store } from 'flowforge-mcp';
import { hashOf, newToken } from './tokens.js';

export const LINK_MINUTES = 60;
const SESSION_MS = 8 * 3_600_000;

/** Stored under `link:HASH` and `session:HASH`. The token itself is never stored. */
interface Grant {
  readonly version: 1;
  /** The system user for whom the link was printed. */
  readonly user: string;
}

@Service()
export class Links {
  constructor(@inject(Store) private readonly store: Store) {}

  /** A link to the console at this address. Its token is in the fragment, which a browser does not send. */
  async create(baseUrl: string, user: string): Promise<string> {
    const token = await this.grant('link', { version: 1, user }, LINK_MINUTES * 60_000);
    return `${baseUrl}/console#token=${token}`;
  }

  /** Uses up a link's token, and gives a session's. `undefined` if it is unknown, used or expired. */
  async trade(token: string): Promise<string | undefined> {
    const key = keyOf('link', token);
    // Read first, so that a wrong token costs no write.
    if (!(await this.store.get(key))) return undefined;
    let grant: Grant | undefined;
    await this.store.update<Grant>(key, (found) => {
      grant = found;
      return undefined;
    });
    return grant && this.grant('session', grant, SESSION_MS);
  }

  async userOf(session: string): Promise<string | undefined> {
    return (await this.store.get<Grant>(keyOf('session', session)))?.user;
  }

  end(session: string): Promise<void> {
    return this.store.delete(keyOf('session', session));
  }

  private async grant(kind: 'link' | 'session', grant: Grant, ttlMs: number): Promise<string> {
    const token = newToken();
    await this.store.set(keyOf(kind, token), grant, { ttlMs });
    return token;
  }
}

function keyOf(kind: 'link' | 'session', token: string): string {
  return `${kind}:${hashOf(token)}`;
}
