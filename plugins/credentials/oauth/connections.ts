// The tokens of people who have signed in to an upstream: used, refreshed once across all processes, and revoked.
import {
  type CallerInfo,
  checkTrust,
  endsGrant,
  inject,
  LOGGER,
  type Logger,
  type OAuthClient,
  OAuthError,
  type OAuthTarget,
  refreshTokens,
  revokeTokens,
  Service,
  SingleFlight,
  type TokenRefusal,
  ToolError,
} from 'flowforge-mcp';
import { LRUCache } from 'lru-cache';
import { digest, idOf, type OAuthNeed, ownerOf } from '../ids.js';
import { type Connection, type CredentialRecord, isPast, issuedNow, stateOf, storable } from '../records.js';
import { Vault } from '../vault.js';
import { causeOf, configuredClient, failAs, hasCode, hasScopes, joinScopes, logRefusal } from './common.js';
import { Registrations } from './registrations.js';

/**
 * Refreshed connections that the store failed to take, by the tokens that they replace. A refresh token may be good
 * only once, so they are written at their next use. Outside any instance, to last through a reload.
 */
const unsaved = new LRUCache<string, Connection>({ max: 1000 });

@Service()
export class Connections {
  private readonly renewals = new SingleFlight<Connection | undefined>();

  constructor(
    @inject(Vault) private readonly vault: Vault,
    @inject(Registrations) private readonly registrations: Registrations,
    @inject(LOGGER) private readonly log: Logger,
  ) {}

  /** The caller's connection with a token to use, or `undefined` if they must sign in. */
  async current(
    caller: CallerInfo,
    need: OAuthNeed,
    refused?: TokenRefusal,
  ): Promise<Connection | undefined> {
    const stored = await this.vault.get(caller, idOf(need));
    if (stored?.kind !== 'oauth') return undefined;
    const { access_token: token, refresh_token } = stored.tokens;
    const isRefused = refused?.token === token;
    if (refused?.scope && (isRefused || stored.wantedScope))
      return this.askForScope(caller, need, stored, refused.scope);
    const key = versionOf(caller, need, stored);
    if (!unsaved.has(key)) {
      if (stateOf(stored) === 'ended') return undefined;
      if (!isRefused && !(refresh_token && isPast(stored.renewAt))) return stored;
    }
    try {
      const renewed = await this.renewals.run(key, () => this.renew(caller, need, key, refused?.token));
      return renewed?.isEnded ? undefined : renewed;
    } catch (error) {
      if (isRefused || isPast(stored.expiresAt)) throw error;
      this.log.warn(`${(error as Error).message} The old token is used while it lasts.`);
      return stored;
    }
  }

  /** Whether the upstream has revoked the tokens. `target` is unknown once the config no longer has it. */
  async revoke(
    { name, server, client, tokens }: Connection,
    target: OAuthTarget | undefined,
  ): Promise<boolean> {
    const { revocation_endpoint } = server.metadata;
    if (!revocation_endpoint) return false;
    try {
      const revoker = { ...server, metadata: { token_endpoint: revocation_endpoint } };
      checkTrust(new URL(target?.url ?? server.issuer), revoker, target ?? {});
      const configured = target && configuredClient(target);
      await revokeTokens({ ...server.metadata, revocation_endpoint }, configured ?? client, tokens);
      return true;
    } catch (error) {
      this.log.warn(`The tokens of a deleted connection to ${name} were not revoked: ${causeOf(error)}.`);
      return false;
    }
  }

  /** Notes the scopes for the next sign-in. The token goes on serving the calls that need no more. */
  private async askForScope(
    caller: CallerInfo,
    need: OAuthNeed,
    stored: Connection,
    scope: string,
  ): Promise<undefined> {
    if (hasScopes(stored.tokens.scope, scope))
      throw new ToolError(`${need.plugin} refused the user's token for want of scopes that it already has.`);
    await this.vault.update(caller, idOf(need), (record) =>
      record?.kind === 'oauth' && record.grantId === stored.grantId
        ? { ...record, wantedScope: joinScopes(scope, record.wantedScope) }
        : record,
    );
  }

  private async renew(
    caller: CallerInfo,
    need: OAuthNeed,
    key: string,
    refused?: string,
  ): Promise<Connection | undefined> {
    let renewed: Connection | undefined;
    const change = async (record: CredentialRecord | undefined) => {
      // Another process may have renewed, replaced or deleted it while this one waited for its turn.
      if (record?.kind !== 'oauth' || versionOf(caller, need, record) !== key) return record;
      const kept = unsaved.get(key);
      const isUsable = kept && kept.tokens.access_token !== refused && !isPast(kept.renewAt);
      renewed = isUsable ? kept : await this.refresh(need, kept ?? record);
      unsaved.set(key, renewed);
      return renewed;
    };
    try {
      const record = await this.vault.update(caller, idOf(need), change);
      unsaved.delete(key);
      return record?.kind === 'oauth' ? record : undefined;
    } catch (err) {
      if (!renewed) throw err;
      this.log.warn({ err }, `New tokens for ${need.plugin} are kept in memory until the store takes them.`);
      return renewed;
    }
  }

  private async refresh(need: OAuthNeed, connection: Connection): Promise<Connection> {
    const { server, tokens } = connection;
    if (connection.isEnded || !tokens.refresh_token) return { ...connection, isEnded: true };
    const configured = configuredClient(need.target);
    const client: OAuthClient = configured ?? connection.client;
    try {
      checkTrust(new URL(need.target.url), server, need.target);
      const issued = await refreshTokens(server.metadata, client, tokens, server.resource);
      return storable({ ...connection, ...issuedNow(issued) });
    } catch (error) {
      // A configured client that is refused is the operator's to mend, and people stay connected meanwhile.
      const isForgotten = !configured && hasCode(error, 'invalid_client');
      if (isForgotten) await this.registrations.forget(need, client);
      if (isForgotten || (error instanceof OAuthError && endsGrant(error.code, error.answer)))
        return { ...connection, isEnded: true };
      const sent = [tokens.refresh_token, client.client_secret];
      logRefusal(this.log, `The authorization server of ${need.plugin} refused a refresh.`, error, sent);
      return failAs(
        `The user is still connected to ${need.plugin}, but its authorization server did not renew their token`,
        need.target,
      )(error);
    }
  }
}

/** Changes whenever a connection's tokens do. */
function versionOf(caller: CallerInfo, need: OAuthNeed, { tokens, renewAt }: Connection): string {
  return digest(ownerOf(caller), idOf(need), tokens.access_token, tokens.refresh_token, String(renewAt));
}
