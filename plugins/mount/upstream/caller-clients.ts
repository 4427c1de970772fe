// Gives each caller their own client for a mounted server, made with their own credentials and nobody else's.
import {
  accessOf,
  type Credentials,
  parseJson,
  type Roots,
  RpcError,
  type Secrets,
  type Subscription,
  stringifyJson,
  type TokenRefusal,
} from 'flowforge-mcp';
import { NoAnswer } from '../no-answer.js';
import { type PoolLimits, poolLimitsOf } from '../options.js';
import { isPersonal, oauthTargetOf, withoutCaller } from '../personal.js';
import { isIdentified } from './call-tracker.js';
import { type Caller, CallerConnection, type ConnectionSettings } from './caller-connection.js';
import { type CallerCredentials, readCredentials } from './caller-credentials.js';
import { CallerSubscriptions } from './caller-subscriptions.js';
import type { Requester } from './client.js';
import { ClientPool, type PoolLease } from './client-pool.js';
import type { Connector } from './connector.js';
import type { UpstreamSession } from './session.js';

// A subscriber may make no calls, so its credentials are read again this often.
const RECHECK_MS = 60_000;

type Taker = Caller & { readonly signal?: AbortSignal };

export interface CallerLease {
  /** Sends requests as the caller. It connects at the first. */
  readonly client: Requester;
  readonly connection: CallerConnection;
  /** Connects now, and rejects as a request would. */
  ready(): Promise<UpstreamSession>;
  release(): void;
}

/** A lease, and the token that its requests carry. */
interface Held {
  lease: PoolLease<CallerConnection>;
  token: string | undefined;
}

export class CallerClients {
  /** Whether the entry uses a credential or claim of the caller's, and not merely a connection for each. */
  readonly isPersonal: boolean;
  private readonly limits: PoolLimits;
  private readonly pool: ClientPool<CallerConnection>;
  private readonly settings: ConnectionSettings;
  private readonly subscribers = new Map<string, CallerSubscriptions>();

  constructor(
    private readonly connector: Connector,
    credentials: Credentials,
    roots: Roots | undefined,
    hooksFor?: ConnectionSettings['hooksFor'],
  ) {
    const { options } = connector.upstream;
    const target = oauthTargetOf(options);
    this.isPersonal = isPersonal(options, credentials);
    this.limits = poolLimitsOf(options, this.isPersonal);
    this.pool = new ClientPool(this.limits);
    const tokens = target && credentials.oauth(target);
    this.settings = { connector, isPersonal: this.isPersonal, credentials, roots, tokens, hooksFor };
  }

  /** Connects as no caller, to read the lists. With `usesLogin`, it sends the token that `login` has left, if any. */
  connectorForNobody({ usesLogin = false } = {}): Connector {
    const { options, userStore } = this.connector.upstream;
    if (!this.isPersonal) return this.connector;
    return this.connector.with({
      options: withoutCaller(options, this.settings.credentials),
      ...(usesLogin && { userStore }),
    });
  }

  /**
   * The caller's own client, which stays connected at least until `release` is called. If the caller lacks a
   * credential, this and the client's requests reject with the error from `Credentials`. Pass a call's `ctx` itself.
   */
  async take(caller: Taker): Promise<CallerLease> {
    const held = await this.hold(caller, await this.credentialsOf(caller));
    const request: Requester['request'] = (method, params, options) =>
      this.renewing(caller, held, ({ lease, token }) => {
        const headers = token ? { ...options.headers, authorization: `Bearer ${token}` } : options.headers;
        // A task is cancelled by a request that outlasts its call.
        const { connection, release } = lease.share();
        return connection.client.request(method, params, { ...options, headers }).finally(release);
      });
    return {
      client: { isRemote: held.lease.connection.client.isRemote, request },
      get connection() {
        return held.lease.connection;
      },
      ready: () => this.renewing(caller, held, ({ lease }) => lease.connection.client.ready()),
      release: () => held.lease.release(),
    };
  }

  /** Rejects with the error from `Credentials` if the caller lacks a credential. It starts nothing. */
  async check(caller: Caller): Promise<void> {
    await this.credentialsOf(caller);
  }

  /** Subscribes on the caller's own connection, until the subscription's signal aborts. */
  async subscribe(subscription: Subscription): Promise<void> {
    const credentials = await this.credentialsOf(subscription);
    this.checkRoomFor(subscription);
    const held = await this.hold(subscription, credentials);
    try {
      await this.renewing(subscription, held, async ({ lease }) => {
        // While the server is down, a subscription is kept for its next session. Only a token is the caller's to mend.
        await lease.connection.client.ready().catch((error: NoAnswer) => {
          if (error.details.refused) throw error;
        });
        if (!subscription.signal.aborted) await this.subscriberFor(lease).add(subscription, lease);
      });
    } catch (error) {
      throw error instanceof RpcError ? masked(error, held.lease.connection.secrets) : error;
    } finally {
      held.lease.release();
    }
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  /** A server may give a whole session what its first token allowed, and an exchanged token follows the caller's. */
  private keyOf(caller: Caller): string {
    return this.connector.upstream.options.oauth?.exchange ? accessOf(caller) : caller.clientId;
  }

  /** Asked at every call, so that a credential that was replaced or disconnected is not used again. */
  private async credentialsOf(caller: Caller, refused?: TokenRefusal): Promise<CallerCredentials> {
    const { upstream } = this.connector;
    if (!this.isPersonal) return { options: upstream.options, secrets: upstream.secrets, version: '' };
    try {
      return await readCredentials(upstream, this.settings, caller, refused);
    } catch (error) {
      // A token that lacks one scope still serves the caller's other calls.
      if (refused?.scope) throw error;
      this.subscribers.get(this.keyOf(caller))?.suspend();
      this.pool.retire(this.keyOf(caller));
      throw error;
    }
  }

  private async hold(caller: Taker, credentials: CallerCredentials): Promise<Held> {
    if (!isIdentified(caller)) {
      const fix = 'Set "auth" in the config, or connect over stdio or in a 2025 session';
      throw new NoAnswer('refused', `it has "perCaller", and nothing tells this caller from others. ${fix}`);
    }
    const key = this.keyOf(caller);
    const { version, token } = credentials;
    this.subscribers.get(key)?.suspend(version);
    const make = () => new CallerConnection(caller, credentials, this.settings);
    const lease = await this.pool.take(key, version, make, caller.signal);
    lease.connection.update(caller, credentials);
    if (this.pool.isCurrent(key, lease.connection)) this.subscribers.get(key)?.moveTo(lease);
    return { lease, token };
  }

  /** Sends again what the server refused for its token, and so did not run: once after a 401, and once after a 403. */
  private async renewing<T>(caller: Taker, held: Held, send: (held: Held) => Promise<T>): Promise<T> {
    const seen = new Set<number | undefined>();
    for (;;) {
      try {
        return await send(held);
      } catch (error) {
        const { refused, status } = error instanceof NoAnswer ? error.details : {};
        if (!refused || seen.has(status)) throw error;
        seen.add(status);
        const credentials = await this.credentialsOf(caller, refused);
        if (credentials.token === refused.token) throw error;
        const { lease } = held;
        // The old connection's slot may be the only one.
        if (credentials.version !== lease.connection.version) lease.release();
        Object.assign(held, await this.hold(caller, credentials));
        lease.release();
      }
    }
  }

  private checkRoomFor(caller: Caller): void {
    const { maxSubscribers } = this.limits;
    if (this.subscribers.has(this.keyOf(caller)) || this.subscribers.size < maxSubscribers) return;
    const why = `at most ${maxSubscribers} callers may have subscriptions to it, so that others can call it`;
    throw new NoAnswer('refused', `${why}. Try again later, or raise maxCallers`);
  }

  private subscriberFor({ connection: { caller } }: PoolLease<CallerConnection>): CallerSubscriptions {
    this.checkRoomFor(caller);
    const key = this.keyOf(caller);
    const known = this.subscribers.get(key);
    if (known) return known;
    const recheck = () =>
      this.take(subscriber.caller).then(
        ({ release }) => release(),
        () => {},
      );
    const timer = this.isPersonal ? setInterval(recheck, RECHECK_MS).unref() : undefined;
    const subscriber = new CallerSubscriptions(caller, () => {
      clearInterval(timer);
      this.subscribers.delete(key);
    });
    this.subscribers.set(key, subscriber);
    return subscriber;
  }
}

/** The host masks a caller's secrets in what a call gives, but a subscription is no call. */
function masked({ code, message, data }: RpcError, secrets: Secrets): RpcError {
  const shown = data === undefined ? data : parseJson(secrets.maskJson(stringifyJson(data)));
  return new RpcError(code, secrets.mask(message), shown);
}
