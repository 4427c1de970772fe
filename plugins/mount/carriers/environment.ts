import { resolve } from 'node:path';
import { EncodingError, networkVariables, readTextFile } from 'flowforge-mcp';
import { trailFor } from '../itself.js';
import { causeOf, NoAnswer } from '../no-answer.js';
import type { Target } from './carrier.js';
import { parseEnvFile } from './env-file.js';

const POSIX = 'HOME LANG LC_ALL LOGNAME PATH SHELL TERM TMPDIR TZ USER';
const WINDOWS =
  'APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES ' +
  'SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR';
const INHERITED = (process.platform === 'win32' ? WINDOWS : POSIX).split(' ');

/** What a child is given: enough to find programs, a home and the network, and what its entry declares. */
export function environmentOf({ options, folder, secrets }: Target): NodeJS.ProcessEnv {
  const declared = { ...(options.envFile && readEnvFile(resolve(folder, options.envFile))), ...options.env };
  // Programs prefer the lower-case variable, so the host's must not stay beside the entry's upper-case one.
  const taken = Object.keys(declared).map((name) => name.toLowerCase());
  const network = Object.entries(networkVariables()).filter(([name]) => !taken.includes(name.toLowerCase()));
  secrets.addNamed(declared);
  for (const [name, value] of network)
    if (/^(https?|all)_proxy$/i.test(name)) secrets.addUrl(value.includes('://') ? value : `http://${value}`);
  return {
    ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
    ...Object.fromEntries(network),
    ...declared,
    ...trailFor(options, folder),
  };
}

function readEnvFile(file: string): Record<string, string> {
  try {
    return parseEnvFile(readTextFile(file));
  } catch (error) {
    const why =
      error instanceof EncodingError
        ? error.message.replace(/\.$/, '')
        : `cannot be read (${causeOf(error)})`;
    throw new NoAnswer('unreachable', `its envFile ${file} ${why}`);
  }
}
