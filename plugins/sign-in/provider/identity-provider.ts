// Sends a browser to the identity provider, and hands the person who comes back to whatever asked for them.
import { clip, inject, LOGGER, type Logger, type RouteContext, Service, Site } from 'flowforge-mcp';
import { redirect, withCookies } from '../forms.js';
import { Pages } from '../pages/pages.js';
import { randomToken } from '../tokens.js';
import { type Claims, describePerson, profileFrom, unmetClaim } from './claims.js';
import { Connection } from './connection.js';
import { errorCode, ProviderError, ProviderOutage } from './errors.js';
import { type Pending, PendingSignIns, type Purpose } from './pending.js';
import { People, type Person } from './people.js';
import { type Account, userInfoOf } from './renew.js';
import { nextScope, parametersFor, scopeChoices } from './scopes.js';

export const CALLBACK_PATH = '/oauth/callback';

interface Failed {
  readonly error: 'access_denied' | 'temporarily_unavailable' | 'server_error';
  /** Safe to show. */
  readonly description: string;
}

/** How a sign-in has ended. `value` is its purpose's. */
export type Outcome = { readonly value: string } & (
  | { readonly person: Person; readonly claims: Claims }
  | Failed
);

export type Finish = (outcome: Outcome, request: Request, ctx: RouteContext) => Promise<Response>;

@Service()
export class IdentityProvider {
  private readonly finishers = new Map<Purpose['kind'], Finish>();
  private readonly warnings = new Set<string>();

  constructor(
    @inject(Connection) private readonly connection: Connection,
    @inject(PendingSignIns) private readonly pending: PendingSignIns,
    @inject(People) private readonly people: People,
    @inject(Pages) private readonly pages: Pages,
    @inject(Site) private readonly site: Site,
    @inject(LOGGER) private readonly log: Logger,
  ) {}

  /** Says what answers the browser when a sign-in of this kind has ended, on whichever replica. */
  onFinish(kind: Purpose['kind'], finish: Finish): void {
    this.finishers.set(kind, finish);
  }

  /**
   * The redirect to the provider. The request must have come to `Site.baseUrl`, where the callback reads its cookie.
   * @throws ProviderError
   */
  async begin(request: Request, purpose: Purpose, fallbackScope?: string): Promise<Response> {
    const { options } = this.connection;
    const client = await this.connection.client();
    const metadata = await client.metadata().catch((error) => {
      this.log.warn(`A sign-in could not begin. ${error.message}`);
      throw error;
    });
    const pending: Pending = {
      purpose,
      scope: fallbackScope ?? (scopeChoices(options, metadata)[0] as string),
      redirectUri: this.site.baseUrl + CALLBACK_PATH,
      state: randomToken(16),
      nonce: randomToken(16),
      verifier: randomToken(),
    };
    const url = await client.authorizationUrl(pending, parametersFor(options, metadata, pending.scope));
    return withCookies(redirect(url), ...(await this.pending.add(request, pending)));
  }

  /** Answers the provider's redirect. */
  async callback(request: Request, ctx: RouteContext): Promise<Response> {
    const pending = await this.pending.find(request, new URL(request.url).searchParams.get('state') ?? '');
    if (!pending) return this.unknownSignIn();
    const result = await this.signIn(request, pending).catch((error) =>
      this.recover(request, pending, error),
    );
    const finish = this.finishers.get(pending.purpose.kind) as Finish;
    const response =
      result instanceof Response
        ? result
        : await finish({ ...result, value: pending.purpose.value }, request, ctx);
    return withCookies(response, this.pending.clear(pending));
  }

  private async signIn(request: Request, pending: Pending) {
    const account = await this.redeem(new URL(request.url), pending);
    const who = describePerson(account.claims, this.connection.options);
    const unmet = unmetClaim(account.claims, this.connection.options);
    if (unmet) {
      this.log.info(who, `A sign-in was refused: the claim "${unmet}" does not meet requiredClaims.`);
      await this.people.revoke(account);
      return {
        error: 'access_denied',
        description: 'This account is not allowed to use this server.',
      } as const;
    }
    if (!(await this.pending.use(pending))) return this.unknownSignIn();
    if (!account.refreshToken)
      this.warnOnce(
        'The identity provider gave no refresh token, so people must sign in again when its access token expires. ' +
          'Allow this client refresh tokens, or ask for them with scope or authorizationParams in auth.',
      );
    this.log.debug(who, 'A person has signed in.');
    return this.people.add(account);
  }

  private async redeem({ search, searchParams }: URL, pending: Pending): Promise<Account> {
    // Read here, since the library would first complain that an error has no `iss`, as many have not.
    if (searchParams.has('error')) {
      const code = errorCode(searchParams.get('error')) ?? 'server_error';
      throw new ProviderError(`The identity provider answered ${code}.`, code);
    }
    const client = await this.connection.client();
    const issued = await client.redeem(search, pending);
    const { iss, sub } = issued.idClaims as Claims;
    const { accessToken, expiresAt, refreshToken } = issued;
    const userInfo = await userInfoOf(client, accessToken, sub);
    const asked = { claims: { iss, sub, scope: pending.scope }, idTokenOnly: [] };
    const profile = profileFrom(asked, issued, userInfo ?? {});
    const hasUserInfo = userInfo !== undefined;
    return { ...profile, accessToken, expiresAt, refreshToken, hasUserInfo, checkedAt: Date.now() };
  }

  /** Tries again with fewer scopes if that may help, and otherwise says why the sign-in has failed. */
  private async recover(request: Request, pending: Pending, error: unknown): Promise<Response | Failed> {
    if (!(error instanceof ProviderError)) throw error;
    const { code, message: description } = error;
    if (code === 'access_denied')
      return { error: code, description: 'The sign-in was cancelled or refused.' };
    if (error instanceof ProviderOutage || code === 'temporarily_unavailable') {
      this.log.warn(`A sign-in has failed. ${description}`);
      return { error: 'temporarily_unavailable', description };
    }
    const metadata = code && (await (await this.connection.client()).metadata());
    const scope = metadata && nextScope(scopeChoices(this.connection.options, metadata), pending.scope, code);
    if (scope) {
      this.warnOnce(
        `The identity provider refused the scopes "${pending.scope}", so the host asks for "${scope}".`,
      );
      return this.begin(request, pending.purpose, scope);
    }
    const said = error.said ?? clip(new URL(request.url).searchParams.get('error_description') ?? '', 300);
    this.log.warn({ scope: pending.scope, said }, `A sign-in has failed. ${description}`);
    return { error: 'server_error', description };
  }

  private unknownSignIn(): Response {
    return this.pages.message(
      400,
      'This sign-in cannot go on',
      'It is over ten minutes old, was already used, or began in another browser. Go back to where you started, and sign in again. Your browser must accept cookies.',
    );
  }

  private warnOnce(message: string): void {
    if (!this.warnings.has(message)) this.log.warn(message);
    this.warnings.add(message);
  }
}
