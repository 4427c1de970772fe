// The `SignIn` service, which other plugins inject.
import {
  type CallerInfo,
  inject,
  OPTIONS,
  type Page,
  type ProviderToken,
  type RouteContext,
  type SignedInClient,
  type SignIn,
  type Visitor,
  type VisitorOptions,
} from 'flowforge-mcp';
import { type Options, withoutSlash } from './options.js';
import { Pages } from './pages/pages.js';
import { People, type Person, personIn } from './provider/people.js';
import { AuthorizationServer } from './server/index.js';
import { Visitors } from './sessions/visitors.js';

export class SignInService implements SignIn {
  constructor(
    @inject(OPTIONS) private readonly options: Options,
    @inject(Visitors) private readonly visitors: Visitors,
    @inject(Pages) private readonly pages: Pages,
    @inject(People) private readonly people: People,
    @inject(AuthorizationServer) private readonly server: AuthorizationServer,
  ) {}

  visitor(request: Request, ctx: RouteContext, options?: VisitorOptions): Promise<Visitor | Response> {
    return this.visitors.require(request, ctx, { paste: options?.paste && this.options.hasOtherMethods });
  }

  identify(request: Request, ctx: RouteContext): Promise<Visitor | undefined> {
    return this.visitors.identify(request, ctx);
  }

  get ways(): SignIn['ways'] {
    const { oidc, hasOtherMethods } = this.options;
    return { issuer: oidc?.issuer, paste: !oidc || hasOtherMethods };
  }

  page(page: Page): Response {
    return this.pages.render(page);
  }

  isSignedIn(caller: CallerInfo): boolean {
    return this.personOf(caller) !== undefined;
  }

  async clients(caller: CallerInfo): Promise<SignedInClient[]> {
    const person = await this.verified(caller);
    return person ? this.server.clients(person.sub) : [];
  }

  async revoke(caller: CallerInfo, id: string): Promise<void> {
    const person = await this.verified(caller);
    if (person) await this.server.revoke(person.sub, id);
  }

  async providerToken(caller: CallerInfo): Promise<ProviderToken | undefined> {
    const person = this.personOf(caller);
    return person && this.people.providerToken(person);
  }

  private personOf({ tokenInfo }: CallerInfo): Person | undefined {
    const { oidc } = this.options;
    const isOwn = oidc && oidc.issuer === withoutSlash(tokenInfo?.iss ?? '');
    return isOwn ? personIn(tokenInfo?.claims) : undefined;
  }

  /** A token of another method may have any claims, so only the person's record proves a sign-in. */
  private async verified(caller: CallerInfo): Promise<Person | undefined> {
    const person = this.personOf(caller);
    return person && (await this.people.current(person)) && person;
  }
}
