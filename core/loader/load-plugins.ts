// Imports the config's plugins, checks their options and creates their instances. No service is constructed here.

import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { LOGGER, type Token } from '../authoring/injection.js';
import { dependencyNames, type Plugin } from '../authoring/plugin.js';
import { hiddenHeaders, SIGN_IN } from '../config/auth.js';
import { featuresOf } from '../config/features.js';
import { entryFilter, namingOf } from '../config/names.js';
import type { OptionsFrom, PluginEntry } from '../config/plugin-entry.js';
import type { Config } from '../config/schema.js';
import { identityEntries, pluginEntries } from '../config/shorthand.js';
import { badSetup, StartupError } from '../diagnostics/startup-error.js';
import { checkAuthHooks } from './auth-hooks.js';
import { Container } from './container.js';
import { checkClaims } from './extensions.js';
import { findPlugins, isBuiltIn, isLocal } from './find.js';
import { PluginInstance, tokenOf } from './instance.js';
import type { Environment, InstanceSpec } from './instance-spec.js';
import type { LoadedPlugin } from './loaded-plugin.js';
import { checkOptions } from './options.js';
import { checkPersonalOptions, personalOptions } from './personal-options.js';
import { inDependencyOrder } from './plugin-dependencies.js';
import { checkPlugin, importPlugin, mayHaveHooks } from './plugin-module.js';

/** Plugins that are imported and compiled, but not yet checked by the rules or started. */
export interface LoadedPlugins {
  /** The host's services and the config's `providers`, which every plugin can inject. */
  readonly shared: Container;
  /** In the config's order. */
  readonly plugins: readonly LoadedPlugin[];
  /** The same, each after those that it depends on. */
  readonly startOrder: readonly LoadedPlugin[];
}

/** In a reload, an instance in `running` that has sources is reused if its spec has not changed. `only` replaces the config's entries. */
export async function loadPlugins(
  config: Config,
  environment: Environment,
  running: readonly PluginInstance[] = [],
  only?: readonly PluginEntry[],
): Promise<LoadedPlugins> {
  const shared = sharedContainer(config, environment);
  const plugins: LoadedPlugin[] = [];
  const startOrder: LoadedPlugin[] = [];
  const load = async (imported: readonly LoadedPlugin[]) => {
    const ordered = inDependencyOrder(imported);
    await createInstances(ordered, config, environment, shared, running);
    plugins.push(...imported);
    startOrder.push(...ordered);
  };
  const entries = only ?? (await pluginEntries(config, environment.log));
  const listed = (await importAll(config, entries, environment.log)).map(withOptions);
  const pages = identityEntries(config, entries, true).filter(
    ({ use }) => !entries.some((entry) => entry.use === use),
  );
  const hasPage = listed.some(({ definition }) => dependencyNames(definition).includes(SIGN_IN));
  await load(hasPage ? [...listed, ...(await importAll(config, pages, environment.log))] : listed);
  // Only an instance tells what its plugin injects, so this takes a second step.
  if (!hasPage && plugins.some(mayAsk)) await load(await importAll(config, pages, environment.log));
  checkClaims(
    plugins.flatMap(({ instance }) => instance?.extensions ?? []),
    config,
  );
  checkAuthHooks(plugins, config);
  return { shared, plugins, startOrder };
}

function withOptions(plugin: LoadedPlugin, _: number, all: readonly LoadedPlugin[]): LoadedPlugin {
  const { settings } = plugin;
  if (!settings.isFeature || typeof settings.options !== 'function') return plugin;
  return { ...plugin, settings: { ...settings, options: (settings.options as OptionsFrom)(all) } };
}

/** Whether it may ask for credentials in its code. The options of a built-in plugin say all that it needs. */
function mayAsk({ instance, definition }: LoadedPlugin): boolean {
  return instance?.usesCredentials === true && !isBuiltIn(`flowforge-mcp/${definition?.name}`);
}

async function createInstances(
  ordered: readonly LoadedPlugin[],
  config: Config,
  environment: Environment,
  shared: Container,
  running: readonly PluginInstance[],
): Promise<void> {
  for (const plugin of ordered) {
    await recordFailure(plugin, async () => {
      const { name, definition, settings, dependencies } = plugin;
      if (!definition || plugin.failures.length > 0) return;
      const broken = dependencies.find(({ instance }) => !instance);
      if (broken)
        throw new Error(`It depends on "${broken.name}", which did not load. Mend that plugin first.`);
      const { callMs, loadMs, shutdownMs, resultBytes, listBytes, downloadBytes, depth } = config.limits;
      const { options, literals } = personalOptions(plugin, definition.personalOptions, config);
      const spec: InstanceSpec = {
        definition,
        options: await checkOptions({ ...definition, name }, options, config),
        literals,
        // A server stays connected through a reload that changes only its scopes.
        scopes: definition.routes?.length || definition.metaTools?.length ? settings.scopes : [],
        filter: entryFilter(settings, namingOf(name, settings, definition.foreign === true)),
        setup: {
          name,
          folder: config.folder,
          search: featuresOf(config).search,
          hiddenHeaders: hiddenHeaders(config.auth),
          limits: { callMs, loadMs, shutdownMs, resultBytes, listBytes, downloadBytes, depth },
        },
      };
      plugin.instance =
        running.find((instance) => !isOwnFile(plugin) && canReuse(instance, spec, config, environment)) ??
        new PluginInstance(
          spec,
          environment,
          shared,
          dependencies.flatMap(({ instance }) => instance ?? []),
        );
      plugin.instance.secrets.addFixed(settings);
      plugin.failures.push(...plugin.instance.failures);
      checkPersonalOptions(plugin, config);
    });
  }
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

async function importAll(
  config: Config,
  entries: readonly PluginEntry[],
  log: Logger,
): Promise<LoadedPlugin[]> {
  const plugins: LoadedPlugin[] = [];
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
    let imported: Plugin | undefined;
    await recordFailure(plugin, async () => {
      const definition = await importPlugin(candidate, config.limits.loadMs, log);
      imported = definition;
      // The config may import a plugin itself, to give it options.
      if (fromGlob && listed.has(definition)) return;
      await checkPlugin(definition);
      plugin.name = settings.name ?? definition.name;
      if (settings.isFeature && plugins.some((other) => other.name === plugin.name))
        plugin.name = String(settings.use);
      if (definition.foreign) plugin.required = settings.required ?? false;
      plugin.definition = definition;
    });
    // A host without its guard must not serve.
    plugin.required ||= imported ? Boolean(imported.hooks?.length) : mayHaveHooks(candidate);
    if (plugin.definition || plugin.failures.length > 0) plugins.push(plugin);
  }
  return plugins;
}

/** Adds what `step` throws to the plugin's failures. Only a mistake in the config is thrown on, to stop startup. */
async function recordFailure(plugin: LoadedPlugin, step: () => Promise<void>): Promise<void> {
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

function canReuse(
  { spec: earlier, container, shared }: PluginInstance,
  spec: InstanceSpec,
  config: Config,
  { hostServices }: Environment,
): boolean {
  const { definition } = spec;
  if (earlier.definition !== definition || !definition.sources || dependencyNames(definition).length > 0)
    return false;
  // The config's providers are made anew, so whatever injects one must be too.
  const provided = [...shared.declared, ...config.providers.map(tokenOf)];
  const hostTokens: Token[] = [LOGGER, ...hostServices.map(tokenOf)];
  const injectsOne = provided.some((token) => !hostTokens.includes(token) && container.used.has(token));
  return !injectsOne && isDeepStrictEqual(earlier, spec);
}
