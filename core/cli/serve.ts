import type { Writable } from 'node:stream';
import type { Config } from '../config/schema.js';
import { startHost } from '../host/index.js';
import { beginGeneration } from '../loader/import.js';
import { type ConfigFlags, configFor } from './config-flags.js';
import { tell } from './terminal.js';

export interface ServeFlags extends ConfigFlags {
  readonly transport?: Config['transport'];
  readonly host?: string;
  readonly port?: number;
  readonly stateless?: boolean;
  readonly readOnly?: boolean;
  readonly tools?: string[];
  readonly search?: boolean;
  readonly watch?: boolean;
}

const HTTP_FLAGS = ['host', 'port', 'stateless'] as const;

export async function serve(flags: ServeFlags, output: Writable): Promise<number> {
  const read = async () => withFlags(await configFor(flags), flags);
  if (flags.watch) beginGeneration();
  const config = await read();
  const idle = HTTP_FLAGS.filter((flag) => flags[flag] !== undefined).map((flag) => `--${flag}`);
  if (config.transport === 'stdio' && idle.length > 0)
    tell(`Ignoring ${idle.join(', ')}: the transport is stdio. To serve over HTTP, add --transport http.`);
  return serveConfig(config, output, flags.watch ? read : undefined);
}

/** Serves until a signal comes or a stdio client goes. With `reread`, it reloads when a file changes. */
export async function serveConfig(
  config: Config,
  output: Writable,
  reread?: () => Promise<Config>,
): Promise<number> {
  let stop = () => {};
  const stopped = new Promise<void>((resolve) => {
    stop = resolve;
  });
  const early: unknown[] = [];
  let report = (error: unknown): unknown => early.push(error);
  // What a plugin leaves behind must not end the process.
  process
    .on('unhandledRejection', (error) => report(error))
    .on('uncaughtException', (error) => report(error));

  const host = await startHost(config, { output, onDisconnect: () => stop() });
  const { log } = host.engine;
  report = (err) => log.error({ err }, 'an error was thrown outside any call');
  early.forEach(report);
  // Once only, so that a second Ctrl-C ends a slow shutdown.
  process.once('SIGINT', stop).once('SIGTERM', stop);
  try {
    const watcher =
      reread && (await (await import('./watch.js')).watchAndReload(host.engine, config, reread));
    await host.listen();
    await stopped;
    log.info('shutting down');
    await watcher?.close();
  } finally {
    await host.close();
  }
  return 0;
}

function withFlags(
  config: Config,
  { transport, host, port, stateless, readOnly, tools, search }: ServeFlags,
): Config {
  return {
    ...config,
    search: config.search || (search ?? false),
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
