// Checks at startup that what a plugin's entry asks of each caller can be given.
import { methodsOf } from '../config/auth.js';
import { asksForTokens } from '../config/identity.js';
import { configMistake } from '../config/parse.js';
import { checkOptionPlaces } from '../config/personal-places.js';
import type { Config } from '../config/schema.js';
import { placeholdersIn } from '../model/personal.js';
import type { LoadedPlugin } from './loaded-plugin.js';

/** The options as they were written, but for escapes. `places` are those that the plugin fills, if that is known. */
export function personalOptions(
  { name, settings }: LoadedPlugin,
  places: readonly string[] | undefined,
  config: Config,
): ReturnType<typeof checkOptionPlaces> {
  return checkOptionPlaces(settings.options, places, (message) =>
    configMistake(config, 'placeholder-misplaced', `In the options of "${name}", ${message}`),
  );
}

/** Whether a plugin's entry has a placeholder or asks for each caller's token. */
export function actsAsCaller({ instance, settings }: LoadedPlugin): boolean {
  if (Object.values(settings.overrides).some(({ fixed }) => placeholdersIn(fixed).length > 0)) return true;
  if (!instance?.usesCredentials) return false;
  return asksForTokens(instance.spec.options) || instance.credentials.isPersonal(instance.spec.options);
}

/** Stops startup if nothing would fill a placeholder, or if no call could ever have a caller. */
export function checkPersonalOptions(plugin: LoadedPlugin, config: Config): void {
  const { name, instance } = plugin;
  if (!instance || instance.failures.size > 0) return;
  if (!instance.usesCredentials) personalOptions(plugin, [], config);
  if (config.transport === 'http' && methodsOf(config.auth).length === 0 && actsAsCaller(plugin))
    throw configMistake(
      config,
      'auth-required',
      `"${name}" acts as each caller (\${user:…}, \${caller:…}, oauth.perUser or oauth.exchange), but without auth the host does not know who is calling. Set auth, or give it one shared credential.`,
    );
}
