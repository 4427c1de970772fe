import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { LOGGER, type Token } from '../authoring/injection.js';
import type { Plugin, Provider } from '../authoring/plugin.js';
import { hiddenHeaders } from '../config/auth.js';
import { entryFilter, namingOf } from '../config/names.js';
import type { PluginEntry } from '../config/plugin-entry.js';
import type { Config } from '../config/schema.js';
import { pluginEntries } from '../config/shorthand.js';
import { shortPath } from '../diagnostics/location.js';
import { badSetup, StartupError } from '../diagnostics/startup-error.js';
import { Container } from './container.js';
import { checkPlugin, importPlugin } from './definition.js';
import { findPlugins, isLocal } from './find.js';
import { PluginInstance, type Recipe, tokenOf } from './instance.js';
import { checkOptions } from './options.js';
import { inDependencyOrder } from './sharing.js';

export interface Environment {
  readonly log: Logger;
  /** Those that every plugin may inject, such as `Notifier`. */
  readonly hostServices: readonly Provider[];
  /** Those of which each plugin gets its own. */
  readonly pluginServices?: (plugin: string) => readonly Provider[];
  /** Providers that beat the plugins' own. */
  readonly overrides?: readonly Provider[];
}

/** One plugin of the config, as far as it could be loaded. */
export interface LoadedPlugin {
  name: string;
  readonly path?: string;
  /** Its path, package or place in the config. Unlike its name, this is known even if it fails to load. */
  readonly identity: string;
  readonly settings: PluginEntry;
  /** Whether the host needs it to start and to be ready. */
  required: boolean;
  definition?: Plugin;
  instance?: PluginInstance;
  /** The plugins that its `dependsOn` names. */
  readonly dependencies: LoadedPlugin[];
  /** Why it cannot be served, the rules aside. */
  failures: string[];
}

/** Plugins that are imported and compiled, but neither judged nor started. */
export interface Assembly {
  readonly shared: Container;
  /** In the config's order. */
  readonly plugins: readonly LoadedPlugin[];
  /** The same, each after those that it depends on. */
  readonly startOrder: readonly LoadedPlugin[];
}

/** An instance in `running` that has sources is taken over if nothing that it was made from has changed. */
export async function assemble(
  config: Config,
  environment: Environment,
  running: readonly PluginInstance[] = [],
): Promise<Assembly> {
  const { log, overrides = [] } = environment;
  const shared = sharedContainer(config, environment);
  const plugins = await importAll(config, log);
  const startOrder = inDependencyOrder(plugins);
  for (const plugin of startOrder) {
    await recording(plugin, async () => {
      const { name, definition, settings, dependencies } = plugin;
      if (!definition || plugin.failures.length > 0) return;
      const broken = dependencies.find(({ instance }) => !instance);
      if (broken)
        throw new Error(`It depends on "${broken.name}", which did not load. Mend that plugin first.`);
      const { callMs, loadMs, resultBytes, listBytes, downloadBytes, depth } = config.limits;
      const recipe: Recipe = {
        definition,
        options: await checkOptions({ ...definition, name }, settings.options, config),
        filter: entryFilter(settings, namingOf(name, settings, definition.foreign === true)),
        setup: {
          name,
          folder: config.folder,
          search: config.search !== false,
          hiddenHeaders: hiddenHeaders(config.auth),
          limits: { callMs, loadMs, resultBytes, listBytes, downloadBytes, depth },
        },
      };
      plugin.instance =
        running.find((instance) => !isOwnFile(plugin) && canStay(instance, recipe, config, environment)) ??
        new PluginInstance(recipe, {
          log: log.child({ plugin: name }),
          shared,
          overrides,
          providers: environment.pluginServices?.(name) ?? [],
          dependencies: dependencies.flatMap(({ instance }) => instance ?? []),
        });
      plugin.instance.secrets.addFixed(settings);
      plugin.failures.push(...plugin.instance.failures);
    });
  }
  return { shared, plugins, startOrder };
}

export function describePlugin({ name, path }: LoadedPlugin): string {
  return `Plugin "${name}"${path ? ` (${shortPath(path)})` : ''}`;
}

function sharedContainer(config: Config, { log, hostServices, overrides = [] }: Environment): Container {
  const shared = new Container(log);
  for (const provider of [
    { token: LOGGER, useValue: log },
    ...hostServices,
    ...config.providers,
    ...overrides,
  ]) {
    shared.provide(provider);
  }
  try {
    shared.verifyProviders();
  } catch (error) {
    throw badSetup('provider-invalid', `In the config's providers: ${(error as Error).message}`);
  }
  return shared;
}

async function importAll(config: Config, log: Logger): Promise<LoadedPlugin[]> {
  const plugins: LoadedPlugin[] = [];
  const entries = await pluginEntries(config, log);
  const listed = new Set(entries.map(({ use }) => use));
  for (const candidate of findPlugins(config, entries)) {
    const { name, path, entry: settings, fromGlob } = candidate;
    const plugin: LoadedPlugin = {
      name: settings.name ?? name,
      path,
      identity: [path ?? name, settings.name].join('\n'),
      settings,
      required: settings.required ?? config.onInvalidPlugin === 'fail',
      dependencies: [],
      failures: [],
    };
    await recording(plugin, async () => {
      const definition = await importPlugin(candidate, config.limits.loadMs, log);
      // The config may import a plugin itself, to give it options.
      if (fromGlob && listed.has(definition)) return;
      await checkPlugin(definition);
      plugin.name = settings.name ?? definition.name;
      if (definition.foreign) plugin.required = settings.required ?? false;
      plugin.definition = definition;
    });
    if (plugin.definition || plugin.failures.length > 0) plugins.push(plugin);
  }
  return plugins;
}

/** A mistake in the config stops everything. Any other is the plugin's alone. */
async function recording(plugin: LoadedPlugin, step: () => Promise<void>): Promise<void> {
  try {
    await step();
  } catch (error) {
    if (error instanceof StartupError && error.code === 'config') throw error;
    plugin.failures.push((error as Error).message);
  }
}

/** The operator expects a reload to start the project's own plugins anew, although their modules may be kept. */
function isOwnFile({ path, settings }: LoadedPlugin): boolean {
  return path !== undefined && isLocal(settings.use);
}

function canStay(
  { recipe: earlier, container, wiring }: PluginInstance,
  recipe: Recipe,
  config: Config,
  { hostServices }: Environment,
): boolean {
  const { definition } = recipe;
  if (earlier.definition !== definition || !definition.sources || definition.dependsOn?.length) return false;
  // The config's providers are made anew, so whatever injects one must be too.
  const provided = [...wiring.shared.declared, ...config.providers.map(tokenOf)];
  const lasting: Token[] = [LOGGER, ...hostServices.map(tokenOf)];
  const injectsOne = provided.some((token) => !lasting.includes(token) && container.used.has(token));
  return !injectsOne && isDeepStrictEqual(earlier, recipe);
}
