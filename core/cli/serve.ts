// The `serve` command: starts the host, and handles the process's signals until it stops.
import { once } from 'node:events';
import type { Writable } from 'node:stream';
import type { Logger } from 'pino';
import { profileUrl } from '../config/address.js';
import { methodsOf } from '../config/auth.js';
import type { PluginEntry } from '../config/plugin-entry.js';
import type { Config } from '../config/schema.js';
import type { Engine } from '../host/engine.js';
import { startHost } from '../host/index.js';
import { isLocal } from '../loader/find.js';
import { beginGeneration } from '../loader/import.js';
import type { LoadedPlugin } from '../loader/loaded-plugin.js';
import { actsAsCaller } from '../loader/personal-options.js';
import { type ConfigFlags, configFor, type FeatureFlags, withFeatures } from './config-flags.js';
import { reserveProtocolPipes } from './protocol-pipes.js';
import { Reloader } from './reload.js';
import { tell } from './terminal.js';

export interface ServeFlags extends ConfigFlags, FeatureFlags {
  readonly transport?: Config['transport'];
  readonly host?: string;
  readonly port?: number;
  readonly stateless?: boolean;
  readonly readOnly?: boolean;
  readonly tools?: string[];
  readonly watch?: boolean;
  readonly console?: boolean;
}

export const HTTP_FLAGS = ['host', 'port', 'stateless'] as const;

export async function serve(flags: ServeFlags, output: Writable): Promise<number> {
  const read = async () => withFlags(await configFor(flags), flags);
  if (flags.watch) beginGeneration();
  const config = await read();
  warnOfHttpFlags(config, flags);
  return serveConfig(config, output, { reread: read, watch: flags.watch });
}

export function warnOfHttpFlags(config: Config, flags: ServeFlags): void {
  const ignored = HTTP_FLAGS.filter((flag) => flags[flag] !== undefined).map((flag) => `--${flag}`);
  if (config.transport === 'stdio' && ignored.length > 0)
    tell(`Ignoring ${ignored.join(', ')}: the transport is stdio. To serve over HTTP, add --transport http.`);
}

interface ReloadOptions {
  /** Reads the config for a reload. Default: the same config again, so that a reload only reopens files. */
  reread?(): Promise<Config>;
  readonly watch?: boolean;
}

/** Serves until a signal comes or a stdio client goes. Over HTTP, SIGHUP reloads. */
export async function serveConfig(
  config: Config,
  output: Writable,
  { reread = async () => config, watch }: ReloadOptions = {},
): Promise<number> {
  const stopping = new AbortController();
  const stopped = once(stopping.signal, 'abort');
  const stop = () => stopping.abort();
  const early: unknown[] = [];
  let report = (error: unknown): unknown => early.push(error);
  // A plugin's unhandled error must not end the process. Those during startup are logged once there is a log.
  process
    .on('unhandledRejection', (error) => report(error))
    .on('uncaughtException', (error) => report(error));

  let isHungUp = false;
  let onHangUp = () => {
    isHungUp = true;
  };
  // Handled from the start, as SIGHUP would otherwise end the process. On stdio it means that the terminal has closed.
  process.on('SIGHUP', () => (config.transport === 'http' ? onHangUp() : stop()));

  const input = config.transport === 'stdio' ? reserveProtocolPipes() : undefined;
  const host = await startHost(config, { input, output, onDisconnect: stop });
  const { log } = host.engine;
  report = (err) => host.engine.logStray(err);
  early.forEach(report);
  warnOfNoAudit(config, log);
  if (config.transport === 'stdio') warnOfNoCaller(config, host.engine.current.supervisor.plugins, log);
  // Once only, so that a second Ctrl-C ends a slow shutdown.
  process.once('SIGINT', stop).once('SIGTERM', stop);
  try {
    const reloader = new Reloader(host, config, reread);
    host.engine.control.reloader = reloader;
    const watcher = watch
      ? await (await import('./watch.js')).watchAndReload(reloader, host.engine)
      : undefined;
    await host.listen();
    logProfiles(config, host.engine);
    onHangUp = () => void reloader.reload();
    if (isHungUp) onHangUp();
    await stopped;
    onHangUp = () => {};
    host.engine.control.reloader = undefined;
    log.info('shutting down');
    await watcher?.close();
    await reloader.idle();
  } finally {
    await host.close();
  }
  return 0;
}

function logProfiles({ transport, profile: only }: Config, { current, site, log }: Engine): void {
  if (only !== undefined) log.info({ profile: only }, 'serving only this profile');
  else if (transport === 'http')
    for (const profile of current.profiles.keys())
      log.info({ profile, url: profileUrl(site.endpointUrl, String(profile)) }, 'serving a profile');
}

function warnOfNoAudit({ audit }: Config, log: Logger): void {
  if (audit || log.isLevelEnabled('info') || log.level === 'silent') return;
  const advice = "To keep it, set audit: { to: 'stderr' } or audit: { to: FILE }";
  log.child({}, { level: 'warn' }).warn(`log.level is ${log.level}, so no audit trail is written. ${advice}`);
}

/** Keys and tokens alone do not count: one config often serves both transports with them. */
function warnOfNoCaller({ auth }: Config, plugins: readonly LoadedPlugin[], log: Logger): void {
  const effects = [
    ...(methodsOf(auth).some(({ type }) => type === 'plugin') ? ['auth does not apply'] : []),
    ...plugins.filter(actsAsCaller).map(({ name }) => `"${name}" cannot act as one`),
  ];
  if (effects.length > 0)
    log.warn(`stdio has no caller, so ${effects.join(', and ')}. To serve over HTTP, set transport: http`);
}

/** With --watch, a local plugin changes at every save, so by default the lock only warns about it. */
function unlockedIfLocal(entry: PluginEntry): PluginEntry {
  return isLocal(entry.use) ? { ...entry, lock: entry.lock ?? 'warn' } : entry;
}

export function withFlags(
  config: Config,
  { transport, host, port, stateless, readOnly, tools, search, code, watch, console }: ServeFlags,
): Config {
  return {
    ...withFeatures(config, { search, code }),
    plugins: watch && config.lock !== 'off' ? config.plugins.map(unlockedIfLocal) : config.plugins,
    console: config.console || console,
    transport: transport ?? config.transport,
    http: {
      ...config.http,
      host: host ?? config.http.host,
      port: port ?? config.http.port,
      stateless: stateless ?? config.http.stateless,
    },
    tools: {
      ...config.tools,
      readOnly: readOnly ?? config.tools.readOnly,
      include: tools ?? config.tools.include,
    },
  };
}
