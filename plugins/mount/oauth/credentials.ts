import {
  AccessTokens,
  type Challenge,
  checkTrust,
  type Discovered,
  discoverAuthorization,
  type Logger,
  OAuthError,
  requestTokens,
  type Tokens,
} from 'flowforge-mcp';
import { causeOf, messageOf, NoAnswer } from '../no-answer.js';
import { type OAuthOptions, usesClientCredentials } from '../options.js';
import type { UpstreamSettings } from '../upstream-settings.js';
import { type SignIn, SignInStore } from './store.js';

const LONGEST_CAUSE = 500;
const MOST_SCOPES = 100;

export function loginAdvice({ name, options }: UpstreamSettings): string {
  if (usesClientCredentials(options.oauth)) return 'Check its "oauth"';
  return `Sign in with: flowforge-mcp login ${/^[\w.-]+$/.test(name) ? name : JSON.stringify(name)}`;
}

export function credentialsFor(target: UpstreamSettings, url: URL, log: Logger): Credentials {
  return usesClientCredentials(target.options.oauth)
    ? new ClientCredentials(target, url)
    : new SignedIn(target, url, log);
}

/** The host's own tokens for a server. Calls that are refused together share one renewal. */
export abstract class Credentials {
  protected readonly oauth: OAuthOptions;
  /** What the server last said in refusing a token. */
  protected challenge: Challenge = {};
  /** The scopes of the current token. */
  protected granted?: string;
  protected readonly tokens: AccessTokens = new AccessTokens((old) =>
    this.obtain(old).then(
      (tokens) => this.note(tokens),
      (error) => Promise.reject(this.explain(error)),
    ),
  );

  constructor(
    protected readonly target: UpstreamSettings,
    protected readonly url: URL,
  ) {
    this.oauth = target.options.oauth ?? {};
  }

  /** There is none until the server has asked for one, or someone has signed in. */
  current(): Promise<string> | undefined {
    return this.tokens.isStarted ? this.tokens.get() : undefined;
  }

  /** Has the next request get a new token. */
  discard(token: string | undefined): void {
    this.tokens.discard(token);
  }

  /** A token in place of the one that got a 401. */
  renew(refused: string | undefined, challenge: Challenge): Promise<string> {
    this.challenge = challenge;
    this.discard(refused);
    return this.tokens.get();
  }

  /** The scopes that the token has, and these. */
  scopeWith(wanted = ''): string {
    const scopes = `${this.oauth.scope ?? ''} ${this.granted ?? ''} ${wanted}`.split(' ').filter(Boolean);
    return [...new Set(scopes)].slice(0, MOST_SCOPES).join(' ');
  }

  /** A token in place of one that lacks a scope, if one can be had without a person. */
  abstract stepUp(refused: string | undefined, challenge: Challenge): Promise<string | undefined>;

  protected abstract obtain(old: string | undefined): Promise<Tokens>;

  protected note(tokens: Tokens): Tokens {
    this.granted = tokens.scope;
    this.target.secrets.rotate('access token', tokens.access_token);
    if (tokens.refresh_token) this.target.secrets.rotate('refresh token', tokens.refresh_token);
    return tokens;
  }

  private explain(error: unknown): NoAnswer {
    const said = this.target.secrets.mask(messageOf(error)).slice(0, LONGEST_CAUSE);
    const cause =
      error instanceof OAuthError && error.code
        ? `its authorization server gave no token (${error.code})`
        : `no token could be got: ${said}`;
    const message = `${error instanceof NoAnswer ? said : cause}. ${loginAdvice(this.target)}`;
    return new NoAnswer('unreachable', message, { status: 401 });
  }
}

class ClientCredentials extends Credentials {
  /** The scopes to ask for, once the server has wanted more than it first named. */
  private widened?: string;

  async stepUp(refused: string | undefined, challenge: Challenge): Promise<string | undefined> {
    // The operator's `scope` is a limit, which a server cannot raise.
    if (this.oauth.scope !== undefined || !challenge.scope) return undefined;
    const before = this.widened;
    this.widened = this.scopeWith(challenge.scope);
    return this.renew(refused, { ...this.challenge, ...challenge }).catch(() => {
      // The other tools go on with the scopes that can be had.
      this.widened = before;
      this.challenge = { ...this.challenge, scope: this.granted };
      return undefined;
    });
  }

  protected async obtain(): Promise<Tokens> {
    const { clientId: client_id = '', clientSecret: client_secret, scope: wanted } = this.oauth;
    const { metadata, resource, scope } = await this.findServer();
    const grant = { grant_type: 'client_credentials', scope: wanted ?? this.widened ?? scope, resource };
    return requestTokens(metadata, { client_id, client_secret }, grant);
  }

  private async findServer(): Promise<Omit<Discovered, 'issuer'>> {
    const { url, challenge, oauth } = this;
    if (!oauth.tokenUrl) return discoverAuthorization(url, challenge, oauth);
    const resource = url.origin + url.pathname;
    return { metadata: { token_endpoint: oauth.tokenUrl }, resource, scope: challenge.scope };
  }
}

/** The tokens that `login` has left. */
class SignedIn extends Credentials {
  private readonly store = new SignInStore(this.target.name, this.url);

  constructor(
    target: UpstreamSettings,
    url: URL,
    private readonly log: Logger,
  ) {
    super(target, url);
    this.adopt();
  }

  /** Someone may have signed in again since. */
  async stepUp(refused: string | undefined): Promise<string | undefined> {
    const token = this.adopt();
    return token === refused ? undefined : token;
  }

  protected async obtain(old: string | undefined): Promise<Tokens> {
    const signIn = this.store.read();
    if (!signIn) throw new NoAnswer('unreachable', 'it wants credentials (HTTP 401)');
    const { authorizationServer: issuer, resource, client, tokens } = signIn;
    // A new sign-in, or another process's refresh, after which the old refresh token may be void.
    if (tokens.access_token !== old) return tokensOf(signIn);
    const { refresh_token } = tokens;
    if (!refresh_token) throw new NoAnswer('unreachable', 'the sign-in has expired');
    const token_endpoint = signIn.metadata?.token_endpoint ?? new URL('/token', issuer).href;
    const metadata = { ...signIn.metadata, token_endpoint };
    const clientSecret = client.client_id === this.oauth.clientId ? this.oauth.clientSecret : undefined;
    checkTrust(this.url, { issuer, metadata }, { ...this.oauth, clientSecret });
    const grant = { grant_type: 'refresh_token', refresh_token, resource };
    const issued = await requestTokens(metadata, { client_secret: clientSecret, ...client }, grant);
    // What the answer leaves out stays as it was.
    const fresh = {
      ...issued,
      refresh_token: issued.refresh_token ?? refresh_token,
      scope: issued.scope ?? tokens.scope,
    };
    await this.store.update(signIn, fresh).catch((error) => {
      this.log.warn(
        `${this.target.name}'s new tokens cannot be written to ${this.store.file} (${causeOf(error)}). ` +
          'They are kept in memory until they can. Mend that before the host stops, or sign in again afterwards.',
      );
    });
    return fresh;
  }

  private adopt(): string | undefined {
    try {
      const signIn = this.store.read();
      return signIn && this.tokens.set(this.note(tokensOf(signIn)));
    } catch {
      // It is reported if the server turns out to want a token.
      return undefined;
    }
  }
}

/** Without `expires_in`, since the file does not say when that began. */
function tokensOf({ tokens: { access_token, refresh_token, scope } }: SignIn): Tokens {
  return { access_token, refresh_token, scope };
}
