// Reads the config for a command, and adds what --mount and --openapi name.
import { resolve } from 'node:path';
import { readConfig } from '../config/read.js';
import type { Config } from '../config/schema.js';
import { badSetup } from '../diagnostics/startup-error.js';

/** The flags of every command that reads the config. */
export interface ConfigFlags {
  readonly config?: string;
  readonly mount?: readonly string[];
  readonly openapi?: string;
  readonly baseUrl?: string;
}

/** Paths in flags start from the working folder, not from the config's. */
export async function configFor({ config, mount, openapi, baseUrl }: ConfigFlags): Promise<Config> {
  if (baseUrl && !openapi) throw badSetup('usage', '--base-url goes with --openapi.');
  if (!mount && !openapi) return readConfig(config);
  const spec = openapi && (/^https?:\/\//i.test(openapi) ? openapi : resolve(openapi));
  return readConfig(config, {
    ...(mount && { mount: mount.map((file) => resolve(file)) }),
    ...(spec && { apis: { api: { spec, ...(baseUrl && { baseUrl }) } } }),
  });
}

export interface FeatureFlags {
  readonly search?: boolean;
  readonly code?: boolean;
}

/** A flag turns a feature on, and keeps any options that the config gives it. */
export function withFeatures(config: Config, { search, code }: FeatureFlags): Config {
  return {
    ...config,
    search: config.search || (search ?? config.search),
    code: config.code || (code ?? config.code),
  };
}
