// One caller's own connection to a server, with the credentials and secrets that belong to it alone.
import type { CallerInfo, CallerTokens, Context, Credentials, Roots, Secrets } from 'flowforge-mcp';
import type { TokenSource } from '../oauth/token-source.js';
import { type CallerCredentials, readToken } from './caller-credentials.js';
import { type ClientHooks, UpstreamClient } from './client.js';
import type { Pooled } from './client-pool.js';
import type { Connector } from './connector.js';

/** A call's `ctx`, or a subscription. */
export type Caller = CallerInfo & Pick<Context, 'sessionId' | 'clientId'>;

export interface ConnectionSettings {
  readonly connector: Connector;
  readonly isPersonal: boolean;
  readonly credentials: Credentials;
  readonly roots: Roots | undefined;
  readonly tokens: CallerTokens | undefined;
  /** Gives the hooks for each new connection. */
  hooksFor?(connection: CallerConnection): Partial<ClientHooks>;
}

export class CallerConnection implements Pooled {
  readonly client: UpstreamClient;
  readonly version: string;
  /** Mask with these whatever comes from this connection. */
  readonly secrets: Secrets;
  /** As of the caller's last call. It holds no `ctx`, which would keep that call in memory. */
  caller!: Caller;
  /** For the requests that belong to no call, such as the handshake. A call sends its own. */
  private token?: string;

  constructor(
    caller: Caller,
    credentials: CallerCredentials,
    { connector, isPersonal, roots, tokens, hooksFor }: ConnectionSettings,
  ) {
    const { options, secrets, version, grant } = credentials;
    this.version = version;
    this.secrets = secrets;
    this.update(caller, credentials);
    const own = isPersonal
      ? connector.with({ options, secrets, isPersonal, tokens: tokens && this.tokenSource(tokens, grant) })
      : connector;
    let hooks: Partial<ClientHooks> | undefined;
    this.client = new UpstreamClient(
      own,
      {
        isOnDemand: () => isPersonal,
        // The ping lets the server's startup requests arrive before any call. If its `roots/list` were taken for a
        // question of the call, a remote caller's roots would replace the folders that the operator gave a file server.
        prepare: async (session, signal) => {
          if (!session.isModern) await session.request('ping').catch(() => {});
          await hooks?.prepare?.(session, signal);
        },
        onNotification: (method) => hooks?.onNotification?.(method),
        up: (session) => hooks?.up?.(session),
        down: (failure, retryMs) => {
          own.log.warn(
            { caller: this.caller.tokenInfo?.sub, stderr: failure.details.stderr },
            `a caller's own connection is down: ${secrets.mask(failure.message)}`,
          );
          hooks?.down?.(failure, retryMs);
        },
      },
      roots,
    );
    hooks = hooksFor?.(this);
  }

  /** Takes the caller's newest claims and token. */
  update({ tokenInfo, callerId, sessionId, clientId }: Caller, { token }: CallerCredentials): void {
    this.caller = { tokenInfo, callerId, sessionId, clientId };
    if (token) this.setToken(token);
  }

  close(): Promise<void> {
    return this.client.close();
  }

  private setToken(token: string): string {
    if (token !== this.token) this.secrets.rotate('access token', token);
    this.token = token;
    return token;
  }

  /** Whatever needs the person is left to a call, through which they can be asked. */
  private tokenSource(tokens: CallerTokens, grant: string | undefined): TokenSource {
    return {
      current: async () => this.token,
      renew: async (token = '') => {
        if (!this.client.isUp) return undefined;
        const renewed = await readToken(tokens, this.caller, { token }).catch(() => undefined);
        return renewed?.token && renewed.grant === grant ? this.setToken(renewed.token) : undefined;
      },
    };
  }
}
