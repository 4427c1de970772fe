// Tells a command how to start or reach the host that `serve` would run with the same flags.
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Option } from 'commander';
import { listenOrigin, publicEndpoint } from '../config/address.js';
import { letsClientsSignIn, methodsOf } from '../config/auth.js';
import type { Config } from '../config/schema.js';
import { mountedFiles } from '../config/shorthand.js';
import { requireProfile } from '../host/profiles.js';
import { findPlugins } from '../loader/find.js';
import type { Serving } from '../model/commands.js';
import { configFor } from './config-flags.js';
import { HTTP_FLAGS, type ServeFlags, warnOfHttpFlags, withFlags } from './serve.js';

/** `options` are those of `serve`, and `flags` their values. */
export async function servingOf(
  options: readonly Option[],
  flags: ServeFlags,
  mayBeNew?: boolean,
): Promise<Serving> {
  const config = withFlags(await configFor(flags, mayBeNew), flags);
  const { name, file, profile, transport, http, mcpServers = {}, apis = {} } = config;
  requireProfile(Object.keys(config.profiles ?? {}), config);
  warnOfHttpFlags(config, flags);
  const values: Record<string, unknown> = {
    ...flags,
    config: file,
    mount: flags.mount?.map((path) => resolve(path)),
    openapi: flags.openapi && apis.api?.spec,
  };
  if (transport === 'stdio') {
    // A client that starts the host needs stdio, whatever the config may say later.
    values.transport = transport;
    for (const flag of HTTP_FLAGS) delete values[flag];
  }
  const words = options.flatMap((option) => wordsOf(option, values[option.attributeName()]));
  const { XDG_DATA_HOME } = process.env;
  return {
    name,
    configFile: file,
    profile,
    transport,
    command: process.execPath,
    args: [fileURLToPath(import.meta.resolve('#bin')), 'serve', ...words],
    env: XDG_DATA_HOME ? { XDG_DATA_HOME: resolve(XDG_DATA_HOME) } : {},
    endpointUrl: http.publicUrl || http.port ? publicEndpoint(http, listenOrigin(http)) : undefined,
    credential: credentialOf(config),
    pluginPaths: () => findPlugins(config, config.plugins).flatMap(({ path }) => path ?? []),
    sources: { mcpServers, mount: mountedFiles(config), apis },
  };
}

function wordsOf({ long = '', variadic, required }: Option, value: unknown): string[] {
  if (value === undefined) return [];
  if (!required) return [long];
  const texts = [value].flat().map(String);
  return variadic ? [long, ...texts] : texts.flatMap((text) => [long, text]);
}

function credentialOf({ auth }: Config): Serving['credential'] {
  const methods = methodsOf(auth);
  const [first] = methods.some(letsClientsSignIn) ? [] : methods;
  if (first?.type === 'jwt') return { kind: 'token' };
  if (!first || !('header' in first)) return undefined;
  return { kind: 'key', header: /^authorization$/i.test(first.header) ? undefined : first.header };
}
