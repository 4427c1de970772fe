// The authorization server that MCP clients see, as the rest of the plugin uses it.
import { type Identity, inject, Service, type SignedInClient } from 'flowforge-mcp';
import { People } from '../provider/people.js';
import { IssuedTokens } from './access-tokens.js';
import { Grants } from './grants.js';

export { serverRoutes } from './routes.js';

@Service()
export class AuthorizationServer {
  constructor(
    @inject(IssuedTokens) private readonly tokens: IssuedTokens,
    @inject(Grants) private readonly grants: Grants,
    @inject(People) private readonly people: People,
  ) {}

  identify(credential: string): Promise<Identity | undefined> {
    return this.tokens.verify(credential);
  }

  async clients(sub: string): Promise<SignedInClient[]> {
    const clients: SignedInClient[] = [];
    for (const grant of await this.grants.of(sub)) {
      const { id, clientName: name, redirectUri, createdAt, refreshedAt } = grant;
      if (grant.generation > 0 && (await this.people.current(grant.person)))
        clients.push({ id, name, redirectUri, createdAt, refreshedAt });
    }
    return clients;
  }

  /** Does nothing if the sign-in is not this person's. */
  async revoke(sub: string, id: string): Promise<void> {
    if ((await this.grants.of(sub)).some((grant) => grant.id === id)) await this.grants.revoke(id);
  }
}
