import { AccessTokens, OAuthError, requestTokens, type Secrets, ToolError } from 'flowforge-mcp';
import { withoutQuery } from '../http.js';
import type { OAuthOptions } from '../options.js';

/** Access tokens by OAuth's client credentials grant: one for each set of scopes that operations require. */
export class TokenProvider {
  private readonly byScope = new Map<string | undefined, AccessTokens>();

  constructor(
    private readonly oauth: OAuthOptions,
    private readonly url: URL,
    private readonly secrets: Secrets,
  ) {}

  /** The configured `oauth.scope` overrides the scope that the document requires. */
  for(required: string | undefined): AccessTokens {
    const scope = this.oauth.scope ?? required;
    const tokens = this.byScope.get(scope) ?? new AccessTokens(() => this.obtain(scope));
    this.byScope.set(scope, tokens);
    return tokens;
  }

  private async obtain(scope: string | undefined): ReturnType<typeof requestTokens> {
    const { clientId: client_id = '', clientSecret: client_secret } = this.oauth;
    const client = { client_id, client_secret };
    const ask = (wanted?: string) =>
      requestTokens({ token_endpoint: this.url.href }, client, {
        grant_type: 'client_credentials',
        scope: wanted,
      });
    try {
      const tokens = await ask(scope).catch((error) => {
        // The document's scopes may be out of date, so fall back to the client's default scopes.
        if (scope && this.oauth.scope === undefined && error.code === 'invalid_scope') return ask();
        throw error;
      });
      this.secrets.rotate(`token for ${scope}`, tokens.access_token);
      return tokens;
    } catch (error) {
      if (!(error instanceof OAuthError)) throw error;
      throw new ToolError(
        `Got no access token from ${withoutQuery(this.url)}: ${error.message}. The operator should check \`oauth\`.`,
      );
    }
  }
}
