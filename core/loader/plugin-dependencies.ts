// Dependencies between plugins: the start order from `dependsOn`, and a warning for a service that is copied, not shared.
import { sep } from 'node:path';
import { OPTIONS, type Token } from '../authoring/injection.js';
import { ownMetadata } from '../authoring/metadata.js';
import { dependencyNames } from '../authoring/plugin.js';
import { howToTurnOn } from '../config/identity.js';
import { locate } from '../diagnostics/location.js';
import { didYouMean } from '../diagnostics/suggest.js';
import type { Finding } from '../rules/index.js';
import { dependenciesOf, isService, nameOf } from './dependencies.js';
import type { LoadedPlugin } from './loaded-plugin.js';
import { isSamePlugin } from './plugin-module.js';

/** Fills in each plugin's `dependencies`, and gives the plugins with each after those that it depends on. */
export function inDependencyOrder(plugins: readonly LoadedPlugin[]): LoadedPlugin[] {
  const ordered = new Set<LoadedPlugin>();
  const place = (plugin: LoadedPlugin, dependents: readonly LoadedPlugin[]) => {
    if (ordered.has(plugin)) return;
    const chain = [...dependents, plugin];
    for (const name of dependencyNames(plugin.definition)) {
      const dependency = named(name, plugins);
      if (!dependency) {
        if (!plugin.definition?.dependsOn?.includes(name)) continue;
        const guess = didYouMean(
          name,
          plugins.map((other) => other.name),
        );
        const fix = howToTurnOn(name);
        plugin.failures.push(
          fix
            ? `It depends on "${name}", which this config does not turn on. ${fix}`
            : `It depends on "${name}", and the config has no one plugin of that name.${guess} Add it to plugins.`,
        );
      } else if (chain.includes(dependency)) {
        const cycle = [...chain, dependency].map((link) => link.name).join(' → ');
        plugin.failures.push(
          `Plugins depend on each other: ${cycle}. Move what they share into a plugin of its own.`,
        );
      } else {
        place(dependency, chain);
        plugin.dependencies.push(dependency);
      }
    }
    ordered.add(plugin);
  };
  for (const plugin of plugins) place(plugin, []);
  return [...ordered];
}

/** The instance of that name, or else the only instance of the plugin that calls itself so. */
function named(name: string, plugins: readonly LoadedPlugin[]): LoadedPlugin | undefined {
  const instances = plugins.filter(({ definition }) => definition?.name === name);
  return (
    plugins.find((plugin) => plugin.name === name) ?? (instances.length === 1 ? instances[0] : undefined)
  );
}

/** A warning wherever a plugin injects another's service and so gets a second one, without that plugin's options. */
export function accidentalCopies(plugins: readonly LoadedPlugin[]): Finding[] {
  return plugins.flatMap((plugin) => {
    const container = plugin.instance?.container;
    const implied = [...(container?.used ?? [])].filter(
      (token) => container?.makes(token) && !container.declared.has(token),
    );
    return implied.flatMap((token): Finding[] => {
      const owner = ownerOf(token, plugins);
      if (!owner || isSamePlugin(owner, plugin)) return [];
      const service = nameOf(token);
      const lacking = [
        !owner.definition?.exports?.includes(token) && `exports: [${service}] to "${owner.name}"`,
        !plugin.dependencies.includes(owner) && `dependsOn: ['${owner.name}'] to "${plugin.name}"`,
      ].filter(Boolean);
      return [
        {
          rule: 'shared-service',
          severity: 'warn',
          plugin: plugin.name,
          kind: 'instructions',
          tool: plugin.name,
          message: `It injects ${service} of the plugin "${owner.name}", and gets a second ${service} without that plugin's options.`,
          fix: `To share the one, add ${lacking.join(', and ')}. To have a second, list ${service} in its providers.`,
        },
      ];
    });
  });
}

function ownerOf(token: Token, plugins: readonly LoadedPlugin[]): LoadedPlugin | undefined {
  const users = plugins.filter(({ instance }) => instance?.container.makes(token));
  if (users.length < 2 || !isService(token)) return undefined;
  const file = locate(ownMetadata(token)?.role?.trace ?? {})?.file;
  return (
    users.find(({ definition }) => definition?.exports?.includes(token)) ??
    users.find(({ path }) => path && (file === path || file?.startsWith(path + sep))) ??
    users.find(({ instance }) => instance?.container.declared.has(token)) ??
    users.find(({ definition }) => definition?.options && dependenciesOf(token).includes(OPTIONS))
  );
}
