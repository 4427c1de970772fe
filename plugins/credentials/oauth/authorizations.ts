// Sends a person to sign in at an upstream, and takes the code that their browser brings back, on any replica.
import { randomBytes, randomUUID } from 'node:crypto';
import {
  finishSignIn,
  inject,
  type KeyValues,
  type OAuthClient,
  type SavedSignIn,
  Service,
  Store,
  startSignIn,
  ToolError,
  type Visitor,
} from 'flowforge-mcp';
import { idOf, type OAuthNeed, ownerOf } from '../ids.js';
import { Links } from '../links.js';
import { issuedNow } from '../records.js';
import { Vault } from '../vault.js';
import { configuredClient, failAs, hasCode, joinScopes, logRefusal } from './common.js';
import { findServer } from './discover.js';
import { Registrations } from './registrations.js';

const PENDING_MS = 600_000;

interface Pending {
  readonly version: 1;
  readonly saved: SavedSignIn;
  /** Without the secret of a client from the config. */
  readonly client: OAuthClient;
  /** The browser session that began it. */
  readonly sessionId: string;
  /** Whether it began on a link's page, and not on the account page. */
  readonly isFromLink: boolean;
}

/** A sign-in whose browser has come back. */
export interface Returned extends Pending {
  readonly need: OAuthNeed;
}

@Service()
export class Authorizations {
  private readonly values: KeyValues;

  constructor(
    @inject(Store) store: Store,
    @inject(Vault) private readonly vault: Vault,
    @inject(Registrations) private readonly registrations: Registrations,
    @inject(Links) private readonly links: Links,
  ) {
    this.values = store.encrypted;
  }

  /** Gives the upstream's sign-in page. A person has one pending sign-in for each upstream. */
  async start(visitor: Visitor, need: OAuthNeed, isFromLink: boolean): Promise<URL> {
    const { target } = need;
    const fail = failAs(`${need.plugin} cannot be connected`);
    const server = await findServer(target).catch(fail);
    const old = await this.vault.get(visitor.ctx, idOf(need));
    const wider = old?.kind === 'oauth' && old.wantedScope ? [old.tokens.scope, old.wantedScope] : [];
    const scope = joinScopes(target.scope ?? server.scope, ...wider);
    const key = keyOf(visitor, need);
    const client = target.clientId
      ? { client_id: target.clientId }
      : await this.registrations.clientFor(need, server, scope, (await this.values.get(key)) !== undefined);
    const state = `${idOf(need)}.${randomBytes(32).toString('base64url')}`;
    const redirectUri = this.links.redirectUri(need);
    const { url, saved } = await startSignIn(server, { client, redirectUri, state, scope }).catch(fail);
    const pending: Pending = { version: 1, saved, client, sessionId: visitor.sessionId, isFromLink };
    await this.values.set(key, pending, { ttlMs: PENDING_MS });
    return url;
  }

  /** The sign-in that this browser session began with this state, to return to this path. It is given only once. */
  async claim(visitor: Visitor, state: string, path: string): Promise<Returned | undefined> {
    const need = this.vault.needs(visitor.ctx).find((one) => state.startsWith(`${idOf(one)}.`));
    if (need?.kind !== 'oauth') return undefined;
    let claimed: Returned | undefined;
    await this.values.update<Pending>(keyOf(visitor, need), (pending) => {
      const isSame = pending?.saved.state === state && pending.saved.redirectUri.endsWith(path);
      if (!isSame || pending.sessionId !== visitor.sessionId) return pending;
      claimed = { ...pending, need };
      return undefined;
    });
    return claimed;
  }

  async finish({ ctx }: Visitor, { need, saved, client }: Returned, query: URLSearchParams): Promise<void> {
    const sender = configuredClient(need.target) ?? client;
    const tokens = await finishSignIn(saved, sender, query).catch(async (error) => {
      if (hasCode(error, 'access_denied')) throw new ToolError(`Access to ${need.plugin} was not allowed.`);
      if (hasCode(error, 'invalid_client')) await this.registrations.forget(need, client);
      const sent = [query.get('code'), saved.codeVerifier, sender.client_secret];
      logRefusal(ctx.log, `The authorization server of ${need.plugin} refused a sign-in.`, error, sent);
      return failAs(`${need.plugin} was not connected`, need.target)(error);
    });
    const connection = {
      grantId: randomUUID(),
      name: need.plugin,
      savedAt: Date.now(),
      server: saved.server,
      client,
    };
    await this.vault.set(ctx, idOf(need), { version: 1, kind: 'oauth', ...connection, ...issuedNow(tokens) });
  }
}

function keyOf({ ctx }: Visitor, need: OAuthNeed): string {
  return `pending:${ownerOf(ctx)}:${idOf(need)}`;
}
