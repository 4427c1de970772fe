import type { Logger } from 'pino';
import { createGuard } from '../../auth/index.js';
import { isLoopback } from '../../config/address.js';
import { configMistake } from '../../config/parse.js';
import type { Config } from '../../config/schema.js';
import type { Runtime } from '../../protocol/runtime.js';
import { within } from '../../time/deadline.js';
import { type Listener, listen } from './listener.js';
import { Router } from './router.js';
import { loadTls } from './tls.js';

// While calls run, the port stays open this long for probes to see /ready fail. Any longer, and a proxy that
// does not probe would keep sending calls until the deadline cut them off.
const STILL_ACCEPTING_MS = 1000;

export interface HttpTransport {
  fetch(request: Request): Promise<Response>;
  listen(ownsProcess: boolean): Promise<{ url: string }>;
  close(): Promise<void>;
}

/** Checks the HTTP settings, and gives the function that serves a runtime by them. */
export async function prepareHttp(
  config: Config,
  log: Logger,
): Promise<(runtime: Runtime) => Promise<HttpTransport>> {
  checkExposure(config, log);
  const tls = config.http.tls && loadTls(config.http.tls, config.folder);
  const guard = config.auth && (await createGuard(config.auth, log, config.http));

  return async (runtime) => {
    if (!guard && runtime.current.snapshot.scopes.length > 0) {
      log.warn('auth is none, so scopes do not apply: every caller may use everything');
    }
    const router = new Router(runtime, guard, config);
    if (config.http.metrics) {
      router.get(
        '/metrics',
        (await import('./metrics.js')).collectMetrics(runtime.audit, router.legacy.sessions),
      );
    }
    let listener: Listener | undefined;
    return {
      fetch: (request) => router.fetch(request),
      async listen(ownsProcess) {
        listener = await listen(router, config, tls, ownsProcess);
        log.info({ url: listener.url, tools: runtime.toolCount }, 'listening');
        return { url: listener.url };
      },
      async close() {
        router.state = 'draining';
        const drain = async () => {
          await within(STILL_ACCEPTING_MS, router.work.idle(), () => {});
          await (listener?.drain() ?? router.work.idle());
        };
        await within(config.limits.shutdownMs, drain(), () =>
          log.warn('calls were cut off at limits.shutdownMs'),
        );
        await router.close();
        await listener?.close();
      },
    };
  };
}

function checkExposure(config: Config, log: Logger): void {
  const { http, auth, limits } = config;
  if (http.sse && http.stateless) {
    throw configMistake(
      config,
      'sse-needs-sessions',
      'http.sse needs sessions, and http.stateless keeps none. Turn one of them off.',
    );
  }
  if (isLoopback(http.host)) return;
  if (!auth) {
    throw configMistake(
      config,
      'auth-required',
      `${http.host} is not a loopback address, so auth must be written out. ` +
        "Set auth to 'api-key', 'jwt' or 'oauth', or to { type: 'none' } to let anyone in.",
    );
  }
  if (limits.callsPerMinute === undefined)
    log.warn('this host is on a network with no rate limit; set limits.callsPerMinute');
}
