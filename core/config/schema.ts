// The schema of a whole config. The larger keys' schemas are in the files beside this one.
import { z } from 'zod';
import type { Class } from '../authoring/injection.js';
import type { Provider } from '../authoring/plugin.js';
import type { Middleware } from '../model/entry.js';
import { isObject } from '../model/json.js';
import { auditSchema } from './audit.js';
import { authSchema } from './auth.js';
import { clusterSchema } from './cluster.js';
import { FEATURE_KEYS } from './features.js';
import { toggle } from './fields.js';
import { HISTORY_KEYS } from './history.js';
import { httpSchema } from './http.js';
import { limitsSchema } from './limits.js';
import { LOG_LEVELS } from './log-levels.js';
import {
  lockSchema,
  type PluginEntry,
  pluginEntrySchema,
  presetSchema,
  rulesSchema,
} from './plugin-entry.js';
import { POLICY_KEYS, requireApprovalStore } from './policy.js';
import { SHORTHAND_KEYS } from './shorthand.js';
import { requireStore, requireStoreKey, storeKeySchema, storeSchema } from './store.js';
import { tasksSchema } from './tasks.js';
import { TOOL_FILTER_KEYS, withoutNegations } from './tool-filter.js';
import { VERSION } from './version.js';

export const providerSchema = z.custom<Provider | Class>(
  (value) =>
    typeof value === 'function' ||
    (isObject(value) &&
      Boolean(value.token) &&
      ('useValue' in value || typeof (value.useClass ?? value.useFactory) === 'function')),
  'A provider is { token, useValue }, { token, useClass } or { token, useFactory }',
);
export const middlewareSchema = z.custom<Middleware>(
  (value) => typeof value === 'function',
  'Middleware is a function: async (call, next) => result',
);

/** A module's name may stand for items. It has been imported by the time of this check. */
function listOrModules<Item>(item: z.ZodType<Item, Item>) {
  const advice = "Give a list, such as ['./file.ts']";
  return z.array(item as z.ZodType<Item, Item | string>, advice).default([]);
}

const keysSchema = z.strictObject({
  name: z.string().min(1).default('flowforge'),
  version: z.string().min(1).default(VERSION),
  instructions: z.string().optional(),
  plugins: z.array(pluginEntrySchema).optional(),
  ...SHORTHAND_KEYS,
  providers: listOrModules(providerSchema),
  middleware: listOrModules(middlewareSchema),
  onInvalidPlugin: z.enum(['fail', 'skip']).default('fail'),
  unscoped: z.enum(['allow', 'deny']).default('allow'),
  preset: presetSchema,
  rules: rulesSchema,
  lock: lockSchema,
  siblings: z.array(z.tuple([z.string(), z.string()])).default([]),
  tools: z
    .strictObject({
      ...TOOL_FILTER_KEYS,
      confirmDestructive: toggle,
      confirmByToken: toggle,
    })
    .transform(withoutNegations)
    .prefault({}),
  ...FEATURE_KEYS,
  ...POLICY_KEYS,
  ...HISTORY_KEYS,
  transport: z.enum(['stdio', 'http']).default('stdio'),
  http: httpSchema.prefault({}),
  // No default, so that a host on a public address must choose one, even if that is `none`.
  auth: authSchema.optional(),
  audit: auditSchema.optional(),
  limits: limitsSchema.prefault({}),
  store: storeSchema.optional(),
  storeKey: storeKeySchema.optional(),
  tasks: tasksSchema.optional(),
  cluster: clusterSchema.prefault({}),
  log: z.strictObject({ level: z.enum(LOG_LEVELS).default('info') }).prefault({}),
});

export const configSchema = keysSchema.check(requireStore, requireApprovalStore, requireStoreKey);

/** A config as it is written. */
export type ConfigInput = z.input<typeof configSchema>;

/** A checked config, with its defaults. */
export type Config = Omit<z.output<typeof configSchema>, 'plugins'> & {
  readonly plugins: readonly PluginEntry[];
  /** Where paths and packages resolve from. */
  readonly folder: string;
  readonly file?: string;
  /** Settings that are allowed but probably wrong. They are logged at startup. */
  readonly warnings: readonly string[];
  /** Whether `limits.loadMs` is written, and not the default. */
  readonly setsLoadMs?: boolean;
  /** Set by `--profile` and the test kit: the one profile that the host serves, wherever a client connects. */
  readonly profile?: string;
  /** The words of `--mount`, `--openapi` and `--base-url`, which another command needs to see the same plugins. */
  readonly sourceFlags?: readonly string[];
  /** Set by the `call` command: tasks stay in memory, so that it never runs a server's queued tasks. */
  readonly keepsTasksApart?: boolean;
  /** Set by a command whose stderr is a terminal, where the stores that it uses are not news. */
  readonly isAtTerminal?: boolean;
  /** For a test's host, whose plugins must not write to the real `Store.user`. */
  readonly keepsUserStoreInMemory?: boolean;
  /** Set for a dry run, which opens that config's store read-only in place of its own. */
  readonly readsStoreOf?: Config;
};

/** Gives a config file its types. The host checks it at startup. */
export function defineConfig(config: ConfigInput): ConfigInput {
  return config;
}
