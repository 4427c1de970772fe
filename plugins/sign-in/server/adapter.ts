// Shows the library our grants and registrations as its own models. Its sessions and interactions are never stored.
import { inject, type RouteContext, Service, Site, Store } from 'flowforge-mcp';
import type { Adapter, AdapterPayload } from 'oidc-provider';
import { digest } from '../tokens.js';
import { Admission } from './admission.js';
import { Grants, isSpent } from './grants.js';
import { RateLimit } from './rate.js';
import { Registrations } from './registrations.js';
import { canonicalResource } from './resource.js';
import { hasExpired, type Signer, type TokenKind } from './signer.js';

/** What is used of the module, which is imported at its first use. */
export type Library = Pick<typeof import('oidc-provider'), 'Provider' | 'errors'>;

const KINDS: Record<string, TokenKind> = {
  AuthorizationCode: 'code',
  RefreshToken: 'refresh',
  AccessToken: 'access',
};

const nothing = async () => undefined;
const KEEPS_NOTHING: Adapter = {
  upsert: nothing,
  find: nothing,
  findByUid: nothing,
  findByUserCode: nothing,
  consume: nothing,
  destroy: nothing,
  revokeByGrantId: nothing,
};

/** The store ends a grant on time, so whatever it still has is valid for the length of a request. */
const stillValid = () => ({ exp: Math.ceil(Date.now() / 1000) + 3600 });

@Service()
export class Adapters {
  private readonly registering = new RateLimit();
  private readonly asserting = new RateLimit();

  constructor(
    @inject(Store) private readonly store: Store,
    @inject(Site) private readonly site: Site,
    @inject(Grants) private readonly grants: Grants,
    @inject(Admission) private readonly admission: Admission,
    @inject(Registrations) private readonly registrations: Registrations,
  ) {}

  for(model: string, library: Library, signer: Signer): Adapter {
    const kind = KINDS[model];
    if (kind) return { ...KEEPS_NOTHING, ...this.tokens(kind, library, signer) };
    if (model === 'Grant') return { ...KEEPS_NOTHING, ...this.grant() };
    if (model === 'Client') return { ...KEEPS_NOTHING, ...this.clients(library) };
    if (model === 'ReplayDetection') return { ...KEEPS_NOTHING, ...this.assertions(library) };
    return KEEPS_NOTHING;
  }

  private tokens(kind: TokenKind, { Provider, errors }: Library, signer: Signer): Partial<Adapter> {
    return {
      find: async (token): Promise<AdapterPayload | undefined> => {
        const facts = signer.read(kind, token);
        const grant = facts && (await this.grants.find(facts.grantId));
        if (!grant || hasExpired(facts)) return undefined;
        const { person, clientId, redirectUri, codeChallenge } = grant;
        const resource = canonicalResource(this.site, grant.resource);
        // The library checks this too, but only once the code or token is used up.
        if ([Provider.ctx?.oidc.params?.resource ?? []].flat().some((asked) => asked !== resource))
          throw new errors.InvalidTarget(`this sign-in is for ${resource}`);
        return {
          ...stillValid(),
          jti: token,
          grantId: facts.grantId,
          accountId: person.sub,
          clientId,
          resource,
          redirectUri,
          codeChallenge,
          codeChallengeMethod: 'S256',
          consumed: isSpent(grant, facts.generation),
        };
      },
      // The library checks `consumed` and then calls this, and another replica may come in between.
      consume: async (token) => {
        const route: RouteContext = Provider.ctx?.state.route;
        const facts = signer.read(kind, token);
        // Not `invalid_grant`, on which a client drops its tokens: a block may be lifted.
        const admit = async (grantId: string) => {
          const reason = await this.admission.whyRefused(grantId, route);
          if (reason !== undefined) throw new errors.AccessDenied(reason);
        };
        if (!facts || !(await this.grants.advance(facts, () => admit(facts.grantId))))
          throw new errors.InvalidGrant('the sign-in has ended');
      },
    };
  }

  private grant(): Partial<Adapter> {
    return {
      find: async (id) => {
        const grant = await this.grants.find(id);
        return grant && { ...stillValid(), jti: id, accountId: grant.person.sub, clientId: grant.clientId };
      },
      destroy: (id) => this.grants.revoke(id),
    };
  }

  private clients({ Provider }: Library): Partial<Adapter> {
    return {
      find: (id) => this.registrations.find(id),
      upsert: async (id, { client_secret: secret, ...metadata }) => {
        const network = Provider.ctx?.ip ?? '';
        this.registering.take(network);
        await this.registrations.add(id, { ...metadata, client_secret: secret && digest(secret) }, network);
      },
    };
  }

  /** Remembers each `private_key_jwt` assertion, to refuse it a second time. */
  private assertions({ Provider, errors }: Library): Partial<Adapter> {
    return {
      upsert: async (id, _, seconds = 0) => {
        if (seconds > 86_400) throw new errors.InvalidClientAuth('its assertion must expire within a day');
        this.asserting.take(Provider.ctx?.ip ?? '');
        const once = (isSeen?: boolean) => {
          if (isSeen) throw new errors.InvalidClientAuth('its assertion was already used');
          return true;
        };
        await this.store.update(`assertion:${id}`, once, { ttlMs: Math.max(seconds, 1) * 1000 });
      },
    };
  }
}
