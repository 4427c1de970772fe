// Builds the environment variables of a mounted command.
import { resolve } from 'node:path';
import { EncodingError, type Logger, networkVariables, parseEnvFile, readTextFile } from 'flowforge-mcp';
import { causeOf, NoAnswer } from '../no-answer.js';
import { ancestryVariable } from '../self-mount.js';
import type { UpstreamSettings } from '../upstream-settings.js';
import { installerVariables } from './installer-variables.js';

const POSIX = 'HOME LANG LC_ALL LOGNAME PATH SHELL TERM TMPDIR TZ USER';
const WINDOWS =
  'APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES ' +
  'SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR';
const INHERITED = (process.platform === 'win32' ? WINDOWS : POSIX).split(' ');

/** A child inherits only what it needs to find programs, packages, a home folder and the network, plus its entry's variables. */
export function environmentOf(upstream: UpstreamSettings, log: Logger): NodeJS.ProcessEnv {
  // What all callers share is masked for all. A caller's own values are only in `upstream`.
  const { options, folder, secrets } = upstream.written ?? upstream;
  const declared = declaredVariables(upstream, log);
  // Programs prefer `http_proxy` to `HTTP_PROXY`, so an entry's variable must replace the host's in either case.
  const taken = Object.keys(declared).map((name) => name.toLowerCase());
  const network = Object.entries({ ...networkVariables(), ...installerVariables() }).filter(
    ([name]) => !taken.includes(name.toLowerCase()),
  );
  for (const [name, value] of network)
    if (/^(https?|all)_proxy$/i.test(name)) secrets.addUrl(value.includes('://') ? value : `http://${value}`);
  return {
    ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
    ...Object.fromEntries(network),
    ...declared,
    ...ancestryVariable(options, folder),
  };
}

/** The variables of an entry's `envFile` and `env`. It registers their secrets for masking. */
export function declaredVariables(upstream: UpstreamSettings, log?: Logger): Record<string, string> {
  const { options, folder, secrets } = upstream.written ?? upstream;
  const fromFile = options.envFile ? readEnvFile(resolve(folder, options.envFile), log) : {};
  secrets.addNamed({ ...fromFile, ...options.env });
  return { ...fromFile, ...upstream.options.env };
}

function readEnvFile(file: string, log: Logger | undefined): Record<string, string> {
  try {
    return parseEnvFile(readTextFile(file), (problem) => log?.warn(`In ${file}, ${problem}`));
  } catch (error) {
    const why =
      error instanceof EncodingError
        ? error.message.replace(/\.$/, '')
        : `cannot be read (${causeOf(error)})`;
    throw new NoAnswer('unreachable', `its envFile ${file} ${why}`);
  }
}
