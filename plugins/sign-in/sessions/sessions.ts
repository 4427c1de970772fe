// Keeps browser sessions. The cookie is random, and what it stands for stays in the encrypted store.
import { type Identity, inject, OPTIONS, Service, Store, ToolError } from 'flowforge-mcp';
import { Cookies } from '../cookies.js';
import type { Options } from '../options.js';
import { People, type Person } from '../provider/people.js';
import { digest, isSameToken, randomToken } from '../tokens.js';

const COOKIE = 'session';
const SESSION_MS = 8 * 3_600_000;
/** For each caller. One more ends their oldest. */
const MAX_SESSIONS = 20;

/** Starts the credential of a session that began at the identity provider. It never leaves the host. */
export const SESSION_CREDENTIAL = 'ffs_';

interface SessionRecord {
  readonly version: 1;
  /** What `ctx.authenticate` checks at each request: the pasted key or token, or one that `identify` knows. */
  readonly credential: string;
  /** Set if it began at the identity provider. */
  readonly person?: Person;
  readonly createdAt: number;
}

export interface Session extends SessionRecord {
  readonly id: string;
  readonly csrf: string;
}

@Service()
export class Sessions {
  constructor(
    @inject(Store) private readonly store: Store,
    @inject(Cookies) private readonly cookies: Cookies,
    @inject(People) private readonly people: People,
    @inject(OPTIONS) private readonly options: Options,
  ) {}

  /** The session that the request's cookie names. Its credential has yet to be checked. */
  async find(request: Request): Promise<Session | undefined> {
    const cookie = this.cookies.get(request, COOKIE) ?? '';
    if (!/^[\w-]{22}\.[\w-]{43}$/.test(cookie)) return undefined;
    const id = idOf(cookie);
    const record = await this.read(id);
    return record && { ...record, id, csrf: digest('csrf', cookie) };
  }

  /** Starts a session in place of the browser's last, and gives its `Set-Cookie` value. */
  async start(
    request: Request,
    proof: { person: Person } | { callerId: string; pasted: string },
  ): Promise<string> {
    const person = 'person' in proof ? proof.person : undefined;
    const owner = digest('person' in proof ? `#${proof.person.sub}` : proof.callerId).slice(0, 22);
    const cookie = `${owner}.${randomToken()}`;
    const id = idOf(cookie);
    const credential = 'pasted' in proof ? proof.pasted : `${SESSION_CREDENTIAL}${id}.${randomToken()}`;
    const record: SessionRecord = { version: 1, credential, person, createdAt: Date.now() };
    if (person) await this.people.keep(person, SESSION_MS);
    await this.store.encrypted.set(keyOf(id), record, { ttlMs: SESSION_MS });
    const replaced = await this.find(request);
    if (replaced) await this.end(replaced);
    await this.endOldest(owner);
    return this.cookies.set(COOKIE, cookie, SESSION_MS);
  }

  /** Ends it on every replica, and gives the `Set-Cookie` value that deletes its cookie. */
  async end({ id, person }: Pick<Session, 'id' | 'person'>): Promise<string> {
    await this.store.encrypted.delete(keyOf(id));
    if (person && this.options.oidc) await this.people.release(person);
    return this.cookies.clear(COOKIE);
  }

  /** Whose session's credential this is. */
  async identify(credential: string): Promise<Identity> {
    const id = /^[\w-]{22}\.[\w-]{43}/.exec(credential.slice(SESSION_CREDENTIAL.length))?.[0];
    const record = id ? await this.read(id) : undefined;
    const person = isSameToken(credential, record?.credential) ? record?.person : undefined;
    const claims = person && (await this.people.current(person));
    if (!claims) throw new ToolError('The session has ended.');
    return { claims };
  }

  private read(id: string): Promise<SessionRecord | undefined> {
    return this.store.encrypted.get<SessionRecord>(keyOf(id));
  }

  private async endOldest(owner: string): Promise<void> {
    const all = await this.store.encrypted.list<SessionRecord>(keyOf(`${owner}.`));
    for (const { key, value } of all
      .sort((a, b) => b.value.createdAt - a.value.createdAt)
      .slice(MAX_SESSIONS))
      await this.end({ id: key.slice(keyOf('').length), person: value.person });
  }
}

/** It starts with its owner, so that their sessions can be listed, and the cookie cannot be worked out from it. */
function idOf(cookie: string): string {
  return `${cookie.split('.')[0]}.${digest(cookie)}`;
}

function keyOf(id: string): string {
  return `session:${id}`;
}
