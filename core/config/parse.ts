// Checks a config against its schema, and fills in the defaults.

import { dirname } from 'node:path';
import { explainIssues } from '../diagnostics/explain.js';
import { shortPath } from '../diagnostics/location.js';
import { badSetup, type StartupError } from '../diagnostics/startup-error.js';
import { shortKeyWarnings } from './auth.js';
import { howToTurnOn } from './identity.js';
import { checkConfigPlaces } from './personal-places.js';
import { pluginEntrySchema } from './plugin-entry.js';
import { type Config, configSchema } from './schema.js';

/** Checks a config, or throws with every mistake in it. */
export function parseConfig(given: unknown, file?: string, earlierWarnings: readonly string[] = []): Config {
  const written = checkConfigPlaces(given, (message) =>
    configMistake({ file }, 'placeholder-misplaced', message),
  );
  const { data, error } = configSchema.safeParse(written);
  if (!data)
    throw configMistake({ file }, 'config-invalid', explainIssues(error, configSchema, written).join('\n  '));
  const isGateway = Boolean(data.mcpServers ?? data.mount ?? data.apis);
  const plugins = data.plugins ?? defaultPlugins(isGateway, file).map((use) => pluginEntrySchema.parse(use));
  for (const { use } of plugins) {
    const fix = howToTurnOn(use);
    if (fix) throw configMistake({ file }, 'config-invalid', `Remove "${use}" from plugins. ${fix}`);
  }
  const warnings = [...earlierWarnings, ...shortKeyWarnings(data.auth)];
  const setsLoadMs = Object(written).limits?.loadMs !== undefined;
  return { ...data, plugins, file, folder: file ? dirname(file) : process.cwd(), warnings, setsLoadMs };
}

/** Mounting from a flag alone must not run whatever lies in the working folder. */
export function defaultPlugins(isGateway: boolean, file: string | undefined): string[] {
  if (!isGateway) return ['flowforge-mcp/flowforge', './plugins/*'];
  return file ? ['./plugins/*'] : [];
}

export function configMistake({ file }: Pick<Config, 'file'>, id: string, message: string): StartupError {
  return badSetup(id, `In ${file ? shortPath(file) : 'the configuration'}:\n  ${message}`);
}
