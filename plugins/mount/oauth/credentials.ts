// The OAuth tokens that the host sends to a mounted server: from client credentials, or from a person's sign-in.
import {
  AccessTokens,
  type Challenge,
  checkTrust,
  clip,
  type Discovered,
  discoverAuthorization,
  type KeyValues,
  type Logger,
  OAuthError,
  refreshTokens,
  requestTokens,
  type Tokens,
} from 'flowforge-mcp';
import { messageOf, NoAnswer } from '../no-answer.js';
import { type OAuthOptions, usesClientCredentials } from '../options.js';
import type { UpstreamSettings } from '../upstream-settings.js';
import { issuedNow, type SignIn } from './sign-in.js';
import { SignInStore } from './sign-in-store.js';
import type { TokenSource } from './token-source.js';

const MAX_CAUSE_LENGTH = 500;
const MAX_SCOPES = 100;

export function loginAdvice({ name, options, loginAdvice: own }: UpstreamSettings): string {
  if (own) return own;
  if (usesClientCredentials(options.oauth)) return 'Check its "oauth"';
  return `Sign in with: flowforge-mcp login ${/^[\w.-]+$/.test(name) ? name : JSON.stringify(name)}`;
}

export function credentialsFor(
  upstream: UpstreamSettings,
  url: URL,
  userStore: KeyValues,
  log: Logger,
): Credentials {
  return usesClientCredentials(upstream.options.oauth)
    ? new ClientCredentials(upstream, url)
    : new SignedIn(upstream, url, new SignInStore(userStore, upstream.name, url), log);
}

/** The host's own tokens for a server. Calls that are refused together share one renewal. */
export abstract class Credentials implements TokenSource {
  protected readonly oauth: OAuthOptions;
  /** The WWW-Authenticate header of the server's last refusal. */
  protected challenge: Challenge = {};
  /** The scopes of the current token. */
  protected granted?: string;
  protected readonly tokens: AccessTokens = new AccessTokens((old) =>
    this.obtain(old).then(
      (tokens) => this.remember(tokens),
      (error) => Promise.reject(this.explain(error)),
    ),
  );

  constructor(
    protected readonly upstream: UpstreamSettings,
    protected readonly url: URL,
  ) {
    this.oauth = upstream.options.oauth ?? {};
  }

  /** The token to send. There is none until the server has asked for one, or someone has signed in. */
  async current(): Promise<string | undefined> {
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

  /** The configured and granted scopes, together with `wanted`. */
  scopeWith(wanted = ''): string {
    const scopes = `${this.oauth.scope ?? ''} ${this.granted ?? ''} ${wanted}`.split(' ').filter(Boolean);
    return [...new Set(scopes)].slice(0, MAX_SCOPES).join(' ');
  }

  /** A new token for one that lacks a scope (HTTP 403), or `undefined` if that would need a person. */
  abstract stepUp(refused: string | undefined, challenge: Challenge): Promise<string | undefined>;

  protected abstract obtain(old: string | undefined): Promise<Tokens>;

  /** Notes the scopes, and has the tokens masked from now on. */
  protected remember(tokens: Tokens): Tokens {
    this.granted = tokens.scope;
    this.upstream.secrets.rotate('access token', tokens.access_token);
    if (tokens.refresh_token) this.upstream.secrets.rotate('refresh token', tokens.refresh_token);
    return tokens;
  }

  private explain(error: unknown): NoAnswer {
    const said = clip(this.upstream.secrets.mask(messageOf(error)), MAX_CAUSE_LENGTH).replace(/\.$/, '');
    const cause =
      error instanceof OAuthError && error.code
        ? `its authorization server gave no token (${error.code})`
        : `no token could be got: ${said}`;
    const message = `${error instanceof NoAnswer ? said : cause}. ${loginAdvice(this.upstream)}`;
    return new NoAnswer('unreachable', message, { status: 401 });
  }
}

/** The tokens of a program, got with its client id and secret. */
class ClientCredentials extends Credentials {
  /** The scopes to ask for, once the server has wanted more than it first named. */
  private widened?: string;

  async stepUp(refused: string | undefined, challenge: Challenge): Promise<string | undefined> {
    // The operator's `scope` is a limit, which a server cannot raise.
    if (this.oauth.scope !== undefined || !challenge.scope) return undefined;
    const before = this.widened;
    this.widened = this.scopeWith(challenge.scope);
    return this.renew(refused, { ...this.challenge, ...challenge }).catch(() => {
      // The wider scopes were refused, so go back to those that the other tools work with.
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

/** The tokens of the person who ran `login`. */
class SignedIn extends Credentials {
  private readonly loaded: Promise<unknown>;

  constructor(
    upstream: UpstreamSettings,
    url: URL,
    private readonly store: SignInStore,
    private readonly log: Logger,
  ) {
    super(upstream, url);
    this.loaded = this.loadStored();
  }

  override async current(): Promise<string | undefined> {
    await this.loaded;
    return super.current();
  }

  /** Only a new sign-in can add a scope, so this looks for one. */
  async stepUp(refused: string | undefined): Promise<string | undefined> {
    const token = await this.loadStored();
    return token === refused ? undefined : token;
  }

  protected async obtain(old: string | undefined): Promise<Tokens> {
    const stored = required(await this.store.read());
    if (canReplace(old, stored)) return tokensOf(stored);
    checkNotRefused(stored);
    const renewed = await this.store.refresh(
      // Another process may have refreshed it while this one waited for its turn.
      async (signIn) =>
        signIn && (signIn.isRefused || canReplace(old, signIn)) ? signIn : this.refresh(required(signIn)),
      ({ message }) =>
        this.log.warn(
          `${this.upstream.name}'s new tokens are kept in memory until they can be written. ${message} ` +
            'Mend that before the host stops, or sign in again afterwards.',
        ),
    );
    checkNotRefused(renewed);
    return tokensOf(renewed);
  }

  private async refresh(signIn: SignIn): Promise<SignIn> {
    const { authorizationServer: issuer, resource, client, tokens } = signIn;
    if (!tokens.refresh_token) throw new NoAnswer('unreachable', 'the sign-in has expired');
    const token_endpoint = signIn.metadata?.token_endpoint ?? new URL('/token', issuer).href;
    const metadata = { ...signIn.metadata, token_endpoint };
    const clientSecret = client.client_id === this.oauth.clientId ? this.oauth.clientSecret : undefined;
    checkTrust(this.url, { issuer, metadata }, { ...this.oauth, clientSecret });
    const own = { client_secret: clientSecret, ...client };
    const issued = await refreshTokens(metadata, own, tokens, resource).catch((error) => {
      if (!(error instanceof OAuthError && error.code === 'invalid_grant')) throw error;
    });
    return issued ? { ...signIn, ...issuedNow(issued) } : { ...signIn, isRefused: true };
  }

  private async loadStored(): Promise<string | undefined> {
    // A failure is reported if the server turns out to want a token.
    const signIn = await this.store.read().catch(() => undefined);
    return signIn && this.tokens.set(this.remember(tokensOf(signIn)));
  }
}

function required(signIn: SignIn | undefined): SignIn {
  if (!signIn) throw new NoAnswer('unreachable', 'it wants credentials (HTTP 401)');
  return signIn;
}

function checkNotRefused({ isRefused }: SignIn): void {
  if (isRefused) throw new NoAnswer('unreachable', 'its authorization server gave no token (invalid_grant)');
}

/** Whether a new sign-in, or another process's refresh, has left a token that is worth trying in place of `old`. */
function canReplace(
  old: string | undefined,
  { tokens, expiresAt = Number.POSITIVE_INFINITY }: SignIn,
): boolean {
  return tokens.access_token !== old && (expiresAt > Date.now() || !tokens.refresh_token);
}

function tokensOf({ tokens: { access_token, refresh_token, scope }, expiresAt = 0 }: SignIn): Tokens {
  // Without a refresh token, the access token is used until the server refuses it.
  const seconds = refresh_token ? (expiresAt - Date.now()) / 1000 : 0;
  return { access_token, refresh_token, scope, expires_in: seconds > 0 ? seconds : undefined };
}
