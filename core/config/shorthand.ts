// Expands the config keys that stand for built-in plugins: `mcpServers`, `mount`, `apis` and the features.
import { resolve } from 'node:path';
import type { Logger } from 'pino';
import { z } from 'zod';
import type { JsonObject } from '../model/json.js';
import { endpointUrl, publicEndpoint, publicSse } from './address.js';
import type { AuthConfig } from './auth.js';
import { type Features, featurePlugins } from './features.js';
import { flag, texts } from './fields.js';
import { type HistoryKeys, historyPlugins, keepsHistory } from './history.js';
import type { httpSchema } from './http.js';
import { identityPlugins } from './identity.js';
import { nearMisses } from './near-miss.js';
import { checkOptionPlaces } from './personal-places.js';
import { OPERATOR_KEYS, type PluginEntry, pluginEntrySchema } from './plugin-entry.js';
import { type PolicyKeys, policyPlugins } from './policy.js';

/** The plugin that each entry of `mcpServers` is an instance of. The core imports it only by this name. */
export const MOUNT: string = 'flowforge-mcp/mount';

const SILENT: Pick<Logger, 'warn'> = { warn() {} };

// Whatever is not an operator's key is an option of the plugin, which checks it.
const api = z.looseObject(OPERATOR_KEYS);
// The filter gets no defaults yet: they would replace those of a client's file.
const server = api.extend({
  tools: z.strictObject({ include: texts.optional(), exclude: texts.optional() }).optional(),
  disabled: flag.optional(),
});

/** The config's keys that stand for entries of `plugins`. */
export const SHORTHAND_KEYS = {
  mcpServers: z.record(z.string().min(1), server).optional(),
  mount: texts.optional(),
  apis: z.record(z.string().min(1), api).optional(),
};

/** As much of a checked config as its shorthand needs. */
interface Config extends z.output<z.ZodObject<typeof SHORTHAND_KEYS>>, Features, PolicyKeys, HistoryKeys {
  readonly plugins: readonly PluginEntry[];
  readonly transport: string;
  readonly http: z.output<typeof httpSchema>;
  readonly folder: string;
  readonly file?: string;
  readonly auth?: AuthConfig;
  readonly store?: string;
}

/** The config's `plugins`, followed by the entries that its shorthand stands for. */
export async function pluginEntries(config: Config, log = SILENT): Promise<PluginEntry[]> {
  const entries = [
    ...config.plugins,
    ...(await serverEntries(config, log)),
    ...expand('flowforge-mcp/openapi', config.apis),
  ];
  return [
    ...entries,
    ...identityEntries(config, entries),
    ...namedInFull(policyPlugins(config, entries)),
    // These come after the others, so that they list and keep only what the other plugins' hooks have left.
    ...Object.entries(featurePlugins(config)).flatMap(([use, value]) => feature(use, value)),
    ...namedInFull(historyPlugins(config)).map((one) => ({
      ...one,
      isHidden: !keepsHistory(config),
    })),
  ];
}

/** The built-in plugins for sign-in and credentials. `needsPages` says that a plugin needs them, whatever its options. */
export function identityEntries(
  config: Config,
  entries: readonly PluginEntry[],
  needsPages?: true,
): PluginEntry[] {
  return namedInFull(identityPlugins(config, entries, needsPages));
}

/** The built-in plugins that follow the audit trail. A built-in command loads these, and no other plugin's hooks. */
export function builtInAuditors(config: Config): PluginEntry[] {
  return namedInFull(
    historyPlugins({ ...config, history: config.history || config.console, console: false }),
  );
}

/** Named in full, so that no other plugin's name can take their place in the store. */
function namedInFull(plugins: Record<string, boolean | object>): PluginEntry[] {
  return Object.entries(plugins).flatMap(([use, value]) => feature(use, value, use));
}

/** A built-in plugin that one key turns on, with `true` or with its options. */
export function feature(use: string, options: boolean | object, name?: string): PluginEntry[] {
  if (options === false) return [];
  return [
    { ...pluginEntrySchema.parse({ use, name, options: options === true ? {} : options }), isFeature: true },
  ];
}

/** The clients' files that the config mounts. */
export function mountedFiles({ mount = [], folder }: Config): string[] {
  return mount.map((file) => resolve(folder, file));
}

/** The entries that `mcpServers` and `mount` stand for. */
export async function serverEntries(config: Config, log = SILENT): Promise<PluginEntry[]> {
  const { mcpServers: written = {}, folder, file } = config;
  const files = mountedFiles(config);
  if (files.length === 0 && Object.keys(written).length === 0) return [];
  const self = { files: file ? [file, ...files] : files, urls: ownUrls(config) };
  const operatorKeys = Object.keys(OPERATOR_KEYS);
  const mount = await import(MOUNT);
  const nearest = (name: string, names: string[]) => nearMisses(name, names, (one) => [one])[0];
  const misplacedIn = (options: unknown) => {
    try {
      return void checkOptionPlaces(options, mount.default.personalOptions, Error);
    } catch (error) {
      return (error as Error).message.replace(/\.$/, '');
    }
  };
  return expand(
    MOUNT,
    await mount.serverEntries({ files, written, operatorKeys, folder, self, log, nearest, misplacedIn }),
  );
}

function ownUrls({ transport, http }: Config): string[] {
  if (transport !== 'http') return [];
  const own = `http://localhost:${http.port}`;
  return [
    endpointUrl(own, http.path),
    publicEndpoint(http, own),
    ...(http.sse ? [`${own}/sse`, publicSse(http, own)] : []),
  ];
}

function expand(use: string, written: Record<string, JsonObject> = {}): PluginEntry[] {
  return Object.entries(written).map(([key, entry]) => {
    const pairs = Object.entries(entry).filter(([, value]) => value !== undefined);
    const options = Object.fromEntries(pairs.filter(([name]) => !Object.hasOwn(OPERATOR_KEYS, name)));
    const operator = Object.fromEntries(pairs.filter(([name]) => Object.hasOwn(OPERATOR_KEYS, name)));
    const parsed = pluginEntrySchema.parse({ name: key, prefix: key, ...operator, use, options });
    return options.isConfined ? { ...parsed, isKeptDown: true } : parsed;
  });
}
