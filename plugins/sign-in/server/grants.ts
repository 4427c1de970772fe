// Keeps one record for each sign-in of a person to a client. Deleting it ends the code and every token of that sign-in.
import { inject, type KeyValues, OPTIONS, Service, Site, Store } from 'flowforge-mcp';
import { People, type Person } from '../provider/people.js';
import { digest, randomToken } from '../tokens.js';
import type { ServerOptions } from './options.js';
import { Registrations } from './registrations.js';
import type { TokenFacts } from './signer.js';

const CODE_MS = 120_000;
/** For this long, a refresh token that was just replaced gives its successor again. */
const REPEAT_MS = 30_000;
const MOST_GRANTS = 100;

const PREFIX = 'grant:';

/** A grant's id starts with this, so that a person's grants can be listed. */
const idPrefix = (sub: string) => digest(sub).slice(0, 22);

/** What a client asked for at the authorization endpoint, once checked. */
export interface ClientRequest {
  readonly clientId: string;
  readonly clientName: string;
  readonly redirectUri: string;
  readonly resource: string;
  readonly codeChallenge: string;
}

export interface Grant extends ClientRequest {
  readonly version: 1;
  readonly person: Person;
  /** 0 while the code is unused, and then the number of the current refresh token. */
  readonly generation: number;
  readonly createdAt: number;
  readonly refreshedAt: number;
}

/** Whether the code or refresh token of this generation has been used, and may not be repeated. */
export function isSpent(grant: Grant, generation: number, at: number = Date.now()): boolean {
  const isRepeat = generation > 0 && generation === grant.generation - 1;
  return isRepeat ? at - grant.refreshedAt > REPEAT_MS : generation !== grant.generation;
}

@Service()
export class Grants {
  /** Counts this process's revocations, so that its caches need not wait to learn of them. */
  revocations = 0;
  private readonly values: KeyValues;

  constructor(
    @inject(Store) store: Store,
    @inject(Site) private readonly site: Site,
    @inject(People) private readonly people: People,
    @inject(Registrations) private readonly registrations: Registrations,
    @inject(OPTIONS) private readonly options: { readonly oidc: ServerOptions },
  ) {
    this.values = store.encrypted;
  }

  /** Gives the new grant's id. A person who has too many loses the least recently refreshed. */
  async create(request: ClientRequest, person: Person): Promise<string> {
    const [id, now] = [idPrefix(person.sub) + randomToken(16), Date.now()];
    const grant: Grant = { version: 1, ...request, person, generation: 0, createdAt: now, refreshedAt: now };
    await this.values.set(PREFIX + id, grant, { ttlMs: CODE_MS });
    for (const surplus of (await this.of(person.sub)).slice(MOST_GRANTS)) await this.revoke(surplus.id);
    return id;
  }

  /** A grant for another resource, as of a removed profile or a host that shares the store, does not exist here. */
  async find(id: string): Promise<Grant | undefined> {
    const grant = await this.values.get<Grant>(PREFIX + id);
    return grant && this.site.isEndpoint(grant.resource) ? grant : undefined;
  }

  /** The most recently refreshed first. */
  async of(sub: string): Promise<(Grant & { readonly id: string })[]> {
    const entries = await this.values.list<Grant>(PREFIX + idPrefix(sub));
    const grants = entries.map(({ key, value }) => ({ ...value, id: key.slice(PREFIX.length) }));
    return grants.sort((a, b) => b.refreshedAt - a.refreshedAt);
  }

  /**
   * Uses up a code or refresh token. If it is spent, or its person has lost access, the grant is revoked instead.
   * `check` runs once the person's claims are new. If it throws, the token stays unused.
   */
  async advance(facts: TokenFacts, check: () => Promise<void>): Promise<boolean> {
    // A repeat that came in time stays one, however slow the identity provider is.
    const arrivedAt = Date.now();
    const grant = await this.find(facts.grantId);
    if (!grant) return false;
    // In this order, an outage leaves the token unused.
    const hasAccess = await this.renew(grant);
    if (hasAccess) await check();
    const isAccepted = hasAccess && (await this.spend(facts, arrivedAt));
    if (!isAccepted) await this.revoke(facts.grantId);
    return isAccepted;
  }

  async revoke(id: string): Promise<void> {
    const grant = await this.values.get<Grant>(PREFIX + id);
    if (!grant) return;
    await this.values.delete(PREFIX + id);
    this.revocations++;
    await this.people.release(grant.person);
  }

  /** Each refresh asks the identity provider. A code has only just come from there. */
  private async renew({ person, clientId, generation }: Grant): Promise<boolean> {
    const { refreshTokenMs } = this.options.oidc;
    const claims = await (generation > 0 ? this.people.refresh(person) : this.people.current(person));
    if (!claims || !(await this.people.keep(person, refreshTokenMs))) return false;
    await this.registrations.keep(clientId, person.sub, refreshTokenMs);
    return true;
  }

  /** One step across all processes. */
  private async spend({ grantId, generation }: TokenFacts, arrivedAt: number): Promise<boolean> {
    let isAccepted = false;
    const change = (grant?: Grant) => {
      isAccepted = grant !== undefined && !isSpent(grant, generation, arrivedAt);
      if (grant?.generation !== generation) return grant;
      return { ...grant, generation: generation + 1, refreshedAt: Date.now() };
    };
    await this.values.update<Grant>(PREFIX + grantId, change, { ttlMs: this.options.oidc.refreshTokenMs });
    return isAccepted;
  }
}
