import type { Plugin } from '../authoring/plugin.js';
import { type Naming, namingOf, startOfNames } from '../config/names.js';
import type { PluginEntry } from '../config/plugin-entry.js';
import { shortPath } from '../diagnostics/location.js';
import { type Joined, joinExtensions } from '../model/hooks.js';
import type { PluginInstance } from './instance.js';

/** One plugin of the config, as far as it could be loaded. */
export interface LoadedPlugin {
  name: string;
  readonly path?: string;
  /** Its path, package or place in the config. Unlike its name, this is known even if it fails to load. */
  readonly identity: string;
  readonly settings: PluginEntry;
  /** Whether the host needs it to start and to be ready. */
  required: boolean;
  /** Missing if it could not be imported. */
  definition?: Plugin;
  /** Missing if it, or a plugin that it depends on, could not be loaded. */
  instance?: PluginInstance;
  /** The plugins that its `dependsOn` names. */
  readonly dependencies: LoadedPlugin[];
  /** Errors that keep it from being served, such as a failed import. The rules' findings are in the registry. */
  failures: string[];
}

/** The hooks, routes and guards of these plugins together. */
export function extensionsOf(plugins: readonly LoadedPlugin[]): Joined {
  return joinExtensions(plugins.flatMap(({ instance }) => instance?.extensions ?? []));
}

export function namingFor({ name, settings, definition }: LoadedPlugin): Naming {
  return namingOf(name, settings, definition?.foreign === true);
}

/** Whether its source could have a tool or a prompt of this name. */
export function mayPublish(plugin: LoadedPlugin, name: string): boolean {
  const naming = namingFor(plugin);
  const fits = name.startsWith(startOfNames(naming)) || [...naming.renames.values()].includes(name);
  return fits && plugin.definition?.sources !== undefined;
}

export function describePlugin({ name, path }: LoadedPlugin): string {
  return `Plugin "${name}"${path ? ` (${shortPath(path)})` : ''}`;
}
