// Asks the `withholdPlugin` hooks which plugins must not run.
import { extensionsOf, type LoadedPlugin } from '../loader/loaded-plugin.js';

/** Only a plugin that nothing else relies on. Stopping a guard would let calls through. */
export function canBeWithheld(plugin: LoadedPlugin, all: readonly LoadedPlugin[]): boolean {
  const { hooks = [], routes = [], metaTools = [] } = plugin.definition ?? {};
  const isNeeded = all.some(({ dependencies }) => dependencies.includes(plugin));
  return !plugin.settings.isFeature && hooks.length + routes.length + metaTools.length === 0 && !isNeeded;
}

/** The plugins that have such a hook, each after those that it depends on. They start before any other. */
export function withholders(plugins: readonly LoadedPlugin[]): LoadedPlugin[] {
  const withDependencies = (one: LoadedPlugin): LoadedPlugin[] => [
    ...one.dependencies.flatMap(withDependencies),
    one,
  ];
  const hasHook = ({ instance }: LoadedPlugin) =>
    instance?.extensions.hooks.some(({ name }) => name === 'withholdPlugin');
  return [...new Set(plugins.filter(hasHook).flatMap(withDependencies))];
}

/** The first reason that a hook of `asked` gives. One that throws withholds the plugin too. */
export function whyWithheld(
  plugin: LoadedPlugin,
  all: readonly LoadedPlugin[],
  asked: readonly LoadedPlugin[],
): string | undefined {
  if (asked.length === 0 || !canBeWithheld(plugin, all)) return undefined;
  for (const { run, owner, className } of extensionsOf(asked).hooks.withholdPlugin) {
    try {
      const reason = run(plugin.name);
      if (typeof reason === 'string') return reason;
      if (reason !== undefined) throw new TypeError('It must return a reason at once, or nothing.');
    } catch (err) {
      owner.log.error({ err }, `${className} failed, so "${plugin.name}" is withheld`);
      return `A hook of the plugin "${owner.name}" failed. The server's log has the cause.`;
    }
  }
  return undefined;
}
