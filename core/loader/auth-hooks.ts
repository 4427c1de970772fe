// Checks that the config's `auth` and the plugins' `authenticate` hooks name each other.
import { methodsOf } from '../config/auth.js';
import { configMistake } from '../config/parse.js';
import type { Config } from '../config/schema.js';
import { didYouMean } from '../diagnostics/suggest.js';
import type { LoadedPlugin } from './loaded-plugin.js';

/** Stops startup if they do not: a hook that `auth` does not name would guard nothing. */
export function checkAuthHooks(plugins: readonly LoadedPlugin[], config: Config): void {
  const named = methodsOf(config.auth).flatMap((method) => (method.type === 'plugin' ? method.name : []));
  const mistake = (message: string) => configMistake(config, 'config-invalid', message);
  for (const plugin of plugins) {
    const { name, instance, settings, failures } = plugin;
    const count = instance?.extensions.hooks.filter((hook) => hook.name === 'authenticate').length ?? 0;
    // Under `onInvalidPlugin: skip` too, since nobody could get in by it.
    plugin.required ||= named.includes(name);
    if (count > 0 && !named.includes(name) && !settings.isFeature)
      throw mistake(
        `The plugin "${name}" has an authenticate hook. Add { type: plugin, name: ${name} } to auth.`,
      );
    if (failures.length === 0 && named.includes(name) && count !== 1)
      throw mistake(`auth names the plugin "${name}", which needs exactly one @Hook('authenticate').`);
  }
  // A plugin that could not be imported has not told its name. Its own failure stops startup.
  if (plugins.some(({ definition, required }) => !definition && required)) return;
  const names = plugins.map(({ name }) => name);
  for (const name of named.filter((one) => !names.includes(one)))
    throw mistake(`auth names the plugin "${name}", which is not in plugins.${didYouMean(name, names)}`);
}
