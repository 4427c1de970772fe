// Keeps one encrypted record for each person who has signed in: the provider's tokens, their claims and their sign-ins.
import { inject, LOGGER, type Logger, type ProviderToken, Service, SingleFlight, Store } from 'flowforge-mcp';
import { LRUCache } from 'lru-cache';
import { digest, randomToken } from '../tokens.js';
import { type Claims, unmetClaim } from './claims.js';
import { Connection } from './connection.js';
import { type ProviderError, ProviderOutage } from './errors.js';
import { type Account, renew } from './renew.js';

const MINUTE = 60_000;
/** The longest that `keep` keeps a sign-in. */
export const MAX_KEEP_MS: number = 30 * 24 * 60 * MINUTE;
const NEW_SIGN_IN_MS = 10 * MINUTE;
const MAX_SIGN_INS = 100;
/** Claims that are older than this are renewed at their next use. */
const FRESH_MS = 5 * MINUTE;
/** While the provider is down, claims serve for this long, and it is asked once in `RETRY_MS` for each person. */
const OUTAGE_MS = 60 * MINUTE;
const RETRY_MS = 30_000;
/** An access token that another plugin gets must last for its request. */
const TOKEN_MARGIN_MS = 10_000;

/** One sign-in of one person, by a client or a browser. Once it has ended, no later sign-in revives it. */
export interface Person {
  readonly sub: string;
  readonly epoch: string;
}

interface PersonRecord {
  readonly version: 1;
  readonly account: Account;
  /** Changes whenever the provider has given the claims, so that a process can tell that another has renewed them. */
  readonly revision: string;
  /** When each sign-in expires, by its epoch. The one that was kept last comes last. */
  readonly signIns: readonly (readonly [epoch: string, expiresAt: number])[];
}

@Service()
export class People {
  private readonly failures = new LRUCache<string, { error: ProviderError; at: number }>({ max: 10_000 });
  private readonly renewals = new SingleFlight<PersonRecord | undefined>();

  constructor(
    @inject(Store) private readonly store: Store,
    @inject(Connection) private readonly connection: Connection,
    @inject(LOGGER) private readonly log: Logger,
  ) {}

  /** Records a sign-in, which lasts ten minutes unless it is kept. */
  async add(account: Account): Promise<{ person: Person; claims: Claims }> {
    const person = { sub: account.claims.sub, epoch: randomToken(16) };
    await this.update(person.sub, (old) => ({
      version: 1,
      // Google gives a refresh token only at the first consent.
      account: { ...account, refreshToken: account.refreshToken ?? old?.account.refreshToken },
      revision: randomToken(8),
      signIns: [...signInsBut(old, person), [person.epoch, Date.now() + NEW_SIGN_IN_MS] as const].slice(
        -MAX_SIGN_INS,
      ),
    }));
    return { person, claims: claimsOf(account, person) };
  }

  /** Makes the sign-in last this long from now. False if it has ended. */
  async keep(person: Person, ttlMs: number): Promise<boolean> {
    const kept = [person.epoch, Date.now() + Math.min(ttlMs, MAX_KEEP_MS)] as const;
    const record = await this.update(person.sub, (old) =>
      has(old, person) ? { ...old, signIns: [...signInsBut(old, person), kept] } : old,
    );
    return has(record, person);
  }

  /** The person's claims, renewed if they are old. `undefined` if the sign-in has ended. */
  async current(person: Person): Promise<Claims | undefined> {
    const record = await this.read(person);
    if (!record) return undefined;
    const { expiresAt, checkedAt, refreshToken } = record.account;
    const now = Date.now();
    if (now < Math.min(expiresAt, checkedAt + FRESH_MS)) return this.claimsIn(record, person);
    try {
      const failure = this.failures.get(record.revision);
      if (failure && now < failure.at + RETRY_MS) throw failure.error;
      return this.claimsIn(await this.renew(record), person);
    } catch (error) {
      if (!(error instanceof ProviderOutage) || now > checkedAt + OUTAGE_MS) throw error;
      return refreshToken || now < expiresAt ? this.claimsIn(record, person) : undefined;
    }
  }

  /** As `current`, but it always asks the provider, and rejects with a `ProviderError` if that gives no usable answer. */
  async refresh(person: Person): Promise<Claims | undefined> {
    const record = await this.read(person);
    return record && this.claimsIn(await this.renew(record), person);
  }

  /** The provider's access token, refreshed if need be. */
  async providerToken(person: Person): Promise<ProviderToken | undefined> {
    let record = await this.read(person);
    const isUsable = ({ expiresAt, checkedAt }: Account) =>
      checkedAt > 0 && expiresAt >= Date.now() + TOKEN_MARGIN_MS;
    if (record && !isUsable(record.account)) record = await this.renew(record);
    if (!record || !this.claimsIn(record, person)) return undefined;
    return { token: record.account.accessToken, ...(await (await this.connection.client()).registration()) };
  }

  /** Ends the sign-in. After the person's last, the provider's token is deleted and revoked. */
  async release(person: Person): Promise<void> {
    let unused: Account | undefined;
    await this.update(person.sub, (old) => {
      const signIns = signInsBut(old, person);
      if (old && signIns.length > 0) return { ...old, signIns };
      unused = old?.account;
      return undefined;
    });
    if (unused) await this.revoke(unused);
  }

  /** Never rejects: the host has no further use for the tokens either way. */
  async revoke({ refreshToken, accessToken }: Account): Promise<void> {
    const client = await this.connection.client();
    await client
      .revoke(refreshToken ?? accessToken, refreshToken ? 'refresh_token' : 'access_token')
      .catch((error) => this.log.warn(`A token was not revoked at the identity provider. ${error.message}`));
  }

  /** Those who have read the same revision share one request, in this process and across processes. */
  private renew(seen: PersonRecord): Promise<PersonRecord | undefined> {
    return this.renewals.run(seen.revision, () => this.renewNow(seen));
  }

  private async renewNow(seen: PersonRecord): Promise<PersonRecord | undefined> {
    const { sub } = seen.account.claims;
    const client = await this.connection.client();
    let failure: ProviderError | undefined;
    const record = await this.update(sub, async (old) => {
      if (old?.revision !== seen.revision) return old;
      const { account, failure: failed } = await renew(client, old.account);
      failure = failed;
      if (!account) this.log.info({ sub }, "The identity provider has ended a person's access.");
      return account && { ...old, account, revision: failed ? old.revision : randomToken(8) };
    });
    if (!failure) return record;
    this.failures.set(seen.revision, { error: failure, at: Date.now() });
    const state =
      failure instanceof ProviderOutage
        ? 'could not be renewed'
        : 'is suspended until the identity provider confirms it';
    this.log.warn({ sub, said: failure.said }, `A person's access ${state}. ${failure.message}`);
    throw failure;
  }

  private claimsIn(record: PersonRecord | undefined, person: Person): Claims | undefined {
    const isAdmitted = has(record, person) && !unmetClaim(record.account.claims, this.connection.options);
    return isAdmitted ? claimsOf(record.account, person) : undefined;
  }

  private async read(person: Person): Promise<PersonRecord | undefined> {
    const record = await this.store.encrypted.get<PersonRecord>(this.keyOf(person.sub));
    return has(record, person) ? record : undefined;
  }

  private update(
    sub: string,
    change: (old: PersonRecord | undefined) => PersonRecord | undefined | Promise<PersonRecord | undefined>,
  ): Promise<PersonRecord | undefined> {
    return this.store.encrypted.update<PersonRecord>(this.keyOf(sub), change, { ttlMs: MAX_KEEP_MS });
  }

  /** With another provider or client in the config, nobody is signed in, and no token goes to the wrong one. */
  private keyOf(sub: string): string {
    const { issuer, clientId } = this.connection.options;
    return `person:${digest(issuer, clientId, sub)}`;
  }
}

/** The sign-in that these claims came from, if they came from one. */
export function personIn(claims: Readonly<Record<string, unknown>> = {}): Person | undefined {
  const { sub, sign_in_id: epoch } = claims;
  return typeof sub === 'string' && typeof epoch === 'string' ? { sub, epoch } : undefined;
}

function claimsOf({ claims }: Account, { epoch }: Person): Claims {
  return { ...claims, sign_in_id: epoch };
}

function has(record: PersonRecord | undefined, { epoch }: Person): record is PersonRecord {
  return !!record?.signIns.some(([one, expiresAt]) => one === epoch && expiresAt > Date.now());
}

function signInsBut(record: PersonRecord | undefined, { epoch }: Person): PersonRecord['signIns'] {
  return record?.signIns.filter(([one, expiresAt]) => one !== epoch && expiresAt > Date.now()) ?? [];
}
