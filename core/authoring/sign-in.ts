// The `SignIn` service, which `flowforge-mcp/sign-in` exports to the plugins that serve pages to people.
import type { CallerInfo, RouteContext } from '../model/context.js';
import type { AuthorizationServer, OAuthClient } from '../outbound/oauth/tokens.js';

/** The person whose browser made a request. */
export interface Visitor {
  /** The route's context, now with this person as its caller. */
  readonly ctx: RouteContext;
  /** The same throughout this browser's session. It opens nothing. */
  readonly sessionId: string;
  /** Every form must send this as its field `csrf`. */
  readonly csrf: string;
  /** False if the request has its own key or token in a header, and so no session. */
  readonly canSignOut: boolean;
}

export interface VisitorOptions {
  /** Asks for a pasted key or token even if people can sign in through `oidc`. */
  readonly paste?: boolean;
}

export interface Page {
  /** Plain text. It is also the page's `h1`. */
  readonly title: string;
  /** HTML, in which all other text is already escaped. */
  readonly body: string;
  readonly status?: number;
  /** Named at the top of the page, with a link to sign out. */
  readonly visitor?: Visitor;
}

/** A client app that a person has signed in to through `oidc`. Times are in epoch milliseconds. */
export interface SignedInClient {
  readonly id: string;
  /** As the client gave it, so not to be trusted. */
  readonly name: string;
  readonly redirectUri: string;
  readonly createdAt: number;
  readonly refreshedAt: number;
}

/** A person's access token from the identity provider, with the host's own client there. */
export interface ProviderToken {
  readonly token: string;
  readonly server: AuthorizationServer;
  readonly client: OAuthClient;
}

/** A plugin that injects it has `dependsOn: ['flowforge-mcp/sign-in']`. */
export abstract class SignIn {
  /**
   * For a public route: who is visiting. Otherwise the response to send, which has them sign in and come back, or
   * refuses them. A request other than GET that lacks the visitor's `csrf` is refused. The body is left unread.
   */
  abstract visitor(
    request: Request,
    ctx: RouteContext,
    options?: VisitorOptions,
  ): Promise<Visitor | Response>;
  /**
   * As `visitor`, for a route that a script fetches: `undefined` if nobody is signed in, and it rejects as
   * `ctx.authenticate` does for a 403 or 503. The route must compare `csrf` itself.
   */
  abstract identify(request: Request, ctx: RouteContext): Promise<Visitor | undefined>;
  /** How people can sign in: at the `oidc` issuer, or by pasting a key or token. */
  abstract readonly ways: { readonly issuer?: string; readonly paste: boolean };
  /** A plain page that runs no script, and that no browser frames or caches. */
  abstract page(page: Page): Response;
  /** Whether this caller signed in through `oidc`. */
  abstract isSignedIn(caller: CallerInfo): boolean;
  abstract clients(caller: CallerInfo): Promise<SignedInClient[]>;
  /** Ends one of the caller's `clients`, on every replica. */
  abstract revoke(caller: CallerInfo, id: string): Promise<void>;
  /** Refreshed if need be. `undefined` if the caller did not sign in through `oidc`, or must do so again. It rejects if the provider is down. */
  abstract providerToken(caller: CallerInfo): Promise<ProviderToken | undefined>;
}
