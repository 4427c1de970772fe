// The addresses of this plugin's pages.
import { type CallerInfo, inject, Service, SignIn, Site } from 'flowforge-mcp';
import { idOf, type OAuthNeed, ownerOf } from './ids.js';

export const PATHS = {
  account: '/account',
  connect: '/account/connect',
  disconnect: '/account/disconnect',
  revokeClient: '/account/revoke-client',
  callback: '/account/callback',
  registered: '/account/registered',
} as const;

@Service()
export class Links {
  constructor(
    @inject(Site) private readonly site: Site,
    @inject(SignIn) private readonly signIn: SignIn,
  ) {}

  to(page: keyof typeof PATHS, query?: Record<string, string>): string {
    return `${this.site.baseUrl}${PATHS[page]}${query ? `?${new URLSearchParams(query)}` : ''}`;
  }

  /** Where this caller adds all that a plugin lacks. It is the same each time, as a repeated question must be. */
  connect(caller: CallerInfo, plugin: string): string {
    const paste = !this.signIn.isSignedIn(caller) && { paste: '1' };
    return this.to('connect', { plugin, ...paste, for: ownerOf(caller) });
  }

  /**
   * A client that the host registers by itself has an address of its own, so that its server cannot have another
   * server's code sent to it (RFC 9700, 4.4.2). That is not below the fixed one, as some servers match by prefix.
   */
  redirectUri(need: OAuthNeed): string {
    return need.target.clientId ? this.to('callback') : `${this.to('registered')}/${idOf(need)}`;
  }
}
