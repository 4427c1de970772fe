// The HTTP transport as the host sees it: checks the settings, listens, reloads credentials and shuts down.
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { createGuard, type Guard } from '../../auth/index.js';
import { isLoopback } from '../../config/address.js';
import { type AuthConfig, methodsOf } from '../../config/auth.js';
import { configMistake } from '../../config/parse.js';
import type { Config } from '../../config/schema.js';
import type { Runtime } from '../../protocol/runtime.js';
import { within } from '../../time/deadline.js';
import { type Listener, listen } from './listener.js';
import { addressReader } from './proxies.js';
import { Router } from './router.js';
import { loadTls, type Tls } from './tls.js';

// While calls run, the port stays open this long for probes to see /ready fail. Any longer, and a proxy that
// does not probe would keep sending calls until the deadline cut them off.
const STILL_ACCEPTING_MS = 1000;

export interface HttpTransport {
  fetch(request: Request, address?: string): Promise<Response>;
  listen(ownsProcess: boolean): Promise<{ url: string }>;
  /** Reads a new config's `auth` and TLS files, and throws if they are bad. Gives the function that swaps them in. */
  prepareReload(config: Config): Promise<(withAuth: boolean) => void>;
  /** Swaps in another `auth` alone. Throws if it is bad. */
  replaceAuth(auth: NonNullable<Config['auth']>): Promise<void>;
  close(): Promise<void>;
}

/** Who may connect, and how the host proves who it is: the part of the HTTP settings that a reload replaces. */
interface Credentials {
  readonly auth: Config['auth'];
  readonly guard: Guard | undefined;
  readonly tls: Tls | undefined;
}

/** Checks the HTTP settings, and gives the function that serves a runtime by them. */
export async function prepareHttp(
  config: Config,
  log: Logger,
): Promise<(runtime: Runtime) => Promise<HttpTransport>> {
  checkExposure(config);
  if (!isLoopback(config.http.host) && config.limits.callsPerMinute === undefined)
    log.warn('this host is on a network with no rate limit; set limits.callsPerMinute');
  const readAddress = await addressReader(config);
  let served: Runtime;
  const guardFor = (auth: AuthConfig) =>
    createGuard(auth, log, config.http, () => served.current.settings.hooks);
  let credentials = await readCredentials(config, guardFor);

  return async (runtime) => {
    served = runtime;
    if (!credentials.guard && runtime.current.scopes.length > 0)
      log.warn('auth is none, so scopes do not apply: every caller may use everything');
    const router = new Router(runtime, credentials.guard, config, readAddress);
    const { metrics } = config.http;
    if (metrics) {
      const { collectMetrics } = await import('./metrics.js');
      const scopes = metrics === true ? [] : metrics.scopes;
      router.get('/metrics', collectMetrics(runtime, router.legacy.sessions), scopes);
      if (metrics !== true && !credentials.guard)
        log.warn('auth is none, so http.metrics.scopes does not apply');
    }
    let listener: Listener | undefined;
    return {
      fetch: (request, address) =>
        router.fetch(router.senderOf(request, typeof address === 'string' ? address : undefined)),
      async listen(ownsProcess) {
        listener = await listen(router, config, credentials.tls, ownsProcess);
        runtime.site.listensAt(new URL(listener.url).origin);
        log.info({ url: listener.url, tools: runtime.toolCount }, 'listening');
        return { url: listener.url };
      },
      async prepareReload({ auth, folder, http: { tls } }) {
        // The port stays as it was opened, so the new auth is judged by the address that it will guard.
        const next = { ...config, auth, folder, http: { ...config.http, tls } };
        checkExposure(next);
        if (!tls !== !config.http.tls)
          throw configMistake(next, 'tls-needs-restart', 'Turning http.tls on or off needs a restart.');
        const fresh = await readCredentials(next, guardFor, credentials);
        return (withAuth) => {
          credentials = withAuth ? fresh : { ...credentials, tls: fresh.tls };
          if (withAuth) router.replaceGuard(fresh.guard);
          if (fresh.tls) listener?.replaceTls(fresh.tls);
        };
      },
      async replaceAuth(auth) {
        if (isDeepStrictEqual(auth, credentials.auth)) return;
        const guard = await guardFor(auth);
        credentials = { ...credentials, auth, guard };
        router.replaceGuard(guard);
      },
      async close() {
        router.state = 'draining';
        const deadline = Date.now() + config.limits.shutdownMs;
        const drain = async () => {
          await within(STILL_ACCEPTING_MS, router.context.work.idle(), () => {});
          await (listener?.drain() ?? router.context.work.idle());
        };
        await within(config.limits.shutdownMs, drain(), () =>
          log.warn('calls were cut off at limits.shutdownMs'),
        );
        await router.close();
        await within(Math.max(0, deadline - Date.now()), listener?.flushed(), () => {});
        await listener?.close();
      },
    };
  };
}

async function readCredentials(
  { auth, http, folder }: Config,
  guardFor: (auth: AuthConfig) => Promise<Guard | undefined>,
  old?: Credentials,
): Promise<Credentials> {
  const tls = http.tls && loadTls(http.tls, folder);
  // A guard that is kept keeps the issuer's keys, which may not be there to fetch again.
  const guard = old && isDeepStrictEqual(auth, old.auth) ? old.guard : auth && (await guardFor(auth));
  return { auth, guard, tls };
}

function checkExposure(config: Config): void {
  const { http, auth } = config;
  if (http.sse && http.stateless) {
    const problem = 'http.sse needs sessions, and http.stateless keeps none. Turn one of them off.';
    throw configMistake(config, 'sse-needs-sessions', problem);
  }
  const isIssuer = methodsOf(auth).some((method) => method.type === 'plugin' && method.issuesTokens);
  if (isIssuer && !isLoopback(http.host) && !http.publicUrl && !http.endpointUrl) {
    const problem = 'People sign in through this host, so it must know its own address.';
    throw configMistake(
      config,
      'config-invalid',
      `${problem} Set http.publicUrl, such as https://mcp.example.com.`,
    );
  }
  if (auth || isLoopback(http.host)) return;
  const problem = `${http.host} is not a loopback address, so auth must be written out.`;
  const fix = "Set auth to 'api-key', 'jwt', 'oauth' or 'oidc', or to { type: 'none' } to let anyone in.";
  throw configMistake(config, 'auth-required', `${problem} ${fix}`);
}
