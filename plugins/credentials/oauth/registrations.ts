// The clients that the host registers by itself (RFC 7591): one for each upstream, shared by all callers and replicas.
import {
  type Discovered,
  inject,
  type KeyValues,
  type OAuthClient,
  OAuthError,
  registerClient,
  requestTokens,
  Service,
  Store,
  ToolError,
} from 'flowforge-mcp';
import { digest, idOf, type OAuthNeed } from '../ids.js';
import { Links } from '../links.js';
import { clientSchema } from '../records.js';
import { causeOf, hasCode, hasScopes, joinScopes } from './common.js';

/** A registration that was last seen to work longer ago than this is checked before a person is sent to use it. */
const CHECK_AFTER_MS = 3_600_000;
const MAX_CLIENT_LENGTH = 16 * 1024;

interface Registration {
  readonly version: 1;
  /** A digest of the server and the redirect URI that it was made for. */
  readonly madeFor: string;
  readonly client: OAuthClient;
  /** The scopes that the server limits it to, if any. */
  readonly scope?: string;
  readonly checkedAt: number;
}

@Service()
export class Registrations {
  private readonly values: KeyValues;

  constructor(
    @inject(Store) store: Store,
    @inject(Links) private readonly links: Links,
  ) {
    this.values = store.encrypted;
  }

  /** `isInDoubt`: the last sign-in did not come back, as happens when the server has forgotten the client. */
  async clientFor(
    need: OAuthNeed,
    server: Discovered,
    scope: string | undefined,
    isInDoubt: boolean,
  ): Promise<OAuthClient> {
    const redirectUri = this.links.redirectUri(need);
    const madeFor = digest(server.issuer, server.metadata.token_endpoint, redirectUri);
    const { client } = await this.values.update<Registration>(keyOf(need), async (stored) => {
      const known = stored?.madeFor === madeFor ? stored : undefined;
      if (known && (!known.scope || hasScopes(known.scope, scope))) {
        if (!isInDoubt && Date.now() - known.checkedAt < CHECK_AFTER_MS) return known;
        if (await isRemembered(server, known.client, redirectUri)) return { ...known, checkedAt: Date.now() };
      }
      const made = await this.register(server, redirectUri, joinScopes(known?.scope, scope)).catch(
        (error) => {
          throw new ToolError(
            `The host could not register with ${need.plugin}: ${causeOf(error)}. ` +
              `The operator can register a client with the redirect URI ${this.links.to('callback')} and set oauth.clientId.`,
          );
        },
      );
      return { version: 1, madeFor, ...made, checkedAt: Date.now() };
    });
    return client;
  }

  /** The server has said that it does not know this client. */
  async forget(need: OAuthNeed, { client_id }: OAuthClient): Promise<void> {
    await this.values.update<Registration>(keyOf(need), (stored) =>
      stored?.client.client_id === client_id ? undefined : stored,
    );
  }

  private async register(server: Discovered, redirectUri: string, scope: string | undefined) {
    if (!server.metadata.registration_endpoint) throw new OAuthError('it registers no clients');
    const registered = await registerClient(server, { redirectUri, scope });
    const client = clientSchema.parse(registered);
    if (JSON.stringify(client).length > MAX_CLIENT_LENGTH) throw new OAuthError('its answer is too large');
    // With what was asked for, or a server that grants less would get a new registration at every sign-in.
    return { client, scope: registered.scope && joinScopes(registered.scope, scope) };
  }
}

/** A token endpoint judges the client before the code, so a code that it never gave tells whether it knows the client. */
function isRemembered({ metadata }: Discovered, client: OAuthClient, redirect_uri: string): Promise<boolean> {
  const grant = {
    grant_type: 'authorization_code',
    code: 'none',
    code_verifier: '0'.repeat(43),
    redirect_uri,
  };
  return requestTokens(metadata, client, grant).then(
    () => true,
    (error) => !hasCode(error, 'invalid_client'),
  );
}

function keyOf(need: OAuthNeed): string {
  return `client:${idOf(need)}`;
}
