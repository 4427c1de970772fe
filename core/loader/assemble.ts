import type { Logger } from 'pino';
import { canonicalToken } from '../authoring/host-services.js';
import { type Class, LOGGER, OPTIONS, type Token } from '../authoring/injection.js';
import type { Plugin, Provider } from '../authoring/plugin.js';
import { compileItem, type Item, type Owner, toSubject } from '../catalog/item.js';
import type { Config } from '../config/schema.js';
import { shortPath } from '../diagnostics/location.js';
import { badSetup, StartupError } from '../diagnostics/startup-error.js';
import { type Finding, runRules, type Severities, type Subject } from '../rules/index.js';
import { Container } from './container.js';
import { checkOptions, checkPlugin, importPlugin } from './definition.js';
import { type Candidate, findPlugins } from './find.js';

export interface Environment {
  readonly log: Logger;
  /** Provides {@link Notifier}. */
  readonly notifier: Provider;
  /** Providers that beat the plugins' own. */
  readonly overrides?: readonly Provider[];
}

export interface LoadedPlugin {
  name: string;
  readonly path?: string;
  /** Its path, package or place in the config. Unlike its name, this is known even if it fails to load. */
  readonly source: string;
  readonly rules: Severities;
  definition?: Plugin;
  container?: Container;
  readonly items: Item[];
  /** Why it cannot be served, the rules aside. */
  readonly failures: string[];
}

/** Plugins that are imported, compiled and judged, but not started. */
export interface Assembly {
  readonly shared: Container;
  readonly plugins: readonly LoadedPlugin[];
  readonly findings: readonly Finding[];
}

export async function assemble(config: Config, environment: Environment): Promise<Assembly> {
  const shared = new Container(environment.log);
  const logger = { token: LOGGER, useValue: environment.log };
  for (const provider of [
    logger,
    environment.notifier,
    ...config.providers,
    ...(environment.overrides ?? []),
  ]) {
    shared.provide(provider);
  }
  try {
    shared.verifyProviders();
  } catch (error) {
    throw badSetup('provider-invalid', `In the config's providers: ${(error as Error).message}`);
  }

  const plugins: LoadedPlugin[] = [];
  const byName = new Map<string, LoadedPlugin>();
  const listed = new Set(config.plugins.map(({ use }) => use));
  for (const candidate of findPlugins(config)) {
    const { name, path, entry, fromGlob } = candidate;
    const plugin: LoadedPlugin = {
      name,
      path,
      source: path ?? name,
      rules: entry.rules,
      items: [],
      failures: [],
    };
    try {
      const definition = await importPlugin(candidate, config.limits.loadMs, environment.log);
      // The config may import a plugin itself, to give it options.
      if (fromGlob && listed.has(definition)) continue;
      await checkPlugin(definition);
      plugin.name = definition.name;
      const namesake = byName.get(plugin.name);
      if (namesake)
        throw new Error(`${describePlugin(namesake)} has the same name. Rename or remove one of them.`);
      byName.set(plugin.name, plugin);
      await compile(plugin, definition, candidate, config, environment, shared);
    } catch (error) {
      if (error instanceof StartupError && error.code === 'config') throw error;
      plugin.failures.push((error as Error).message);
    }
    plugins.push(plugin);
  }

  const findings = runRules(plugins.flatMap(subjectsOf), {
    rules: config.rules,
    siblings: config.siblings,
    pluginRules: Object.fromEntries(
      plugins.filter(({ definition }) => definition).map(({ name, rules }) => [name, rules]),
    ),
  });
  return { shared, plugins, findings };
}

export function describePlugin({ name, path }: LoadedPlugin): string {
  return `Plugin "${name}"${path ? ` (${shortPath(path)})` : ''}`;
}

export function tokenOf(provider: Provider | Class): Token {
  return canonicalToken(typeof provider === 'function' ? provider : provider.token);
}

async function compile(
  plugin: LoadedPlugin,
  definition: Plugin,
  { entry }: Candidate,
  config: Config,
  { log: hostLog, overrides = [] }: Environment,
  shared: Container,
): Promise<void> {
  const log = hostLog.child({ plugin: plugin.name });
  const container = new Container(log, shared);
  Object.assign(plugin, { definition, container });
  const options = await checkOptions(definition, entry.options, config);
  for (const provider of [
    { token: OPTIONS, useValue: options },
    { token: LOGGER, useValue: log },
    ...(definition.providers ?? []),
  ]) {
    const token = tokenOf(provider);
    if (overrides.some((override) => tokenOf(override) === token)) container.used.add(token);
    else container.provide(provider);
  }

  const middleware = [...config.middleware, ...(definition.middleware ?? [])];
  const owner: Owner = { name: plugin.name, log, middleware, resolve: container.resolve };
  // One class's mistake must not hide the next one's.
  const failures = new Set<string>();
  const attempt = (step: () => unknown) => {
    try {
      step();
    } catch (error) {
      failures.add((error as Error).message);
    }
  };
  attempt(() => container.verifyProviders());
  for (const kind of ['tool', 'prompt', 'resource'] as const) {
    for (const target of definition[`${kind}s`] ?? []) {
      attempt(() => plugin.items.push(compileItem(kind, target, owner)));
      attempt(() => container.addTransient(target));
    }
  }
  for (const message of failures) plugin.failures.push(message);
}

function subjectsOf({ name, definition, items }: LoadedPlugin): Subject[] {
  const description = definition?.instructions;
  return [
    ...items.map(toSubject),
    ...(description ? [{ kind: 'instructions' as const, name, plugin: name, description }] : []),
  ];
}
