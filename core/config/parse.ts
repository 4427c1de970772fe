import { dirname } from 'node:path';
import { explainIssues } from '../explain.js';
import { shortPath } from '../location.js';
import { StartupError } from '../startup-error.js';
import { type Config, configSchema } from './schema.js';

/** Checks a config, or throws with every mistake in it. */
export function parseConfig(written: unknown, file?: string): Config {
  const { data, error } = configSchema.safeParse(written);
  if (data) return { ...data, file, folder: file ? dirname(file) : process.cwd() };
  throw configMistake({ file }, explainIssues(error, configSchema).join('\n  '));
}

export function configMistake({ file }: Pick<Config, 'file'>, message: string): StartupError {
  return new StartupError('config', `In ${file ? shortPath(file) : 'the configuration'}:\n  ${message}`);
}
