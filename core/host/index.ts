// Starts a host: the plugins, then a transport. It also reloads and closes them.
import type { Readable, Writable } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import { methodsOf } from '../config/auth.js';
import { withOnlyPluginsOf, withoutRevoked } from '../config/auth-narrow.js';
import { featuresOf } from '../config/features.js';
import { importModules, markModules } from '../config/modules.js';
import { configMistake, parseConfig } from '../config/parse.js';
import type { Config, ConfigInput } from '../config/schema.js';
import { needsStore } from '../config/store.js';
import { createLog } from '../diagnostics/log.js';
import type { HttpTransport } from '../transports/http/index.js';
import type { LocalListener } from '../transports/http/local.js';
import { serveOverStdio } from '../transports/stdio.js';
import { Engine } from './engine.js';
import { startModeOf } from './supervisor.js';

const MANY_TOOLS = 100;

export interface Host {
  /** Serves on the config's `transport`. `url` is the MCP endpoint, or `stdio:`. Rejects after `close()`. */
  listen(): Promise<{ url: string }>;
  /** Answers one HTTP request, with the same routes and checks as `listen()`, for mounting in another app. */
  fetch(request: Request, client?: { readonly address?: string }): Promise<Response>;
  /** Lets running calls finish, for up to `limits.shutdownMs`, then disposes of the services. */
  close(): Promise<void>;
}

/** The process's own streams. Only the command line passes them; an embedded host leaves the process alone. */
export interface Ownership {
  /** The real stdin, if it carries the protocol. */
  readonly input?: Readable;
  /** The real stdout. */
  readonly output: Writable;
  /** Called when a stdio client has gone. */
  onDisconnect(): void;
}

/**
 * Loads, validates and starts the plugins; rejects if the config is wrong or a plugin is refused. Paths resolve
 * from the working folder, and `transport` defaults to `'http'`. The process's signals, handlers and globals
 * are left alone.
 */
export async function createHost(config: ConfigInput): Promise<Host> {
  const written = await importModules(markModules({ transport: 'http', ...config }));
  const { listen, fetch, close } = await startHost(parseConfig(written));
  return { listen, fetch, close };
}

export interface RunningHost extends Host {
  readonly engine: Engine;
  /** Swaps in another config's plugins, keys and certificates. If any is bad, it throws and changes only `auth`. */
  reload(config: Config): Promise<void>;
  /** Applies only `auth`, so that a revoked key stops working even if the rest of the config is bad. It never turns `auth` off. */
  reloadAuth(auth: Config['auth']): Promise<void>;
  /** Whether `auth` has changed since the last reload that succeeded. */
  hasAuthChanged(): boolean;
  /** Stops accepting the API keys that this `auth` lacks, and takes none of its new ones. */
  revokeKeys(auth: Config['auth']): Promise<void>;
}

export async function startHost(config: Config, ownership?: Ownership): Promise<RunningHost> {
  const log = await createLog(config.log.level, { batched: ownership !== undefined });
  // Loaded only for HTTP, and before any plugin starts, so that a mistake in its settings stops startup early.
  const prepareHttp = async () => (await import('../transports/http/index.js')).prepareHttp(config, log);
  const openHttp = config.transport === 'http' ? await prepareHttp() : undefined;
  const engine = await Engine.start(config, log, {
    hasOneClient: config.transport === 'stdio',
    startMode: startModeOf(config),
  });
  const { supervisor } = engine.current;
  for (const { name, definition, settings } of supervisor.livePlugins) {
    if (!settings.isHidden) log.info({ plugin: name, version: definition?.version }, 'plugin loaded');
  }
  supervisor.registry.lock.announce(log);
  adviseOnSize(engine, config);
  let http: Promise<HttpTransport> | undefined;
  let stdio: { close(): Promise<void> } | undefined;
  let listening: Promise<{ url: string }> | undefined;
  let closing: Promise<void> | undefined;

  const httpTransport = () => {
    http ??= (async () => (openHttp ?? (await prepareHttp()))(engine))();
    return http;
  };
  const listen = async () => {
    if (config.transport === 'http') return (await httpTransport()).listen(ownership !== undefined);
    const output = ownership?.output ?? process.stdout;
    stdio = serveOverStdio(engine, config.limits, {
      input: ownership?.input ?? process.stdin,
      output,
      onDisconnect: ownership?.onDisconnect ?? close,
    });
    log.info({ tools: engine.toolCount }, 'serving on stdio');
    return { url: 'stdio:' };
  };
  const local = new Map<string, Promise<LocalListener>>();
  engine.control.serveRoutes = async (plugin, port = 0) => {
    const { listenLocally } = await import('../transports/http/local.js');
    if (closing) throw new Error('The host is shutting down.');
    const key = `${plugin} ${port}`;
    const opening = local.get(key) ?? listenLocally(engine, config, plugin, port);
    local.set(key, opening);
    opening.catch(() => local.delete(key));
    return (await opening).origin;
  };
  const closeLocal = () => [...local.values()].map(async (listener) => (await listener).close());
  const closeHttp = async () => {
    // A port that is still being opened would stay open for good.
    await listening?.catch(() => {});
    await (await http)?.close();
  };
  const close = () => {
    closing ??= Promise.allSettled([stdio?.close(), closeHttp(), ...closeLocal()]).then(() => engine.stop());
    return closing;
  };
  /** The `auth` that the running plugins were loaded for. They cannot serve what a refused reload adds to it. */
  let loadedFor = config.auth;
  let hasAuthChanged = false;
  const reloadAuth = async (written: Config['auth']) => {
    const transport = await http;
    const auth = written && withOnlyPluginsOf(written, loadedFor);
    if (!transport || !auth || methodsOf(auth).length === 0 || isDeepStrictEqual(auth, engine.auth)) return;
    await transport.replaceAuth(auth);
    engine.noteAuth(auth);
    hasAuthChanged = true;
    log.info('the change to auth is in force');
  };
  /** An `auth` that was read while a reload ran. That reload must not bring back a key that this one lacks. */
  let newer: Config['auth'];
  const stillWanted = (auth: Config['auth']) => (auth && newer ? withoutRevoked(auth, newer) : auth);
  const keepOnlyKeysOf = async (auth: Config['auth']) => {
    const transport = await http;
    if (!transport || !engine.auth || methodsOf(auth).length === 0) return;
    const kept = withoutRevoked(engine.auth, auth);
    hasAuthChanged ||= !isDeepStrictEqual(kept, engine.auth);
    await transport.replaceAuth(kept);
  };
  return {
    engine,
    reloadAuth,
    hasAuthChanged: () => hasAuthChanged,
    async revokeKeys(auth) {
      if (methodsOf(auth).length > 0 && methodsOf(engine.auth).length > 0) newer = auth;
      await keepOnlyKeysOf(auth);
    },
    async reload(next) {
      const earlier = engine.current.supervisor.registry.lock;
      newer = undefined;
      // Plugins may take long to load. A removed key stops working now; a new key works only after they have loaded.
      await keepOnlyKeysOf(next.auth);
      try {
        if (config.store === undefined && needsStore(next.auth))
          throw configMistake(next, 'config-invalid', 'auth needs `store`, and adding that needs a restart.');
        const commit = await (await http)?.prepareReload(next);
        // The store stays as it was opened, and so do the blocks that it holds.
        await engine.reload({ ...next, store: config.store }, () => {
          loadedFor = next.auth;
          hasAuthChanged = false;
          commit?.(isDeepStrictEqual(stillWanted(next.auth), next.auth));
        });
      } finally {
        await reloadAuth(stillWanted(next.auth));
      }
      engine.current.supervisor.registry.lock.announce(log, earlier);
    },
    close,
    listen: () => {
      if (closing) return Promise.reject(new Error('This host is closed. Make another with createHost().'));
      listening ??= listen().then((address) => {
        engine.control.markServing();
        return address;
      });
      return listening;
    },
    // During shutdown a running transport refuses requests itself, and a new one must not start.
    async fetch(request, client) {
      if (closing && !http) return new Response(null, { status: 503 });
      engine.control.markServing();
      return (await httpTransport()).fetch(request, client?.address);
    },
  };
}

/** Warns when several servers or APIs add up to many tools. The OpenAPI plugin logs its own warning for one large API. */
function adviseOnSize({ current, toolCount, log }: Engine, config: Config): void {
  const sources = current.supervisor.plugins.filter(({ definition }) => definition?.foreign);
  if (featuresOf(config).search || toolCount <= MANY_TOOLS || sources.length < 2) return;
  log.warn(
    `${toolCount} tools in all crowd a model's context. Select some with each entry's \`tools\`, or let the model find them with --search or \`search: true\`.`,
  );
}
