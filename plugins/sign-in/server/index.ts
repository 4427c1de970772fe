// The authorization server that MCP clients see.
import { type Class, type Identity, Service, type SignedInClient } from 'flowforge-mcp';

export const serverRoutes: Class[] = [];

@Service()
export class AuthorizationServer {
  async identify(_credential: string): Promise<Identity | undefined> {
    return undefined;
  }

  async clients(_sub: string): Promise<SignedInClient[]> {
    return [];
  }

  async revoke(_sub: string, _id: string): Promise<void> {}
}
