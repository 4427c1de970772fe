// The plugin's `authenticate` hook: it knows the tokens of signed-in clients, and the credentials of browser sessions.
import { Hook, type Identity, inject, OPTIONS } from 'flowforge-mcp';
import type { Options } from './options.js';
import { AuthorizationServer } from './server/index.js';
import { SESSION_CREDENTIAL, Sessions } from './sessions/sessions.js';

@Hook('authenticate')
export class Authenticate {
  constructor(
    @inject(OPTIONS) private readonly options: Options,
    @inject(Sessions) private readonly sessions: Sessions,
    @inject(AuthorizationServer) private readonly server: AuthorizationServer,
  ) {}

  run(credential: string): Promise<Identity | undefined> | undefined {
    if (!this.options.oidc) return undefined;
    return (credential.startsWith(SESSION_CREDENTIAL) ? this.sessions : this.server).identify(credential);
  }
}
