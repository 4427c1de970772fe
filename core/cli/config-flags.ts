// Reads the config for a command, and adds what --mount and --openapi name.
import { resolve } from 'node:path';
import type { Features } from '../config/features.js';
import { readConfig } from '../config/read.js';
import type { Config } from '../config/schema.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { tell } from './terminal.js';

/** The flags of every command that reads the config. */
export interface ConfigFlags {
  readonly config?: string;
  readonly mount?: readonly string[];
  readonly openapi?: string;
  readonly baseUrl?: string;
  /** Only `serve`, `list`, `call` and a command with `serveFlags` take it. */
  readonly profile?: string;
  readonly logLevel?: Config['log']['level'];
}

/** For a command whose stderr a person reads, where a host's is its log. */
export async function commandConfig(flags: ConfigFlags): Promise<Config> {
  const config = await configFor(flags);
  tellIfMissing(config);
  return { ...config, isAtTerminal: process.stderr.isTTY };
}

/** A command in the wrong folder would otherwise seem to speak of the user's own config. */
export function tellIfMissing({ file, folder, sourceFlags }: Config): void {
  if (!file && !sourceFlags)
    tell(
      `No config was found in ${folder}, so the defaults apply. For your own, run this in its folder, or give --config FILE.`,
    );
}

/** Paths in flags start from the working folder, not from the config's. */
export async function configFor(flags: ConfigFlags, mayBeNew = false): Promise<Config> {
  const config = await withSources(flags, mayBeNew);
  return { ...config, profile: flags.profile, log: { level: flags.logLevel ?? config.log.level } };
}

async function withSources(
  { config, mount, openapi, baseUrl }: ConfigFlags,
  mayBeNew: boolean,
): Promise<Config> {
  if (baseUrl && !openapi) throw badSetup('usage', '--base-url goes with --openapi.');
  if (!mount && !openapi) return readConfig(config, { mayBeNew });
  const spec = openapi && (/^https?:\/\//i.test(openapi) ? openapi : resolve(openapi));
  const files = mount?.map((file) => resolve(file));
  const added = {
    ...(files && { mount: files }),
    ...(spec && { apis: { api: { spec, ...(baseUrl && { baseUrl }) } } }),
  };
  const read = await readConfig(config, { added, mayBeNew });
  const given = Object.entries({ '--mount': files, '--openapi': spec, '--base-url': baseUrl });
  const sourceFlags = given.flatMap(([flag, values]) => [values || []].flat().flatMap((one) => [flag, one]));
  return { ...read, sourceFlags };
}

export interface FeatureFlags {
  readonly search?: boolean;
  readonly code?: boolean;
}

/** A flag turns a feature on, and keeps any options that the config gives it. It beats the profile of `--profile` too. */
export function withFeatures(config: Config, { search, code }: FeatureFlags): Config {
  const turnOn = <Keys extends Features>(keys: Keys): Keys => ({
    ...keys,
    search: keys.search || (search ?? keys.search),
    code: keys.code || (code ?? keys.code),
  });
  const { profile = '', profiles = {} } = config;
  const own = Object.hasOwn(profiles, profile) && profiles[profile];
  return own ? { ...config, profiles: { ...profiles, [profile]: turnOn(own) } } : turnOn(config);
}
